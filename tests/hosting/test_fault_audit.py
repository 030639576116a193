"""The fault benchmark's zeros mean something only if each kind of harm would be counted."""

import io
import logging
import random
import sys
import threading
import uuid
from dataclasses import replace
from datetime import timedelta

import pytest
import requests
from django.conf import settings
from django.db import connection
from django.utils import timezone

from accounts.model_service import current_models
from accounts.models import Plan
from benchmarks.faults import audit as audit
from benchmarks.faults import recollection, schedule
from benchmarks.faults.failing_model import ANSWER, Prompt, Script
from benchmarks.faults.markers import FILED, Forget, Marker
from chat import turns
from chat.attachments import reading, uploads
from chat.models import Attachment, Conversation, Message
from chat.prompt import assembly
from config import logs
from memories.facts import forgetting
from memories.learning import batches
from memories.models import Digest, Fact, Passage, Statement
from tests.chat.helpers import exchange, new_chat
from tests.support.learning import learns_everything
from transfer.models import Import

TEXT = "I collect bakuli dopira zuvama"
WORD = "Qxbakulidok"
SECOND = timedelta(seconds=1)


@pytest.fixture(autouse=True)
def turn(user, model, run_jobs):
    Plan.objects.update(past_chats=True)
    user.plan.refresh_from_db()
    learns_everything(model)
    turn = exchange(new_chat(user), TEXT, ANSWER)
    run_jobs()
    return turn


def test_a_healthy_turn_counts_as_nothing():
    assert audit.lost([TEXT]) == audit.duplicated() == audit.stuck() == audit.over_limit() == []


@pytest.mark.parametrize(
    ("harm", "named"),
    [
        (lambda turn: turn.message.delete(), "not saved"),
        (lambda turn: turn.reply.delete(), "no reply"),
        (lambda turn: Fact.objects.all().delete(), "not learned"),
        (lambda turn: Message.objects.filter(id=turn.reply.id).update(text="word0"), "incomplete"),
        (lambda turn: Passage.objects.filter(message_id=turn.reply.id).delete(), "not indexed"),
    ],
)
def test_losses_are_found(turn, harm, named):
    harm(turn)

    [case] = audit.lost([TEXT])
    assert case.startswith(named)


def test_a_message_saved_twice_is_found(user):
    exchange(new_chat(user), TEXT, ANSWER)

    assert audit.duplicated() == [f"saved 2 times: {TEXT}"]


def test_a_fact_stored_twice_is_found():
    fact = Fact.objects.get()
    fact.id = uuid.uuid4()
    fact.save(force_insert=True)

    assert audit.duplicated() == [f"stored 2 times: {TEXT}"]


def test_learning_that_waits_and_then_runs_again_is_found(run_jobs):
    Statement.objects.update(status="waiting", text=TEXT)
    batches.queue(list(Statement.objects.all()))
    assert [case.split(":")[0] for case in audit.stuck()] == ["waiting", "todo"]

    run_jobs()

    assert audit.duplicated() == [f"learned again: {Statement.objects.get()}"]


def test_a_reply_left_streaming_is_found(turn):
    Message.objects.filter(id=turn.reply.id).update(status="streaming")

    assert audit.stuck() == [f"streaming: {turn.reply}"]


def test_a_task_or_thread_that_an_error_ended_is_found(caplog, monkeypatch):
    for module in (sys, threading):
        monkeypatch.setattr(module, "excepthook", module.excepthook)
    logs.log_uncaught_errors()
    logging.getLogger("django.request").error("A request met an outage")
    logging.getLogger("asyncio").error("Task exception was never retrieved")
    thread = threading.Thread(target=int, args=["x"])
    thread.start()
    thread.join()

    line = logging.Formatter(settings.LOGGING["formatters"]["line"]["format"])
    cases = audit.crashed("\n".join(map(line.format, caplog.records)))
    assert [case.split(" ERROR ")[1].split(":")[0] for case in cases] == ["asyncio", "config.logs"]


