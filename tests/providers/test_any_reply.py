"""What holds for reading a model's text, whatever it wrote."""

import json

from hypothesis import given
from hypothesis import strategies as st

from providers.base import ModelError
from providers.structured import parse_json
from providers.thinking import Gathered, Splitter, ThinkingFilter, split
from tests.support.generated import in_pieces, is_left_of, mixes, mutations, seeded

REPLIES = mixes("<think>", "</think>", "</thi", "<", "`", "```", "~~~", "\n", "> ", '"', "Hm", "Yes")
ANSWER = {"operations": [{"text": "Likes tea", "id": 1}], "done": True}
NOISE = mixes("{", "}", "[", '"', "\\", "```json\n", "\n```\n", "<think>", "</think>", "1" * 5000, most=3)


def streamed(text, size):
    splitter, said = Splitter(), Gathered()
    for piece in in_pieces(text, size):
        said.extend(splitter.feed(piece))
    said.extend(splitter.flush())
    return said.reasoning, said.answer


@seeded
@given(REPLIES, st.integers(1, 12))
def test_where_a_reply_is_cut_changes_nothing(text, size):
    assert streamed(text, size) == streamed(text, len(text) + 1)
    whole, cut = ThinkingFilter(), ThinkingFilter()
    assert "".join(map(cut.feed, in_pieces(text, size))) + cut.flush() == whole.feed(text) + whole.flush()


@seeded
@given(REPLIES)
def test_splitting_drops_only_tags_and_spaces(text):
    reasoning, answer = split(text)
    assert text.endswith(answer)
    assert is_left_of(reasoning + answer, text)
    assert (reasoning + answer).count("Yes") == text.count("Yes")


@seeded
@given(mutations(f"<think>Hm</think>\n```json\n{json.dumps(ANSWER)}\n```", NOISE))
def test_a_damaged_answer_is_an_object_or_unparseable(text):
    try:
        value = parse_json(text)
    except ModelError as error:
        assert error.code == "unparseable"
    else:
        assert isinstance(value, dict)
        assert parse_json(json.dumps(value)) == value
