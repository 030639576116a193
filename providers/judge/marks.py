"""From the judge's score for each word to the parts of a message that are worth keeping."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from operator import itemgetter

import numpy as np

from common import patterns
from providers.judge import labels
from providers.judge.labels import Scores
from providers.judge.tokens import Word

# What it costs to start or end a mark, in log-odds. Between two words of a clause it takes good evidence,
# because a cut there could lose a "not".
_AT_PUNCTUATION, _WITHIN_CLAUSE = 1.0, 5.0
# No single word counts for more, so that one stray word can't make a mark or break one.
_MOST_EVIDENCE = 4.0
# A mark seldom runs on into the next sentence, so the judge's word for that counts for this much.
_ACROSS_SENTENCES = 0.1
_STOP = patterns.compile(r"\p{Sentence_Terminal}\s*\Z", patterns.REVERSE)
_PAUSE = patterns.compile(r"[\p{Terminal_Punctuation}\p{Dash}…]$")
_BARE = patterns.compile(
    r"[^\s\p{Terminal_Punctuation}…—¿¡](?:.*[^\s\p{Terminal_Punctuation}…—])?", patterns.DOTALL
)


@dataclass(frozen=True, kw_only=True)
class Mark:
    """A part of a message, from `start` to `end`. training/data/README.md says what the labels mean."""

    start: int
    end: int
    chance: float
    importance: str
    kind: str
    flags: frozenset[str]

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.end

    def overlaps(self, start: int, end: int) -> bool:
        return self.start < end and start < self.end


class Reading:
    """What the judge made of one message."""

    def __init__(self, text: str, words: Sequence[Word], scores: Scores) -> None:
        """`scores` has a row for each word."""
        self.text, self._words, self._scores = text, words, scores
        _outside, begin, inside, self._foreign = labels.chances(scores[:, labels.TAG]).T
        self._keep = begin + inside
        after_stop = np.array([_STOP.match(text, 0, word.start) is not None for word in words], bool)
        self._begins = begin > inside * np.where(after_stop, _ACROSS_SENTENCES, 1)

    def best_chance(self, start: int = 0, end: int | None = None) -> float:
        """Of the word, in all or part of the message, that is most likely to be worth keeping."""
        return float(self._keep[self._rows(start, end or len(self.text))].max(initial=0))

    def foreign_chance(self, start: int, end: int) -> float:
        """That this part of the message is pasted, quoted or spoken in a role."""
        rows = self._rows(start, end)
        return float(self._foreign[rows].mean()) if rows else 0.0

    def foreign_spans(self, threshold: float) -> list[tuple[int, int]]:
        """The runs of such words."""
        runs = groupby(zip(self._words, self._path(self._foreign, threshold), strict=True), key=itemgetter(1))
        found = ([word for word, _is_in in run] for is_in, run in runs if is_in)
        return [(run[0].start, run[-1].end) for run in found]

    def name_type(self, start: int, end: int) -> str:
        rows = self._rows(start, end)
        return labels.NAME_TYPES[int(self._scores[rows, labels.NAME_TYPE].sum(axis=0).argmax())]

    def marks(self, threshold: float) -> list[Mark]:
        """The runs of words whose chance of being worth keeping is above `threshold`."""
        runs = self._runs(self._path(self._keep, threshold))
        found = (self._mark(first, end) for first, end in runs)
        # The path runs through a "but" or a "lol" between two marks, which is then cut off from both.
        return [mark for mark in found if mark and mark.chance >= threshold / 2]

    def _path(self, chances: Scores, threshold: float) -> list[bool]:
        evidence = _log_odds(chances) - _log_odds(np.float32(threshold))
        costs = [self._cost_before(row) for row in range(len(self._words))]
        return _best_path(evidence.clip(-_MOST_EVIDENCE, _MOST_EVIDENCE), costs)

    def _rows(self, start: int, end: int) -> list[int]:
        return [row for row, word in enumerate(self._words) if word.start < end and start < word.end]

    def _gap_before(self, row: int) -> str:
        return self.text[self._words[row - 1].end : self._words[row].start] if row else "\n"

    def _cost_before(self, row: int) -> float:
        edge = self._words[row - 1].end
        pauses = "\n" in self._gap_before(row) or _PAUSE.match(self.text[edge - 1 : edge])
        word = self._words[row]
        return _AT_PUNCTUATION if pauses or _PAUSE.match(self.text[word.start : word.end]) else _WITHIN_CLAUSE

    def _runs(self, kept: Sequence[bool]) -> Iterator[tuple[int, int]]:
        def divides(row: int) -> bool:
            # A second mark starts after a pause or a linking word, and not at every "I" inside the first.
            is_set_off = self._cost_before(row) == _AT_PUNCTUATION or self._keep[row - 1] < 0.5
            begins = self._begins[row] and not self._begins[row - 1] and is_set_off
            return kept[row] != kept[row - 1] or bool(begins) or "\n" in self._gap_before(row)

        edges = [0, *filter(divides, range(1, len(kept))), len(kept)] if kept else []
        return ((first, end) for first, end in pairwise(edges) if kept[first])

    def _mark(self, first: int, end: int) -> Mark | None:
        # A linking word that the path ran through, between two marks, belongs to neither.
        while end - first > 1 and end < len(self._words) and self._begins[end] and self._keep[end - 1] < 0.5:
            end -= 1
        bare = _BARE.search(self.text, self._words[first].start, self._words[end - 1].end)
        if bare is None:
            return None
        scores = self._scores[first:end].mean(axis=0)
        return Mark(
            start=bare.start(),
            end=bare.end(),
            chance=float(self._keep[first:end].mean()),
            importance=labels.IMPORTANCES[int(scores[labels.IMPORTANCE].argmax())],
            kind=labels.KINDS[int(scores[labels.KIND].argmax())],
            flags=frozenset(
                flag for flag, score in zip(labels.FLAGS, scores[labels.FLAG], strict=True) if score > 0
            ),
        )


def by_word(token_scores: Scores, words: Sequence[Word]) -> Scores:
    rows = [token_scores[word.first_token : word.end_token].mean(axis=0) for word in words]
    return np.array(rows, np.float32).reshape(len(words), labels.WIDTH)


def _log_odds(chance: Scores | np.float32) -> Scores:
    chance = np.clip(chance, 1e-6, 1 - 1e-6)
    return np.asarray(np.log(chance / (1 - chance)))


def _best_path(evidence: Scores, costs: Sequence[float]) -> list[bool]:
    """Which words to keep, so that their evidence less the cost of each start and end is greatest."""
    left, kept = 0.0, -np.inf
    came_from_kept: list[tuple[bool, bool]] = []
    for gain, cost in zip(evidence.tolist(), costs, strict=True):
        came_from_kept.append((kept - cost > left, kept >= left - cost))
        left, kept = max(left, kept - cost), max(kept, left - cost) + gain
    path, state = [], kept - _AT_PUNCTUATION > left
    for origins in reversed(came_from_kept):
        path.append(state)
        state = origins[state]
    return path[::-1]
