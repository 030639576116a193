import threading
from uuid import uuid4

import numpy as np
import pytest

from accounts.model_service import current_models
from chat import turns
from common.errors import RateLimited
from memories.recall import recent_vectors
from providers.base import ModelError
from tests.chat.helpers import new_chat, prompt_for, remember, text_of
from tests.support.live import wait_until


class Counting:
    def __init__(self):
        self.name, self.seen, self.is_down = str(uuid4()), [], False

    def embed(self, texts):
        self.seen += texts
        if self.is_down:
            raise ModelError("loading")
        return np.array([[len(text), 1, 0] for text in texts], np.float32)


@pytest.fixture
def embedder(monkeypatch):
    counting = Counting()
    monkeypatch.setattr(current_models, "embedder", lambda: counting)
    return counting


def test_a_turn_embeds_its_message_once_for_recall_and_indexing(pro, embedder, run_jobs, monkeypatch):
    started, start = threading.Event(), recent_vectors.start

    def start_and_wait(*arguments):
        start(*arguments)
        wait_until(lambda: question in embedder.seen)
        started.set()

    monkeypatch.setattr(recent_vectors, "start", start_and_wait)
    question = "Which vegetables survive frost in northern gardens?"
    remember(pro, "Grows leeks")

    assert "Grows leeks" in text_of(prompt_for(new_chat(pro), question))
    run_jobs()

    assert started.is_set()
    assert (embedder.seen.count(question), embedder.seen.count("Noted.")) == (1, 1)


def test_vectors_come_in_order_and_never_from_another_user(embedder):
    recent_vectors.start(embedder, 1, ["bb"])
    wait_until(lambda: embedder.seen)

    assert recent_vectors.embed(embedder, 1, ["a", "bb", "ccc"])[:, 0].tolist() == [1, 2, 3]
    recent_vectors.embed(embedder, 2, ["bb"])
    assert embedder.seen == ["bb", "a", "ccc", "bb"]


def test_a_start_that_failed_is_tried_again(embedder):
    embedder.is_down = True
    recent_vectors.start(embedder, 1, ["bb"])
    wait_until(lambda: embedder.seen)
    embedder.is_down = False
    assert recent_vectors.embed(embedder, 1, ["bb"]).tolist() == [[2, 1, 0]]


def test_nothing_is_started_for_incognito_or_a_refused_message(user, monkeypatch):
    started = []
    monkeypatch.setattr(recent_vectors, "start", lambda *arguments: started.append(arguments[2]))
    user.plan.messages_per_hour = 2

    turns.send(conversation=new_chat(user), text="One")
    turns.send(conversation=new_chat(user, incognito=True), text="Two")
    with pytest.raises(RateLimited):
        turns.send(conversation=new_chat(user), text="Three")

    assert started == [["One"]]
