"""What holds for the delimiters of maths and the habits of models, whatever the reply."""

import html
import re

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from chat.replies import markdown, markdown_habits, maths
from tests.support.generated import mixes, seeded

DELIMITED = mixes("$", "$$", r"\(", r"\)", r"\[", r"\]", r"\$", "$x$", "x^2", "5", "and", "`", "\n")
MARKDOWN = ["*", "**", "_", "`", "\n", "\n\n", "- ", "> ", "|", "\n|-|\n", "[a]", "(b)", "word", "5", ":"]
PLAIN = MarkdownIt("commonmark", {"html": False}).enable("table")
WITH_MATHS = MarkdownIt("commonmark", {"html": False}).enable("table").use(maths.plugin)
WITH_HABITS = MarkdownIt("commonmark", {"html": False}).enable("table").use(markdown_habits.plugin)


@seeded
@given(DELIMITED, st.integers(0, 5))
def test_a_formula_is_what_stands_between_a_pair_of_delimiters(text, short):
    limit = max(0, len(text) - short)
    for start in range(limit):
        if formula := maths.formula_at(text, start, limit):
            assert start < formula.end <= limit
            inner = rf"\s*{re.escape(formula.latex)}\s*"
            pair = (
                rf"\$\${inner}\$\$|\\\[{inner}\\\]" if formula.is_display else rf"\${inner}\$|\\\({inner}\\\)"
            )
            assert re.fullmatch(pair, text[start : formula.end])


@seeded
@given(mixes(*MARKDOWN, "$5"))
def test_text_without_a_formula_is_rendered_as_if_there_were_no_maths(text):
    assert WITH_MATHS.render(text) == PLAIN.render(text)


@seeded
@given(mixes("word", "5", ",", "(", "&", "<"), st.sampled_from(["$a*b*c$", r"\(a_1|b_2\)", "$$x^2$$"]))
def test_the_words_around_a_formula_are_unchanged(words, formula):
    around = re.split(r'<span class="maths.*</span>', markdown.render(f"So {words} {formula} {words} so"))
    shown = [html.unescape(re.sub(r"<[^>]*>", "", part)).split() for part in around]
    assert shown == [["So", *words.split()], [*words.split(), "so"]]


@seeded
@given(mixes(*MARKDOWN))
def test_without_cjk_or_breaks_the_habits_add_only_directions(text):
    text = re.sub("[潮３]", "a", text)
    assert re.sub(r' dir="\w+"', "", WITH_HABITS.render(text)) == PLAIN.render(text)


@seeded
@given(mixes(*MARKDOWN, "注", "：", "<br>"))
def test_emphasis_beside_cjk_is_always_closed(text):
    rendered = WITH_HABITS.render(text)
    for tag in ("em", "strong"):
        assert rendered.count(f"<{tag}>") == rendered.count(f"</{tag}>")
    assert rendered.count("注") == PLAIN.render(text).count("注")