def test_exceeded_limits_are_found(user):
    exchange(new_chat(user), "What time is it?")
    Plan.objects.update(fact_limit=0, pin_limit=0, messages_per_hour=1)

    assert audit.over_limit() == [f"facts of {user.email}", f"messages of {user.email}"]


def test_an_imported_fact_that_is_missing_is_found():
    assert audit.lost([], facts=[TEXT, "I collect stamps"]) == ["not imported: I collect stamps"]


def test_a_file_that_is_unread_cut_or_read_twice_is_found(user):
    file = uploads.add(user=user, name="notes.txt", file=io.BytesIO(b"tides and winds"))
    given, lost = {str(file.id): "tides and winds"}, [f"not read: file {file.id}"]
    assert (audit.lost_files(given), f"reading: {file}" in audit.stuck()) == (lost, True)

    reading.read(file.id)
    assert audit.lost_files(given) == audit.duplicated() == []

    file.passages.update(text="tides and")
    assert audit.lost_files(given) == lost

    again = file.passages.get()
    again.pk, again.number = None, 1
    again.save()
    assert audit.duplicated() == [f"read again: {file}"]


@pytest.mark.parametrize(
    ("harm", "named"),
    [
        (lambda user: Import.objects.create(user=user, status="conversations"), "conversations: Import"),
        (lambda user: Import.objects.create(user=user, status="failed"), "failed: Import"),
        (lambda user: Conversation.objects.update(to_include=True), "to include"),
        (lambda user: Passage.objects.filter(role="user").update(embedder=""), "no vector"),
    ],
)
def test_unfinished_imports_and_indexing_are_found(user, harm, named):
    harm(user)

    [case] = audit.stuck()
    assert case.startswith(named)


@pytest.fixture
def marker(user, run_jobs):
    marker = Marker(user.pk, WORD, "bakuli tuzomi")
    exchange(new_chat(user), marker.fact, f"We spoke of {WORD}. {ANSWER}")
    run_jobs()
    return marker


def acknowledge(marker):
    marker.forget = Forget(timezone.now(), timezone.now())


def forget(user, marker):
    forgetting.forget(user=user, facts=Fact.objects.filter(document__text=marker.fact))
    acknowledge(marker)


def ask(user, marker):
    """The prompt that Souvenir builds for a question about the marker."""
    marker.questions.append(f"What is my {marker.subject}, {len(marker.questions)}?")
    reply = turns.send(conversation=new_chat(user), text=marker.questions[-1]).reply
    messages = assembly.build(reply=reply, model=current_models.chat_model("")).messages
    return Prompt("\n".join(one["content"] for one in messages), timezone.now(), marker.questions[-1])


def job_ran(marker, task, *, start, end):
    with connection.cursor() as cursor:
        cursor.execute(
            """WITH job AS (
                   INSERT INTO procrastinate_jobs (queue_name, task_name, args, status)
                   VALUES ('default', %s, jsonb_build_object('user_id', %s), 'succeeded') RETURNING id)
               INSERT INTO procrastinate_events (job_id, type, at)
               SELECT id, kind::procrastinate_job_event_type, at
               FROM job, (VALUES ('started', %s::timestamptz), ('succeeded', %s)) AS event (kind, at)""",
            [task, marker.user_id, start, end],
        )


def test_a_kept_marker_reaches_a_later_prompt_and_a_forgotten_one_does_not(user, marker):
    before = ask(user, marker)
    assert recollection.controls([marker], [before]) == {WORD: True}
    assert recollection.remembered([marker], [before]) == []

    forget(user, marker)

    assert recollection.remembered([marker], [before, ask(user, marker)]) == []


def test_a_fact_may_be_missing_only_if_it_was_forgotten(user, marker):
    forget(user, marker)

    assert audit.lost([], forgotten={WORD}) == []
    assert audit.lost([]) == [f"not learned: {marker.fact}"]


def test_a_control_that_a_prompt_lacks_is_found(user, marker):
    prompt = ask(user, marker)

    assert recollection.controls([marker], [prompt, replace(prompt, text="Nothing")]) == {WORD: False}


