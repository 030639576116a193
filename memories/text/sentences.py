"""Splitting text into sentences, in any script."""

from collections.abc import Iterator

import sentencex

from common import patterns

_LINE = patterns.compile(r"[^\n]+")
# The library's time grows with the square of a line's length, so it gets a long line in overlapping parts.
_WINDOW_CHARS = 4000


def split(text: str) -> list[str]:
    """The sentences and lines of a text, each an exact part of it."""
    return [text[start:end] for start, end in spans(text)]


def spans(text: str) -> Iterator[tuple[int, int]]:
    """Where each sentence starts and ends, without the space around it."""
    for line in _LINE.finditer(text):
        start = line.start()
        for end in _ends(line[0]):
            sentence = text[start : line.start() + end]
            if bare := sentence.strip():
                first = start + sentence.index(bare)
                yield first, first + len(bare)
            start = line.start() + end


def _ends(line: str) -> Iterator[int]:
    start, half = 0, _WINDOW_CHARS // 2
    while len(line) - start > _WINDOW_CHARS:
        # The second half only shows where a quotation or a bracket of the first closes.
        ends = [start + end for end in _window_ends(line[start : start + _WINDOW_CHARS]) if end <= half]
        yield from ends
        start = ends[-1] if ends else line.rfind(" ", start + half // 2, start + half) + 1 or start + half
    yield from (start + end for end in _window_ends(line[start:]))


def _window_ends(line: str) -> Iterator[int]:
    # The language only chooses the abbreviations. The marks that end a sentence are those of every script.
    line, end = line.encode(errors="replace").decode(), 0
    for sentence in sentencex.segment("en", line):
        end = max(end, line.find(sentence, end) + len(sentence))
        # The library would also end one inside "ASP.NET".
        if end and (line[end - 1].isspace() or not line[end - 1].isascii()):
            yield end
    yield len(line)
