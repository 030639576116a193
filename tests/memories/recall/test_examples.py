"""Embedding the sorters' examples before the first message needs them."""

import numpy as np
import pytest

from accounts.model_service import current_models
from memories.recall import examples
from providers.base import Status
from providers.embedding import Embedder


class Lengths(Embedder):
    name = "lengths"

    def __init__(self, state):
        self.state, self.texts = state, []

    def status(self):
        return Status(self.state)

    def prepare(self):
        pass

    def wait_ready(self):
        pass

    def embed(self, texts):
        self.texts += texts
        return np.array([[np.cos(len(text) / 10), np.sin(len(text) / 10)] for text in texts], np.float32)


@pytest.fixture
def sorter():
    return examples.Sorter({"short": "a\nbb", "long": "a much longer one\nand another long one"})


def test_a_local_embedder_has_seen_them_before_the_first_message(monkeypatch, sorter):
    embedder = Lengths("ready")
    monkeypatch.setattr(current_models, "embedder", lambda: embedder)
    [message] = embedder.embed(["c"])
    examples.fit_all()
    embedder.texts.clear()
    scores = sorter.scores(message)
    assert scores["short"] > scores["long"]
    assert embedder.texts == []


def test_a_download_is_not_waited_for(monkeypatch, sorter):
    embedder = Lengths("downloading")
    monkeypatch.setattr(current_models, "embedder", lambda: embedder)
    examples.fit_all()
    assert embedder.texts == []


def test_a_service_is_not_called_ahead_of_need(model, sorter):
    examples.fit_all()
    assert model.embedding_calls == []