def test_a_forget_that_did_nothing_is_found(user, marker):
    acknowledge(marker)

    assert recollection.remembered([marker], [ask(user, marker)]) == [
        f"{WORD} in a prompt of a reply, memories_fact, memories_passage, memories_revision"
    ]


@pytest.mark.parametrize(
    ("table", "leave"),
    [
        ("memories_statement", lambda one: Statement.objects.update(context=[{"content": WORD}])),
        ("memories_passage", lambda one: Passage.objects.update(stems=f"'{WORD.lower()}':1")),
        ("transfer_import", lambda one: Import.objects.create(user=one.user, contents=WORD)),
        ("chat_message", lambda one: Message.objects.update(just_said=[WORD])),
        (
            "memories_digest",
            lambda one: Digest.objects.create(
                user=one.user, space=one.space, conversation_id=one.id, text=WORD
            ),
        ),
    ],
)
def test_a_marker_left_in_a_table_is_found(user, turn, marker, table, leave):
    forget(user, marker)
    leave(turn.message.conversation)

    assert recollection.remembered([marker], []) == [f"{WORD} in {table}"]


@pytest.mark.parametrize(("start", "end", "count"), [(-1, 3, 0), (1, 3, 1), (-2, -1, 1)])
def test_a_jobs_prompt_is_excused_only_if_it_began_before_the_forget(user, marker, start, end, count):
    forget(user, marker)
    at = marker.forget.acknowledged_at
    job_ran(marker, "memories.digest", start=at + start * SECOND, end=at + end * SECOND)

    prompt = Prompt(WORD, at + 2 * SECOND, task="memories.digest")
    assert len(recollection.remembered([marker], [prompt])) == count


def test_a_files_marker_is_excused_only_in_the_prompt_that_it_was_sent_with(user, marker):
    forget(user, marker)
    own, other = (replace(ask(user, marker), text=f"{FILED}{WORD}") for _ in range(2))
    message = Message.objects.get(text=own.question)
    Attachment.objects.create(user=user, message=message, name="notes.txt", size=1, counted_bytes=1)

    prompts = (own, other, replace(own, text=f"{own.text} {marker.fact}"))
    assert [len(recollection.remembered([marker], [prompt])) for prompt in prompts] == [0, 1, 1]


def test_a_forget_races_only_with_its_own_users_job_that_is_under_way(marker):
    at = timezone.now() + 60 * SECOND
    marker.forget = Forget(at, at + SECOND)
    job_ran(marker, "transfer.import", start=at - SECOND, end=at + SECOND / 2)
    job_ran(marker, "chat.keep_turn", start=at - 2 * SECOND, end=at - SECOND)
    job_ran(marker, "chat.keep_turn", start=at + 2 * SECOND, end=at + 3 * SECOND)
    job_ran(replace(marker, user_id=0), "chat.read_attachment", start=at, end=at + SECOND)

    assert recollection.raced([marker]) == {"import": 1, "indexing": 0, "attachment": 0}


def test_a_fault_that_met_nothing_is_not_counted():
    tries = iter([False, True])
    dealt = [
        schedule.Fault("late", "web", 1, lambda: next(tries)),
        schedule.Fault("never", "model", 1, lambda: False),
    ]

    assert schedule.strike(dealt, rng=random.Random(0), after_each=lambda: None, pause=0) == {"late": 1}


def test_a_model_fault_counts_once_a_call_has_met_it(model, monkeypatch):
    script, statuses = Script(model), []

    def call(*condition, **patience):
        body = {"messages": [{"role": "user", "content": "Hello"}]}
        with requests.Session() as http:
            http.trust_env = False
            statuses.append(http.post(f"{model.url}/chat/completions", json=body, timeout=30).status_code)

    monkeypatch.setattr("benchmarks.faults.failing_model._CALL_SECONDS", 0)
    assert not script.fail("429")
    call()
    monkeypatch.setattr("benchmarks.faults.failing_model.comes_true", call)
    assert script.fail("500")
    assert statuses == [200, 500]
