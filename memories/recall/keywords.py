"""BM25 over one user's facts."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float32]

# The customary values.
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75


class Keywords:
    """Which documents hold each term."""

    def __init__(self, documents: Sequence[Iterable[str]]) -> None:
        counts = [one if isinstance(one, Counter) else Counter(one) for one in documents]
        self.size, lengths = len(counts), [count.total() for count in counts]
        average = max(1.0, sum(lengths) / max(1, self.size))
        postings: defaultdict[str, dict[int, float]] = defaultdict(dict)
        for row, count in enumerate(counts):
            norm = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * lengths[row] / average)
            for term, times in count.items():
                postings[term][row] = times * (_SATURATION + 1) / (times + norm)
        self.postings = dict(postings)

    def rarity(self, holders: int) -> float:
        """Inverse document frequency, scaled so that a term of one document weighs 1 in a set of any size."""
        return _idf(max(1, holders), self.size) / _idf(1, self.size)

    def score(self, terms: Iterable[str]) -> Scores:
        scores = np.zeros(self.size, np.float32)
        for term in dict.fromkeys(terms):
            if rows := self.postings.get(term):
                scores[list(rows)] += self.rarity(len(rows)) * np.fromiter(rows.values(), np.float32)
        return scores

    def share(self, terms: Iterable[str]) -> Scores:
        """`score` over the query's length as a vector: one word in common proves less the more there are."""
        distinct = set(terms)
        length = math.sqrt(sum(self.rarity(len(self.postings.get(term, ()))) for term in distinct))
        return self.score(sorted(distinct)) / max(1.0, length)


def _idf(holders: int, size: int) -> float:
    return math.log((size + 1) / (holders + 0.5)) if size else 1.0
