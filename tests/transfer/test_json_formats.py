import contextlib
import json
import zipfile
from datetime import UTC, datetime
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from common import decoding
from common.errors import Invalid
from tests.transfer.support import SAMPLES, conversations_in, read, refusal, sample, texts_in, zipped
from transfer.readers import bounds, entries
from transfer.readers.jsonstream import Cursor

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=60),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=5), inner, max_size=4),
    max_leaves=10,
)


def said(conversation):
    return [(message.role, message.text) for message in conversation.messages]


def test_dates_and_preferences():
    assert read(sample("mem0.json")).facts[0].said_at == datetime(2024, 7, 20, 8, 30, 36, 275141, tzinfo=UTC)
    assert read(sample("open-webui.json")).facts[0].said_at == datetime(2024, 6, 1, 12, tzinfo=UTC)
    contents = read(sample("facts.json"))
    assert [fact.pinned for fact in contents.facts] == [True, False, False]
    assert (contents.settings.reply_language, contents.settings.tone) == ("French", "casual")


def test_a_secret_in_a_preference_is_skipped():
    contents = read({"facts": ["Likes tea"], "preferences": {"tone": "my password is hunter2secret"}})
    assert (contents.settings.tone, contents.skipped) == ("", 1)


def test_nul_and_lone_surrogates_are_mended():
    assert texts_in('["Likes\\u0000 tea \\ud83d", "Has a cat \\udc00"]') == [
        "Likes tea \ufffd",
        "Has a cat \ufffd",
    ]


def test_chatgpt_follows_the_current_branch_and_keeps_only_what_was_shown():
    dinner, voice = conversations_in(sample("chatgpt.json"))
    assert said(dinner) == [
        ("user", "I'm allergic to peanuts. What can I cook?"),
        ("assistant", "Try a crêpe with spinach."),
    ]
    assert dinner.messages[0].created_at == datetime(2024, 6, 1, 12, 0, 2, 500000, tzinfo=UTC)
    assert (dinner.title, voice.title) == ("Dinner ideas", "I live in Orléans")
    assert said(voice) == [("user", "I live in Orléans.")]


def test_chatgpt_without_a_current_node_takes_the_latest_branch():
    dinner = json.loads(sample("chatgpt.json"))[0]
    assert conversations_in({**dinner, "current_node": None}) == conversations_in([dinner])


def test_chatgpt_citation_marks_are_dropped():
    dinner = json.loads(sample("chatgpt.json"))[0]
    marked = 'Visit \ue200entity\ue202["city","Lyon",0]\ue201.\ue200cite\ue202turn0search1\ue201【3†source】'
    dinner["mapping"]["answer"]["message"]["content"]["parts"] = [marked]
    assert conversations_in([dinner])[0].messages[-1].text == "Visit Lyon."


def test_claude_keeps_text_blocks_of_the_last_branch():
    [piano] = conversations_in(sample("claude.json"))
    assert said(piano) == [
        ("user", "My daughter Zoë plays the piano."),
        ("assistant", "Ten minutes a day is a good start."),
    ]
    assert read(sample("claude.json")).skips[0].place == "Entry 2"


def test_claude_without_links_is_read_in_order():
    messages = [
        {"sender": "human", "text": "Hi"},
        {"sender": "assistant", "content": [{"type": "text", "text": "Hello"}]},
    ]
    assert said(*conversations_in([{"chat_messages": messages}])) == [("user", "Hi"), ("assistant", "Hello")]


