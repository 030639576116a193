from unittest import mock

import pytest
import sentencex

from memories.text import sentences


@pytest.mark.parametrize(
    "repeated",
    [
        ["Dr. Lee uses ASP.NET daily.", "It works."],
        ['She said "Go on. Do it." to her sister.', "They went (once. Or twice) there."],
        ["我住在北京。"],
        [f"It is {'Dr. Lee and ' * 900}me.", "Yes."],
    ],
    ids=["abbreviations", "quotations", "Chinese", "endless sentences"],
)
def test_a_long_line_is_split_as_its_sentences_are_alone(repeated):
    expected = repeated * (20_000 // len("".join(repeated)) + 1)
    assert sentences.split(" ".join(expected)) == expected


@pytest.mark.parametrize(
    "unit", ["“Go on. ", "a", "Go. " + "a" * 2100], ids=["quotes", "one word", "long words"]
)
def test_the_library_gets_a_long_line_in_short_parts_and_only_a_few_times_over(unit):
    line = unit * (30_000 // len(unit))
    with mock.patch.object(sentencex, "segment", wraps=sentencex.segment) as segment:
        assert "".join(sentences.split(line)).replace(" ", "") == line.replace(" ", "")
    sizes = [len(call.args[1]) for call in segment.call_args_list]
    assert max(sizes) <= 4000
    assert sum(sizes) <= 8 * len(line)
