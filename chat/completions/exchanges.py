"""Learning a request's newest user message once, though clients send it again and again.

Requests carry no conversation id, so a statement's key says which exchange it came from:

    WORDS HISTORY                    while the model has not answered
    WORDS HISTORY:ERASURES:UNIQUE    once it has

The same words after the same history are the same exchange: a retry, a regenerated reply or a step in a
loop of tool calls. Only an opening message is ambiguous, since it has no history. Sent again after it was
answered, it counts as said again if memory has changed since. If the change was to forget something, it
may as well be a regenerated reply, so what it yields waits for review.
"""

import json
from collections.abc import Sequence
from datetime import timedelta
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from accounts.models import User
from memories.learning import intake
from memories.models import Fact, Space, Statement
from memories.store import locks, queries, user_settings
from providers.base import Message

# After this, an opening message that was never answered is no longer being retried.
RETRY_WINDOW = timedelta(minutes=10)


def learn(
    *, user: User, space: Space, text: str, earlier: Sequence[Message], continued: bool, retried: bool
) -> UUID | None:
    """Hand a message to learning unless it has been already. Returns the statement to mark as `answered`.

    `continued` means that a reply or tool results follow it, `retried` that the client calls this a retry.
    """
    words = _digest([str(space.id), text])
    key = words + _digest(earlier)
    said = intake.NewStatement(text=text, said_at=timezone.now(), key=key, context=earlier)
    statement = intake.prepare(user=user, space=space, said=said)
    if statement is None:
        return None
    with locks.hold(user) as settings:
        # Clients trim the history as a loop of tool calls grows, so there the words alone must do.
        if before := _keyed(user, words if continued else key).order_by("created_at").last():
            may_be_new = not (earlier or continued or retried)
            if not (may_be_new and _is_said_again(before, erasures=settings.erasures)):
                return before.id
            statement.needs_review = _may_undo_forgetting(before, erasures=settings.erasures)
            _close(before, erasures=settings.erasures)
        saved = intake.save(statement)
        return saved.id if saved else None


def answered(*, user: User, statement_id: UUID) -> None:
    if statement := Statement.objects.filter(user=user, id=statement_id).first():
        _close(statement, erasures=user_settings.of(user).erasures)


def _is_said_again(before: Statement, *, erasures: int) -> bool:
    if _is_open(before):
        return timezone.now() - before.created_at > RETRY_WINDOW
    if _was_erasure_since(before, erasures=erasures) or before.status == Statement.Status.FAILED:
        return True
    stated = _fact_ids(before, "added", "updated", "confirmed")
    standing = queries.active(before.user, before.space).filter(id__in=stated, stated_at__lte=before.said_at)
    return standing.count() < len(stated) or any(one["action"] == "no_room" for one in before.outcome)


def _may_undo_forgetting(before: Statement, *, erasures: int) -> bool:
    if before.needs_review or before.status == Statement.Status.DROPPED:
        return True
    yielded = _fact_ids(before, "added", "updated", "confirmed", "no_room")
    kept = queries.facts_of(before.user, queries.ALL_SPACES).exclude(archived_as=Fact.Archived.RETIRED)
    return _was_erasure_since(before, erasures=erasures) or kept.filter(id__in=yielded).count() < len(yielded)


def _was_erasure_since(statement: Statement, *, erasures: int) -> bool:
    return not _is_open(statement) and statement.key.split(":")[1] != str(erasures)


def _fact_ids(statement: Statement, *actions: str) -> set[str]:
    return {one["fact_id"] for one in statement.outcome if one["action"] in actions}


def _close(statement: Statement, *, erasures: int) -> None:
    if _is_open(statement):
        closed = f"{statement.key}:{erasures}:{statement.id.hex[:8]}"
        Statement.objects.filter(id=statement.id, key=statement.key).update(key=closed)


def _is_open(statement: Statement) -> bool:
    return ":" not in statement.key


def _keyed(user: User, prefix: str) -> QuerySet[Statement]:
    return Statement.objects.filter(user=user, key__startswith=prefix)


def _digest(value: object) -> str:
    # Keyed, so that a guess at a deleted sentence cannot be checked against the database alone.
    return salted_hmac(__name__, json.dumps(value), algorithm="sha256").hexdigest()[:20]
