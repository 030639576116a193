"""Many replies at once: the limit on them, and their shared heartbeat."""

import asyncio
import resource
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction
from django.urls import reverse

from accounts import rates
from chat import turns
from chat.models import Message
from chat.replies import heartbeats, states
from config.web import open_files
from tests.chat.helpers import exchange, generate, new_chat, read, visible
from tests.support.live import wait_until
from tests.support.scripted import Gate, Reply

pytestmark = pytest.mark.usefixtures("transactional_db")


def send(user):
    return turns.send(conversation=new_chat(user), text="What should I plant?").reply


def row(reply):
    return Message.objects.get(id=reply.id)


@pytest.fixture
def full(settings, other, model):
    """The one place is taken, until this is called."""
    settings.MAX_STREAMS, gate, first = 1, Gate(after=1), send(other)
    model.queue_stream(Reply("Plant beans.", gate=gate))
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(asyncio.run, read(first))
        wait_until(lambda: row(first).text)

        def make_room():
            gate.open()
            assert reading.result() == "Plant beans."

        yield make_room
        gate.open()


def test_past_the_limit_a_reply_is_busy_and_retry_answers_the_same_message(full, user, signed_in, model):
    refused = generate(send(user))

    assert (refused.status, refused.error) == ("failed", "busy")
    page = visible(signed_in.get(reverse("chat:conversation", args=[refused.conversation_id])))
    assert all(words in page for words in ("What should I plant?", "The server is busy", "Retry"))

    full()
    model.queue_stream("Try leeks.")
    assert generate(turns.retry(reply=refused)).text == "Try leeks."
    assert rates.messages_spent(user) == 1


def test_a_busy_retry_keeps_the_earlier_reply(full, user):
    again = turns.retry(reply=exchange(new_chat(user), "Hello", "Good morning.").reply)
    assert (generate(again).text, row(again).error) == ("Good morning.", "busy")


def test_a_reply_that_has_ended_can_be_read_past_the_limit(full, user):
    done = exchange(new_chat(user), "Hello", "Good morning.").reply
    assert (asyncio.run(read(done)), row(done).status) == ("Good morning.", "done")


def test_beats_share_a_statement_and_each_reply_learns_its_own_fate(user, monkeypatch):
    going, stopped, deleted = replies = [send(user) for _ in range(3)]
    for reply in replies:
        states.claim(reply.id)
    states.stop(reply=stopped)
    deleted.conversation.delete()
    batches, save = [], states.beat_all
    monkeypatch.setattr(states, "beat_all", lambda written: batches.append(len(written)) or save(written))

    async def beat():
        written = states.Written(text="It's 5%", fact_ids=["a"], recalled_at=None)
        return await asyncio.gather(*(heartbeats.beat(reply.id, written=written) for reply in replies))

    assert (asyncio.run(beat()), batches) == ([True, False, False], [3])
    assert (row(going).text, row(going).fact_ids, row(stopped).text) == ("It's 5%", ["a"], "")


def test_a_locked_reply_holds_up_no_other(user):
    locked, free = replies = [send(user) for _ in range(2)]
    for reply in replies:
        states.claim(reply.id)

    def beat():
        try:
            return states.beat_all({reply.id: states.Written(text="So") for reply in replies})
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool, transaction.atomic():
        Message.objects.select_for_update().get(id=locked.id)
        assert pool.submit(beat).result(30) == {locked.id, free.id}
    assert (row(locked).text, row(free).text) == ("", "So")


def test_the_limit_comes_down_to_what_the_open_files_allow(settings, monkeypatch, caplog):
    asked = []
    monkeypatch.setattr(resource, "getrlimit", lambda _kind: (256, 1024))
    monkeypatch.setattr(resource, "setrlimit", lambda _kind, limits: asked.append(limits))
    settings.MAX_STREAMS = 1000
    open_files.fit_streams()
    assert (asked, settings.MAX_STREAMS) == ([(1024, 1024)], 362)
    assert "only 362 replies" in caplog.text