def test_a_zip_may_split_conversations_hold_images_and_be_wrapped_in_another():
    first, second = json.loads(sample("chatgpt.json"))
    split = zipped(
        {
            "export/conversations-001.json": [second],
            "export/conversations-000.json": [first],
            "export/shared_conversations.json": [{"title": "x"}],
            "export/user.json": {"id": "x"},
            "export/file-1.png": b"\x89PNG",
        }
    )
    wrapped = zipped({"Conversations__1.zip": split, "Files__1.zip": b"not read", "report.txt": "x"})
    assert conversations_in(split) == conversations_in(wrapped) == conversations_in(sample("chatgpt.json"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"facts": [\n  "Likes tea",\n]}', "Line 3, column 1: The JSON is not valid: “]”"),
        ('{"facts": [\n  {"text": "Likes', "Line 2, column 12: The JSON ends too early"),
        ('["Likes tea"', "Line 1, column 13: The JSON ends too early"),
        ('["Likes tea"] ["Has a cat"]', "Line 1, column 15: The JSON is not valid"),
        ('// notes\n["Likes tea"]', "Line 1, column 1: The JSON is not valid"),
        ("[[" + "9" * 5000 + "]]", "Line 1, column 2: The JSON is not valid"),
        ("[" * 200 + "]" * 200, "Line 1, column 2: This entry is nested more than 100"),
        ("[" * 200_000, "Line 1, column 2: This entry is nested more than 100"),
        ({"name": "Ada"}, "This JSON is in no format"),
        ({"facts": "Likes tea"}, "facts: This must be a list"),
        ({"facts": [7]}, "Entry 1: A fact must be a text"),
        ([{"role": "assistant", "content": "You like tea"}], "Entry 1: This is a chat message"),
        ([{"content": "Likes tea", "created_at": "yesterday"}], "Entry 1: “yesterday” is not a date"),
        (
            [{"mapping": {"a": {"parent": "b"}, "b": {"parent": "a"}}, "current_node": "a"}],
            "Entry 1: The messages of",
        ),
        (zipped({"conversations.json": "[{]"}), "conversations.json: Line 1, column 3"),
        (zipped({"a.txt": "One", "b.txt": "Two"}), "This ZIP file has no conversations.json"),
        (zipped({"conversations.json": sample("claude.json")})[:200], "This ZIP file is damaged"),
        (zipped({"a.txt": "One"}, zipfile.ZIP_BZIP2), "This ZIP file has a password or an unusual"),
        (
            zipped({"a.zip": zipped({"b.zip": zipped({"c.txt": "One"})})}),
            "These ZIP files are nested too deeply",
        ),
    ],
    ids=lambda value: str(value)[:30] if isinstance(value, str) else "",
)
def test_a_broken_file_gets_its_cause_and_place(content, message):
    assert refusal(content).startswith(message)


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [
        ("MAX_UNZIPPED_BYTES", 1000, "Unzipped, this file is larger"),
        ("MAX_ZIP_INDEX_BYTES", 30, "holds too many files"),
        ("MAX_ENTRY_CHARS", 500, "This entry is larger"),
        ("MAX_ENTRY_BRACKETS", 5, "too many lists and objects"),
        ("MAX_ENTRIES", 1, "more than 1 lines or entries"),
        ("MAX_CONVERSATIONS", 1, "more than 1 conversations"),
        ("MAX_MESSAGES", 2, "more than 2 messages"),
        ("MAX_CONVERSATION_CHARS", 50, "more than 50 characters"),
    ],
)
def test_limits(monkeypatch, limit, value, message):
    monkeypatch.setattr(decoding, "CHUNK", 100)
    monkeypatch.setattr(bounds, limit, value)
    assert message in refusal(zipped({"conversations.json": sample("chatgpt.json")}))


def test_the_size_of_facts_and_their_history_is_limited(monkeypatch):
    monkeypatch.setattr(bounds, "MAX_MEMORY_CHARS", 5000)
    assert "more than 5,000 characters" in refusal(sample("export-1.0.json"))


def test_images_do_not_count_as_unzipped(monkeypatch):
    monkeypatch.setattr(bounds, "MAX_UNZIPPED_BYTES", 10_000)
    assert conversations_in(zipped({"conversations.json": sample("claude.json"), "a.png": bytes(50_000)}))


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(JSON, max_size=5), st.integers(1, 40), st.sampled_from([None, 1]))
def test_where_the_pieces_are_cut_changes_nothing(items, size, indent):
    text = json.dumps(items, indent=indent)
    cursor = Cursor(text[at : at + size] for at in range(0, len(text), size))
    assert list(cursor.items()) == items
    cursor.finish()


def test_the_place_of_an_error_counts_earlier_pieces(monkeypatch):
    monkeypatch.setattr(decoding, "CHUNK", 16)
    assert refusal("[\n" + '"Likes tea",\n' * 50 + '"Runs", "Swims" "Cycles"]').startswith(
        "Line 52, column 17:"
    )


def _paths(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from _paths(value[key], (*path, key))


@pytest.mark.parametrize("name", sorted(path.name for path in SAMPLES.glob("*.json")))
@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(data=st.data())
def test_any_value_in_any_place_is_read_or_refused(name, data):
    parent = document = json.loads(sample(name))
    *steps, last = data.draw(st.sampled_from(list(_paths(document))[1:]))
    for step in steps:
        parent = parent[step]
    parent[last] = data.draw(JSON | st.sampled_from(["\ud800", "\0", "0001-01-01T00:00:00+23:00"]))
    with contextlib.suppress(Invalid):
        assert "\\u0000" not in read(document).model_dump_json()


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.integers(min_value=0), st.binary(min_size=1, max_size=4))
def test_a_damaged_zip_is_read_right_or_refused(position, noise):
    whole = zipped({"conversations.json": ["Likes tea", "Has a cat"]})
    position = 4 + position % (len(whole) - 4)
    with contextlib.suppress(Invalid):
        assert texts_in(whole[:position] + noise + whole[position + len(noise) :]) == [
            "Likes tea",
            "Has a cat",
        ]


def test_an_overlong_scope_names_no_end_user_and_is_not_read_again_for_each_fact():
    content = {"scope": {"user_id": "a" * 100_000}, "data": [{"memory": "Rows"}, {"memory": "Swims"}]}
    with mock.patch.object(entries, "tidy", wraps=entries.tidy) as tidy:
        facts = read(content).facts
    assert [(fact.owner, fact.end_user) for fact in facts] == [("a" * 200, "")] * 2
    assert sum(len(call.args[0]) for call in tidy.call_args_list) < 10_000
