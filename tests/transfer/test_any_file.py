"""What holds for the readers of imports, whatever the file."""

import csv
import io
import json
from datetime import UTC
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from common import decoding
from common.errors import Invalid
from tests.support.generated import in_pieces, mixes, mutations, seeded
from tests.transfer.support import SAMPLES, as_file, sample, texts_in, zipped
from transfer import escaping, readers
from transfer.readers import bounds, values
from transfer.readers.jsonstream import Cursor
from transfer.records import EARLIEST, LATEST

SIGNS = [
    '"',
    ",",
    ";",
    "\t",
    "\n",
    "{",
    "}",
    "[",
    "]",
    ":",
    "\\",
    "\\ud800",
    "null",
    "-",
    "1e999",
    "0",
    "```",
]
NOISE = mixes(*SIGNS, most=2).map(str.encode) | st.binary(max_size=2)
LINES = mixes(
    *[
        "\n",
        "\n\n",
        "\n- ",
        "\n  - ",
        "\n1. ",
        "\n# ",
        "\n## ",
        "\n---",
        "**",
        "_",
        ":",
        "[2024-13-01]",
        "Notes",
    ],
    *[
        "Likes tea",
        '"',
        ",",
        ";",
        "3/4/24",
        "true",
        "'=",
        "&#0;",
        "&#xd800;",
        "\\",
        "[[",
        "]]",
        "\x1b[1m",
        "\0",
    ],
)
OPENINGS = ["", "text\n", "text,date,pinned\n", "kind;fact;metadata;user_id\n", f"{escaping.MARKDOWN_MARK}\n"]
DOCUMENT = json.dumps([{"a": [1.5e-7, None, True], "é😀": 'say "hi"\n' * 5}, -(10**40), "", [], {}], indent=1)


def assert_read_or_refused(content):
    """Whatever is read can be stored, and a refusal is a sentence."""
    conversations = []
    try:
        found = readers.read(as_file(content), keep=conversations.append)
    except Invalid as error:
        assert error.message.encode().endswith(b".")
    else:
        assert all(fact.text.strip() for fact in found.facts)
        assert all("\\u0000" not in record.model_dump_json() for record in (found, *conversations))


def walked(text, size):
    try:
        cursor = Cursor(in_pieces(text, size))
        if cursor.peek() == "{":
            value = {key: cursor.value() for key in cursor.keys()}  # noqa: SIM118
        else:
            value = list(cursor.items()) if cursor.peek() == "[" else cursor.value()
        cursor.finish()
    except Invalid as error:
        return error
    return value


@pytest.mark.parametrize("name", sorted(path.name for path in SAMPLES.iterdir()))
@settings(seeded, max_examples=20)
@given(data=st.data())
def test_a_damaged_sample_is_read_or_refused(name, data):
    assert_read_or_refused(data.draw(mutations(sample(name), NOISE)))


@seeded
@given(st.sampled_from(OPENINGS), LINES)
def test_any_list_or_table_is_read_or_refused(opening, lines):
    assert_read_or_refused(opening + lines)


@seeded
@given(LINES, LINES)
def test_any_memory_file_is_read_or_refused(path, content):
    assert_read_or_refused([{"memory_files": [{"path": f"/a/{path}", "content": content}]}])


@seeded
@given(mutations(zipped({"conversations.zip": zipped({"conversations.json": ["Likes tea"]}, 0)}, 0), NOISE))
def test_a_damaged_zip_in_a_zip_is_read_or_refused(content):
    assert_read_or_refused(content)


@seeded
@given(st.lists(st.text('aé,;"\t ', max_size=8).map("Likes {}x".format), min_size=1, max_size=4), st.data())
def test_a_table_gives_back_what_a_csv_writer_wrote(facts, data):
    file = io.StringIO()
    writer = csv.writer(
        file, delimiter=data.draw(st.sampled_from(",;\t")), quoting=data.draw(st.integers(0, 1))
    )
    writer.writerows([("text", "pinned"), *((fact, "no") for fact in facts)])
    assert [text.split() for text in texts_in(file.getvalue())] == [fact.split() for fact in facts]


@seeded
@given(
    st.sampled_from([DOCUMENT, f'{{"list": {DOCUMENT}, "n": 1.25}}']).flatmap(
        lambda whole: mutations(whole, st.sampled_from(SIGNS[:-1]))
    ),
    st.integers(1, 70),
)
def test_the_stream_agrees_with_the_standard_parser_at_any_size_of_piece(text, size):
    found = walked(text, size)
    try:
        expected = json.loads(text, strict=False)
    except ValueError:
        assert isinstance(found, Invalid)
        assert found.message == walked(text, len(text) + 1).message
    else:
        assert found == expected


@seeded
@given(st.sampled_from(["```", "```json", "\n ```JSON"]), st.integers(0, 50), st.integers(1, 70))
def test_a_fence_around_json_is_passed_at_any_size_of_piece(opening, spaces, size):
    assert walked(f"{opening}\n{DOCUMENT}{' ' * spaces}\n```\n", size) == json.loads(DOCUMENT)


@seeded
@given(
    mixes("13", "31", "2024", "9999", "0001", "9" * 11, "+23:59", "May", "PM", "UTC", *"01-/.,:TZ", most=8)
)
def test_any_cell_is_a_date_within_the_limits_or_a_bad_entry(text):
    try:
        found = values.moment(text, "Line 2")
    except bounds.BadEntry as error:
        assert error.place == "Line 2"
    else:
        assert found is None or EARLIEST <= found.astimezone(UTC) <= LATEST


@seeded
@given(
    mixes("thé", "\n", "a", "Я").map("Likes tea {}".format),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    st.integers(1, 9),
)
def test_text_is_decoded_at_any_size_of_piece(text, encoding, size):
    text = text.replace("\x1c", "")
    file = io.BytesIO(text.encode(encoding))
    with mock.patch.object(decoding, "CHUNK", size):
        assert "".join(decoding.pieces(file, decoding.detect(file))) == text


@seeded
@given(
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"]).flatmap(
        lambda encoding: mutations("Likes thé\nRows\n“Swims”\n".encode(encoding), st.binary(max_size=4))
    )
)
def test_any_bytes_are_text_or_refused_at_a_line_that_they_have(content):
    file = io.BytesIO(content)
    try:
        encoding = decoding.detect(file)
        text = "".join(decoding.pieces(file, encoding))
    except decoding.Damaged as error:
        assert 1 <= error.line <= content.count(b"\n") + 1
    except decoding.NotText:
        assert not content.decode("latin-1").replace("\n", "").isprintable()
    else:
        assert text == content.decode(encoding)
