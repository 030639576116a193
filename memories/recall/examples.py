"""Sorting texts by what they mean, from a few examples of each sort and the embedder in use.

A linear classifier is fitted to the examples' vectors. Where each sort has examples on many subjects, it
learns what they share and looks past the subject, in every language that the embedder knows.
"""

import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Generic, TypeVar
from weakref import WeakSet

import numpy as np

from accounts.model_service import current_models
from common.connections import release_connection
from providers.base import ModelError
from providers.embedding import Embedder, RemoteEmbedder, Vectors

Label = TypeVar("Label")

# As a share of the examples' mean squared distance from their centre, so that it suits any embedder.
_RIDGE = 0.5


class Fitted(Generic[Label]):
    """A sorter's examples, as one embedder sees them."""

    def __init__(self, labels: Sequence[Label], vectors: Vectors) -> None:
        self._labels, self._vectors = list(dict.fromkeys(labels)), vectors
        self._answers = np.array([[own == label for label in self._labels] for own in labels], np.float32)
        self._centre, self._weights = _ridge(vectors, self._answers)
        self._usual = self._answers.mean(axis=0)

    def scores(self, vector: Vectors) -> dict[Label, float]:
        """About 1 for the label of a typical text, and 0 for the others."""
        scores = (vector - self._centre) @ self._weights + self._usual
        return dict(zip(self._labels, scores.tolist(), strict=True))

    def examples(self, *labels: Label) -> Vectors:
        return self._vectors[self._answers[:, [self._labels.index(label) for label in labels]].any(axis=1)]


class Sorter(Generic[Label]):
    """Safe to share between threads. Each process embeds the examples once."""

    def __init__(self, examples: Mapping[Label, str]) -> None:
        """Each label has its examples one to a line."""
        listed = [
            (label, line.strip()) for label, lines in examples.items() for line in lines.strip().split("\n")
        ]
        self._texts = [text for _label, text in listed]
        self._labels = [label for label, _text in listed]
        self._fitted: dict[tuple[str, int], Fitted[Label]] = {}
        self._fitting = threading.Lock()
        _sorters.add(self)

    def scores(self, vector: Vectors | None) -> dict[Label, float]:
        """Empty while the embedder is down."""
        if vector is None or (fitted := self.fitted(len(vector))) is None:
            return {}
        return fitted.scores(vector)

    def fitted(self, size: int) -> Fitted[Label] | None:
        """For vectors of that size. None while the embedder is down."""
        embedder = current_models.embedder()
        key = (embedder.name, size)
        if key not in self._fitted:
            if isinstance(embedder, RemoteEmbedder):
                release_connection()
            with self._fitting:
                if (
                    key not in self._fitted
                    and (vectors := _embedded(embedder, self._texts, size)) is not None
                ):
                    self._fitted[key] = Fitted(self._labels, vectors)
        return self._fitted.get(key)


_sorters = WeakSet[Sorter[Any]]()


def fit_all() -> None:
    """Spare the first messages the seconds that the examples take. It waits for no download or service."""
    embedder = current_models.embedder()
    if not isinstance(embedder, RemoteEmbedder) and embedder.status().state == "ready":
        with suppress(ModelError):
            size = embedder.embed(["size"]).shape[1]
            for sorter in list(_sorters):
                sorter.fitted(size)


def _embedded(embedder: Embedder, texts: Sequence[str], size: int) -> Vectors | None:
    try:
        # One alone first: a service that hangs is given far longer for a batch.
        first = embedder.embed(texts[:1])
        return np.concatenate([first, embedder.embed(texts[1:])]) if first.shape[1] == size else None
    except ModelError:
        return None


def _ridge(vectors: Vectors, answers: Vectors) -> tuple[Vectors, Vectors]:
    centre = vectors.mean(axis=0)
    centred = vectors - centre
    gram = centred @ centred.T
    penalty = max(1e-6, _RIDGE * float(gram.diagonal().mean())) * np.eye(len(gram), dtype=np.float32)
    return centre, centred.T @ np.linalg.solve(gram + penalty, answers - answers.mean(axis=0))
