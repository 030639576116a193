"""BM25 over one user's facts."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float32]

# The customary values.
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75


class Keywords:
    """Which documents hold each term."""

    def __init__(self, documents: Sequence[Iterable[str]]) -> None:
        self._counts = [one if isinstance(one, Counter) else Counter(one) for one in documents]
        self.size, lengths = len(self._counts), [count.total() for count in self._counts]
        average = max(1.0, sum(lengths) / max(1, self.size))
        self._norms = [_SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * one / average) for one in lengths]
        self._terms = set[str]().union(*self._counts)
        self._postings: dict[str, dict[int, float]] = {}

    def rarity(self, holders: int) -> float:
        """Inverse document frequency, scaled so that a term of one document weighs 1 in a set of any size."""
        return _idf(max(1, holders), self.size) / _idf(1, self.size)

    def score(self, terms: Iterable[str]) -> Scores:
        scores = np.zeros(self.size, np.float32)
        for term in dict.fromkeys(terms):
            if rows := self._holding(term):
                scores[list(rows)] += self.rarity(len(rows)) * np.fromiter(rows.values(), np.float32)
        return scores

    def share(self, terms: Iterable[str]) -> Scores:
        """`score` over the query's length as a vector: one word in common proves less the more there are."""
        distinct = set(terms)
        length = math.sqrt(sum(self.rarity(len(self._holding(term))) for term in distinct))
        return self.score(sorted(distinct)) / max(1.0, length)

    def _holding(self, term: str) -> dict[int, float]:
        """The term's weight in each document that has it. Few terms are ever asked for."""
        if term in self._terms and term not in self._postings:
            self._postings[term] = {
                row: count[term] * (_SATURATION + 1) / (count[term] + self._norms[row])
                for row, count in enumerate(self._counts)
                if term in count
            }
        return self._postings.get(term, {})


def _idf(holders: int, size: int) -> float:
    return math.log((size + 1) / (holders + 0.5)) if size else 1.0
