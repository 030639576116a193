"""Grouping statements into jobs, and holding them back in "Ask me first"."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import groupby
from uuid import UUID

from django.db.models import QuerySet
from procrastinate.contrib.django import app

from accounts.model_service import current_models
from accounts.models import User
from memories.models import Statement
from memories.store import locks
from providers.tokens import count_tokens

LEARN, RELEASE = "memories.learn", "memories.release_if_quiet"
MOST_MESSAGES = 12
# With the instructions, the facts and the earlier turns, this fits the default prompt budget.
# A smaller budget gives messages the same share of it.
MOST_TOKENS, MESSAGE_SHARE = 1500, 0.25
QUIET = timedelta(minutes=5)
# Priorities. A job that waits holds up only those of its own priority or lower.
LIVE, BULK, PACED = 0, -1, -2


def sizes(texts: Sequence[str]) -> list[int]:
    """How many of the texts go into each batch, in order."""
    if len(texts) == 1:
        return [1]
    most = min(MOST_TOKENS, current_models.learning_model().prompt_budget * MESSAGE_SHARE)
    counts: list[int] = []
    spent = 0
    for tokens in map(count_tokens, texts):
        if not counts or counts[-1] == MOST_MESSAGES or spent + tokens > most:
            counts.append(0)
            spent = 0
        counts[-1] += 1
        spent += tokens
    return counts


def queue(statements: Sequence[Statement], *, priority: int = LIVE) -> None:
    """Queue one user's statements. The jobs share a lock, so they run one at a time and in order."""
    for (user_id, _space), group in groupby(statements, key=lambda one: (one.user_id, one.space_id)):
        rest = list(group)
        for size in sizes([statement.text for statement in rest]):
            ids, rest = [str(statement.id) for statement in rest[:size]], rest[size:]
            app.configure_task(LEARN, lock=f"learn:{user_id}", priority=priority).defer(
                user_id=user_id, statement_ids=list(ids), paced=priority == PACED
            )


def held(user_id: int) -> QuerySet[Statement]:
    return Statement.objects.filter(user_id=user_id, status=Statement.Status.WAITING, held=True)


def release(statements: QuerySet[Statement]) -> None:
    """Queue held statements. The caller holds the lock."""
    if ready := list(statements.order_by("said_at", "created_at")):
        statements.update(held=False)
        queue(ready)


def hold(statement: Statement, *, until_count: int) -> None:
    """Release when enough have gathered, when the user has moved to another conversation, or after a lull."""
    mine = held(statement.user_id)
    release(mine.exclude(conversation_id=statement.conversation_id))
    if mine.count() >= until_count:
        release(mine)
    else:
        timer = app.configure_task(RELEASE, schedule_in={"seconds": QUIET.total_seconds()})
        timer.defer(user_id=statement.user_id, statement_id=str(statement.id))


def release_if_latest(*, user_id: int, statement_id: UUID) -> None:
    """A statement's timer has run out. If a later one is held, that one's timer will do the work."""
    if (user := User.objects.filter(pk=user_id).first()) is None:
        return
    with locks.hold(user):
        timed = Statement.objects.filter(user_id=user_id, id=statement_id).first()
        if timed is None or not held(user_id).filter(created_at__gt=timed.created_at).exists():
            release(held(user_id))
