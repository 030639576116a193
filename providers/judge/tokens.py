"""Turning a message, or a pair of sentences, into the judge's input."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor

from common import patterns

# The base model's own numbers. Every other id is SentencePiece's plus one.
START, BREAK, _UNKNOWN = 0, 2, 3
# A token's type: 0 in a message. In a pair, 1 in the fact and 3 in the sentence, plus 1 if both have it.
# In a sentence that is read for its subject, 5.
TYPES = 6
MOST_TOKENS = 160
# A later window of a long message starts with the message's opening, which tells if it is a paste.
_OPENING, _BEFORE, _AFTER = 24, 32, 16
_UNSPACED = patterns.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}。，、！？；：—]"
)


@dataclass
class Word:
    """What stands between two spaces, or one token of a script without spaces. A mark never cuts one."""

    start: int
    end: int
    # Its place among the message's tokens.
    first_token: int
    end_token: int


@dataclass(frozen=True)
class Window:
    """`ids[offset:]` starts with the message's tokens from `first` to `end`. The rest is context."""

    ids: list[int]
    offset: int
    first: int
    end: int


class Tokenizer:
    """SentencePiece, because it gives offsets and takes a sixth of the memory of `tokenizers`."""

    def __init__(self, path: Path) -> None:
        self._pieces = SentencePieceProcessor(model_file=str(path))

    def message(self, text: str) -> tuple[list[int], list[Word]]:
        ids: list[int] = []
        words: list[Word] = []
        for line in patterns.compile(r"[^\n]*\S").finditer(_encodable(text)):
            ids += [BREAK] if ids else []
            for run in patterns.compile(r"\S+").finditer(line[0]):
                pieces = self._pieces.encode(run[0], return_type="offset_mapping")
                origin, opens = line.start() + run.start(), True
                for piece, (start, end) in zip(pieces["ids"], pieces["offsets"], strict=True):
                    parts = end > start > 0 and _UNSPACED.search(run[0], start - 1, start + 1)
                    if opens or parts:
                        words.append(Word(origin + start, origin + end, len(ids), len(ids)))
                    ids.append(_model_id(piece))
                    words[-1].end, words[-1].end_token, opens = origin + end, len(ids), False
        return ids, words

    def pair(self, fact: str, sentence: str) -> tuple[list[int], list[int]]:
        """The ids and their types."""
        old, new = (self._plain(text)[: MOST_TOKENS // 2 - 2] for text in (fact, sentence))
        shared = set(old) & set(new)
        ids = [START, *old, BREAK, *new, BREAK]
        types = [1, *(1 + (one in shared) for one in old), 1, *(3 + (one in shared) for one in new), 3]
        return ids, types

    def subject(self, sentence: str) -> tuple[list[int], list[int]]:
        ids = [START, *self._plain(sentence)[: MOST_TOKENS // 2], BREAK]
        return ids, [5] * len(ids)

    def _plain(self, text: str) -> list[int]:
        return [_model_id(piece) for piece in self._pieces.encode(_encodable(text))]


def windows(ids: list[int]) -> Iterator[Window]:
    room, first = MOST_TOKENS - 2, 0
    while first < len(ids):
        lead = [*ids[:_OPENING], *ids[first - _BEFORE : first]] if first else []
        rest = ids[first : first + room - len(lead)]
        end = first + len(rest) - (_AFTER if first + len(rest) < len(ids) else 0)
        yield Window([START, *lead, *rest, BREAK], 1 + len(lead), first, end)
        first = end


def distances(types: Sequence[int]) -> NDArray[np.float32]:
    """How far apart each two tokens are. The base model barely tells, and only a mark needs it."""
    places = np.arange(len(types), dtype=np.float32) * (types[0] == 0)
    return np.asarray(np.abs(places[:, None] - places))


def _model_id(piece: int) -> int:
    return piece + 1 if piece else _UNKNOWN


def _encodable(text: str) -> str:
    """Of the same length, with "?" for each lone surrogate."""
    return text.encode(errors="replace").decode()
