"""What models write and CommonMark reads otherwise: a markdown-it plugin."""

import re
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.token import Token

from common import patterns

_CJK = patterns.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\u3000-\u303f\uff00-\uffef]")
_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_DIRECTED = ("paragraph", "heading", "bullet_list", "ordered_list", "blockquote")


def plugin(parser: MarkdownIt) -> None:
    parser.inline.ruler.before("emphasis", "cjk_emphasis", _cjk_emphasis)
    parser.core.ruler.push("cell_breaks", _cell_breaks)
    parser.core.ruler.push("directions", _directions)


def _cjk_emphasis(state: StateInline, silent: bool) -> bool:
    """CommonMark wants a space beside punctuation, as after the colon of `**注意：**不要`. CJK has none."""
    start, count = state.pos, len(state.delimiters)
    if state.src[start] != "*" or not emphasis.tokenize(state, silent):
        return False
    before = state.src[start - 1] if start else " "
    after = state.src[state.pos] if state.pos < state.posMax else " "
    if _CJK.search(before + after):
        for delimiter in state.delimiters[count:]:
            delimiter.open, delimiter.close = not after.isspace(), not before.isspace()
    return True


def _cell_breaks(state: StateCore) -> None:
    """A table cell has no other way to break a line."""
    for cell, inline in pairwise(state.tokens):
        if cell.type in ("td_open", "th_open") and inline.children:
            inline.children = [piece for child in inline.children for piece in _broken(child)]


def _broken(token: Token) -> list[Token]:
    if token.type != "text":
        return [token]
    lines = (Token("text", "", 0, content=line) for line in _BREAK.split(token.content))
    return [piece for line in lines for piece in (Token("hardbreak", "br", 0), line)][1:]


def _directions(state: StateCore) -> None:
    """Only on outermost blocks: a browser skips directed children when it seeks a block's direction."""
    for token in state.tokens:
        if token.level == 0 and token.type.removesuffix("_open") in _DIRECTED:
            token.attrSet("dir", "auto")
        for child in token.children or ():
            if child.type == "code_inline":
                child.attrSet("dir", "ltr")
