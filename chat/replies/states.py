"""A reply's row, from pending to ended. Each step is atomic, so any process may take it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypedDict
from uuid import UUID

from django.db import connection, transaction
from django.db.models import Case, Q, QuerySet, When
from django.db.models.functions import Length, Now, Substr
from django.utils.translation import gettext as _

from accounts.model_service import current_models
from chat import past_chats
from chat.models import Message
from common.reused_sql import fixed
from memories.recall.given import Span

Status = Message.Status
# Heartbeats come every second. The margin is for a busy machine, or a database that is restarting.
STALLED_AFTER = timedelta(seconds=20)
INTERRUPTED, BUSY = "interrupted", "busy"
_NOW = fixed(Now())
# A row that another writer holds waits for the next beat, so this never waits, and cannot deadlock.
_BEAT = """
    WITH free AS (
        SELECT id FROM chat_message WHERE id = ANY(%(ids)s) AND status = 'streaming'
        FOR NO KEY UPDATE SKIP LOCKED
    ), saved AS (
        UPDATE chat_message AS reply SET
            text = coalesce(new.text, reply.text),
            reasoning = coalesce(new.reasoning, reply.reasoning),
            fact_ids = coalesce(new.fact_ids, reply.fact_ids),
            just_said = coalesce(new.just_said, reply.just_said),
            excerpts = coalesce(new.excerpts, reply.excerpts),
            recalled_at = coalesce(new.recalled_at, reply.recalled_at),
            heartbeat_at = statement_timestamp()
        FROM jsonb_populate_recordset(NULL::chat_message, %(rows)s) AS new JOIN free USING (id)
        WHERE reply.id = new.id
    )
    SELECT id FROM chat_message WHERE id = ANY(%(ids)s) AND status = 'streaming'
"""


class Written(TypedDict, total=False):
    """The columns that hold a reply's text and what it was given, in a form that JSON can keep."""

    text: str
    reasoning: str
    fact_ids: list[str]
    just_said: list[Span]
    excerpts: list[Any]
    recalled_at: str | None


@dataclass(frozen=True)
class Progress:
    text: str
    ended: bool
    reasoning: str = ""


def claim(reply_id: UUID) -> bool:
    """Take a pending reply to write it. Of all who ask, exactly one gets it."""
    pending = Message.objects.filter(id=reply_id, status=Status.PENDING)
    return bool(pending.update(status=Status.STREAMING, heartbeat_at=_NOW))


def beat(reply_id: UUID, *, written: Written) -> bool:
    """Save the text so far. False means the reply was stopped or deleted, and its writer should end."""
    return bool(beat_all({reply_id: written}))


def beat_all(written: Mapping[UUID, Written]) -> set[UUID]:
    """`beat` for many replies. Returns those that go on."""
    rows = [{"id": str(reply_id), **columns} for reply_id, columns in written.items()]
    with connection.cursor() as cursor:
        cursor.execute(_BEAT, {"ids": list(written), "rows": json.dumps(rows)})
        return {reply_id for (reply_id,) in cursor.fetchall()}


@transaction.atomic
def turn_away(reply_id: UUID) -> None:
    """End a pending reply that there is no room for. Its message stays, and Retry answers it."""
    if Message.objects.filter(id=reply_id, status=Status.PENDING).update(status=Status.FAILED, error=BUSY):
        _settle(reply_id)


@transaction.atomic(savepoint=False)
def finish(reply_id: UUID, *, written: Written, error: str) -> bool:
    """Save all that was written, or return False if the reply is gone. One ended from outside stays so."""
    row = Message.objects.filter(id=reply_id)
    status = Status.FAILED if error else Status.DONE
    ended_here = row.filter(status=Status.STREAMING).update(**written, status=status, error=error)
    # Without a heartbeat, another version has taken the row since.
    exists = bool(ended_here or row.filter(heartbeat_at__isnull=False).update(**written))
    _settle(reply_id)
    return exists


@transaction.atomic
def stop(*, reply: Message) -> None:
    """End a reply now. Its writer, in whichever process, notices at the next heartbeat."""
    row = Message.objects.filter(id=reply.id)
    if row.filter(status__in=Message.OPEN).update(status=Status.STOPPED):
        _settle(reply.id)


def progress(reply_id: UUID, *, offset: int, reasoning_offset: int = 0) -> Progress:
    """What another process has written after so many characters.

    With new reasoning the text comes from its start, since what was taken for the answer may have moved.
    """
    row = Message.objects.filter(id=reply_id)
    _fail_stalled(row)
    # An earlier reply that has come back does not continue what was being written.
    own = row.filter(Q(status__in=Message.OPEN) | Q(earlier__isnull=True))
    own = own.alias(reasoned=Length("reasoning"))
    start = Case(When(reasoned__gt=reasoning_offset, then=1), default=offset + 1)
    found = own.values_list(
        "status", Substr("text", start), Substr("reasoning", reasoning_offset + 1)
    ).first()
    return Progress(found[1], found[0] not in Message.OPEN, found[2]) if found else Progress("", ended=True)


def fail_if_stalled(reply: Message) -> bool:
    return bool(_fail_stalled(Message.objects.filter(id=reply.id)))


def fail_all_stalled() -> None:
    _fail_stalled(Message.objects.all())


def describe_error(code: str) -> str:
    if code == INTERRUPTED:
        return _("This reply was interrupted before it was finished. Try again.")
    if code == BUSY:
        return _("The server is busy with too many replies. Your message is saved: retry in a moment.")
    return current_models.describe_error(code)


def _fail_stalled(messages: QuerySet[Message]) -> int:
    """End replies whose process has died, and those that no one came to write."""
    stalled = messages.filter(status__in=Message.OPEN, heartbeat_at__lt=Now() - STALLED_AFTER)
    count = 0
    for reply_id in list(stalled.values_list("id", flat=True)):
        with transaction.atomic():
            if stalled.filter(id=reply_id).update(status=Status.FAILED, error=INTERRUPTED):
                _settle(reply_id)
                count += 1
    return count


def _settle(reply_id: UUID) -> None:
    """Put the earlier reply back if the new one ended in failure or with no word, and otherwise let it go."""
    row = Message.objects.filter(id=reply_id)
    reply = row.filter(earlier__isnull=False).first()
    if reply and reply.earlier:
        came_to_nothing = reply.status == Status.FAILED or not reply.text
        if came_to_nothing:
            place = min(reply.earlier.get("version", 0), len(reply.versions))
            row.update(**{"reasoning": "", **reply.earlier, "version": place})
        else:
            row.update(earlier=None, version=len(reply.versions))
    past_chats.turn_ended(reply_id)
