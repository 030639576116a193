"""Cosines that play down what a user's facts have in common.

Facts about one person share names, phrasing and themes, and a query is close to all of them in those
directions. Shrinking the directions (ridge whitening) does for vectors what rarity weights do for words.
"""

import numpy as np

from memories.recall.keywords import Scores
from providers.embedding import Vectors

# A direction with this share of the variance is shrunk by a factor of √2, and weaker ones hardly at all.
RIDGE = 0.05
# Enough to find the strong directions. It bounds the cost, whatever the number and size of the vectors.
_SAMPLE = 192


class Contrast:
    """No vector is whitened, which would take the directions themselves and several times as long.

    With a sample S of n rows, the product of x and y once whitened is x·y - (Sx)·(SSᵀ + n·RIDGE)⁻¹(Sy).
    """

    def __init__(self, vectors: Vectors) -> None:
        self._vectors = vectors
        # Not centred: the mean is the strongest direction, and is shrunk like any other.
        step = -(-len(vectors) // _SAMPLE)
        self._sample = vectors[::step]
        self._shared = vectors @ self._sample.T
        size = len(self._sample)
        self._inverse = np.linalg.inv(self._shared[::step] + size * RIDGE * np.eye(size, dtype=np.float32))
        self._lengths = self._whitened_lengths(vectors, self._shared)

    def cosines(self, query: Vectors) -> Scores:
        shared = self._sample @ query
        products = self._vectors @ query - self._shared @ (self._inverse @ shared)
        return np.asarray(products / (self._lengths * self._whitened_lengths(query, shared)), np.float32)

    def _whitened_lengths(self, vectors: Vectors, shared: Vectors) -> Scores:
        squares = (vectors * vectors).sum(axis=-1) - (shared @ self._inverse * shared).sum(axis=-1)
        return np.asarray(np.sqrt(np.maximum(squares, 1e-12)))
