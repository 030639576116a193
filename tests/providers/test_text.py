import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from providers.structured import parse_json
from providers.thinking import Gathered, Splitter, ThinkingFilter, split, strip_thinking
from providers.tokens import count_tokens
from tests.providers.calls import failure

WRAPPINGS = [
    "%s",
    "```json\n%s\n```",
    "Here you are:\r\n```\r\n%s\r\n```\r\nAnything else?",
    "```json %s```",
    '<think>Maybe {"wrong": 1}?</think>\n%s',
    'Maybe {"wrong": 1}?\n</think>\n%s',
    "Using the {format} given: %s Done {really}.",
]
AWKWARD = st.sampled_from(["<think>", "</think>", "```", "{", "}", '"', "\n", "é"])


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.dictionaries(st.text(), st.lists(AWKWARD).map("".join)), st.sampled_from(WRAPPINGS), st.booleans())
def test_any_object_survives_any_wrapping(value, wrapping, indented):
    assert parse_json(wrapping % json.dumps(value, indent=2 if indented else None)) == value


@pytest.mark.parametrize(
    "text",
    [
        "",
        "No facts.",
        '<think>{"operations": []}',
        '{"operations": [{"text": "a"}, {"te',
        '[{"text": "a"}]',
        '{\'operations\': [{"text": "a"}]}',
        '{operations: [{"text": "a"}]}',
        '{"a":' * 100_000,
    ],
    ids=lambda text: text[:20],
)
def test_no_fragment_passes_for_an_answer(text):
    assert failure(parse_json, text).code == "unparseable"


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        (" <think>a < b</think>\n\nYes", "Yes"),
        ("<think>never done", ""),
        ("Write <think> and </think> tags", "Write <think> and </think> tags"),
        ("<b>bold</b>", "<b>bold</b>"),
        ("<thi", "<thi"),
    ],
)
def test_thinking_is_removed_however_the_stream_is_split(text, answer):
    assert strip_thinking(text) == answer
    for size in range(1, len(text) + 1):
        thinking = ThinkingFilter()
        pieces = [thinking.feed(text[start : start + size]) for start in range(0, len(text), size)]
        assert "".join(pieces) + thinking.flush() == answer


MENTIONS = [
    "Write <think> and\n</think>",
    "It ends with `x</think>`, or ``a`</think>``.",
    "```xml\nHm\n</think>\n```\nLike that",
    "- ~~~\n  a</think>\n  ~~~",
    "Like so:\n\n    </think>",
    'The </think> tag, or "</think>" (</think>), ends it',
    "a < b </thin",
]


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("Hm.\n</think>\n\nYes", ("Hm.\n", "Yes")),
        ('Say "yes"</think>Yes', ('Say "yes"', "Yes")),
        ("</think>\nYes", ("", "Yes")),
        ("```\nx\n```\n</think>Yes\n</think>", ("```\nx\n```\n", "Yes\n</think>")),
        ("<think>a <b </think>Yes", ("a <b ", "Yes")),
        ("<think>never do", ("never do", "")),
        *((text, ("", text)) for text in MENTIONS),
    ],
)
def test_reasoning_is_told_from_a_mention_however_the_stream_is_split(text, parts):
    assert split(text) == parts
    for size in range(1, len(text) + 1):
        splitter, said = Splitter(), Gathered()
        for start in range(0, len(text), size):
            said.extend(splitter.feed(text[start : start + size]))
        said.extend(splitter.flush())
        assert (said.reasoning, said.answer) == parts


# The counts are those of SmolLM2's tokenizer.
@pytest.mark.parametrize(
    ("text", "real"),
    [
        ("I am a cat. We go to it.", 10),
        ("Je suis allergique aux arachides et ma sœur Léa habite à Lyon depuis le mois de mai.", 30),
        ("Mieszkam w Szczebrzeszynie i pracuję jako pielęgniarka", 28),
        ("我住在北京，我对花生过敏。", 22),
        ("Я живу в Москве и работаю врачом", 25),
        ("أنا أعيش في القاهرة", 19),
        ("def f(x):\n    return {'a': x[1]**2}\n", 18),
        ("2026-12-25 12345.678", 20),
    ],
)
def test_the_token_estimate_errs_high(text, real):
    assert real <= count_tokens(text, small=True) <= 3 * real


def test_the_token_estimate_takes_any_text():
    assert count_tokens("") == 0
    assert count_tokens("\ud800\0") >= 2
    assert count_tokens("word " * 1000) == 1000 * count_tokens("word") + 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('Perhaps {"a": 1}, or not.</think>{"a": 2}', {"a": 2}),
        ('Perhaps {"a": oops</think> {"a": 2}', {"a": 2}),
        ('{"a": "I typed </think> here"}', {"a": "I typed </think> here"}),
    ],
)
def test_thinking_that_ends_in_the_middle_of_a_line_is_no_answer(text, expected):
    assert parse_json(text) == expected


def test_fences_that_never_close_leave_the_first_object():
    assert parse_json('```json\n{"a": 1}\n' + "```json\n{\n" * 1000) == {"a": 1}


def test_every_leading_block_is_reasoning():
    assert split("<think>a</think> " * 1000 + "Yes") == ("a" * 1000, "Yes")


def test_backticks_that_close_on_their_line_open_no_fence():
    assert split(f"{'`' * 1000}a{'`' * 1000}\nSo</think>Yes")[1] == "Yes"
