"""Cutting a message into pieces that can be searched and quoted on their own."""

from collections.abc import Iterator

from common import patterns
from memories.text import sentences

PIECE_CHARS = 600
# A little more is better than a scrap left over.
WHOLE_CHARS = 750
CODE_CHARS = 2000
_CODE = patterns.compile(
    r"^[ \t]*(`{3,}+|~{3,}+)[^`\n]*+\n.*?(?:^[ \t]*\1[`~]*[ \t]*$|\Z)", patterns.MULTILINE | patterns.DOTALL
)
_PARAGRAPH = patterns.compile(r"\S[^\n]*+(?:\n[^\S\n]*+\S[^\n]*+)*+")

Span = tuple[int, int]


def cut(text: str) -> list[str]:
    """Exact parts of a text, in order. A code block stays whole, with its introduction, where it fits."""
    text = text.strip()
    if len(text) <= WHOLE_CHARS:
        return [text] if text else []
    found: list[Span] = []
    for (start, end), limit in _units(text):
        if found and end - found[-1][0] <= limit:
            start = found.pop()[0]
        found.append((start, end))
    return [piece for start, end in found if (piece := text[start:end].strip("\n").rstrip())]


def _units(text: str) -> Iterator[tuple[Span, int]]:
    """What must not be cut, each with the size of piece that it may complete."""
    at = 0
    for block in _CODE.finditer(text):
        yield from ((span, PIECE_CHARS) for span in _prose(text, at, block.start()))
        yield from ((span, CODE_CHARS) for span in _slices(text, *block.span(), CODE_CHARS, "\n"))
        at = block.end()
    yield from ((span, PIECE_CHARS) for span in _prose(text, at, len(text)))


def _prose(text: str, start: int, end: int) -> Iterator[Span]:
    for paragraph in _PARAGRAPH.finditer(text, start, end):
        if len(paragraph[0]) <= WHOLE_CHARS:
            yield paragraph.span()
            continue
        offset = paragraph.start()
        for first, last in sentences.spans(paragraph[0]):
            yield from _slices(text, offset + first, offset + last, PIECE_CHARS, " ")


def _slices(text: str, start: int, end: int, size: int, separator: str) -> Iterator[Span]:
    while end - start > size:
        stop = text.rfind(separator, start + size // 2, start + size) + 1 or start + size
        yield start, stop
        start = stop
    yield start, end
