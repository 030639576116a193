"""A connection that drops while a job is being queued is an outage like any other."""

import io
from itertools import count

import psycopg
import pytest
from django.db import OperationalError
from django.db.backends.utils import CursorWrapper
from procrastinate.exceptions import ConnectorException

from chat import jobs, turns
from chat.attachments import uploads
from chat.replies import generation
from memories.api.error_responses import refusal_for
from tests.chat.helpers import generate, new_chat


@pytest.fixture
def drop_at_next_job(monkeypatch):
    """In whichever thread. Procrastinate turns the error into one of its own."""
    execute, queued = CursorWrapper.execute, count()

    def flaky(cursor, sql, *params):
        if "procrastinate_defer_jobs" in sql and next(queued) == 0:
            raise OperationalError from psycopg.OperationalError()
        return execute(cursor, sql, *params)

    def arm():
        monkeypatch.setattr(CursorWrapper, "execute", flaky)
        return queued

    return arm


@pytest.mark.django_db(transaction=True)
def test_a_finished_reply_is_still_saved(pro, model, drop_at_next_job, monkeypatch):
    monkeypatch.setattr(generation, "HEARTBEAT_SECONDS", 0.1)
    reply = turns.send(conversation=new_chat(pro), text="What time is it?").reply
    model.queue_stream("Noon.")
    queued = drop_at_next_job()

    saved = generate(reply)

    assert (saved.status, saved.text, next(queued)) == ("done", "Noon.", 2)


def test_a_file_is_read_again_and_not_thrown_away(user, model, drop_at_next_job):
    file = uploads.add(user=user, name="notes.txt", file=io.BytesIO(b"Tides"))
    model.embeddings_up = False
    drop_at_next_job()

    with pytest.raises(ConnectorException):
        jobs.read_attachment(user.pk, str(file.id))
    jobs.read_attachment(user.pk, str(file.id))

    file.refresh_from_db()
    assert file.status == "ready"


def test_the_api_says_to_try_again(user, drop_at_next_job):
    drop_at_next_job()

    with pytest.raises(ConnectorException) as raised:
        turns.send(conversation=new_chat(user), text="I grow quinces")

    assert refusal_for(raised.value).status == 503
