"""Handing text over to be learned. Call these in the transaction that saves the message."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from accounts import rates
from accounts.model_service import current_models
from accounts.models import User
from common.cleaning import clean
from common.errors import Conflict, NotFound
from memories.learning import batches, commands
from memories.models import MemorySettings, Space, Statement
from memories.store import locks, statement_rows
from memories.store.metadata import Metadata
from memories.text import words
from memories.text.pastes import own_words
from memories.text.secrets import redact

CONTEXT_TURNS = 3
# Of each earlier turn. The last has more, because the user may ask to save it.
_CONTEXT_CHARS, _LAST_TURN_CHARS = 400, 2000
# The filters take time in proportion to the text, and an earlier turn may be of any length.
_FILTERED_CHARS = 4000
_KEY_CHARS = 64

Turn = Mapping[str, object]


@dataclass(frozen=True, kw_only=True)
class NewStatement:
    """One message of the user. `context` is the turns before it, each with a role and a content."""

    text: str
    said_at: datetime
    conversation_id: UUID | None = None
    message_id: UUID | None = None
    key: str | None = None
    context: Sequence[Turn] = ()
    insisted: bool = False
    # For the facts that it yields.
    metadata: Metadata = field(default_factory=dict)


def submit(
    *,
    user: User,
    space: Space,
    text: str,
    said_at: datetime,
    conversation_id: UUID | None = None,
    message_id: UUID | None = None,
    key: str | None = None,
    context: Sequence[Turn] = (),
) -> Statement | None:
    """Learn a message that the user has just sent.

    Returns None when memory is off or none of the text is the user's own. A `key` that was handed over
    before gives its first statement, and nothing is learned twice.
    """
    said = NewStatement(
        text=text,
        said_at=said_at,
        conversation_id=conversation_id,
        message_id=message_id,
        key=key,
        context=context,
    )
    statement = _unsaved(user, space, said)
    if words.WORD.search(statement.text):
        return save(statement)
    if message_id and statement.left_out:
        # Only the note under the message is left to keep.
        statement.status, statement.text, statement.context = Statement.Status.DONE, "", []
        statement.save(force_insert=True)
    return None


def insist(*, user: User, space: Space, said: NewStatement) -> None:
    """Learn a message again, with what was left out of it. Secrets stay out."""
    _spend_retry(user)
    statement = prepare(user=user, space=space, said=replace(said, insisted=True))
    with locks.hold(user):
        earlier = Statement.objects.filter(user=user, message_id=said.message_id)
        # A second click finds nothing left out.
        if not earlier.exclude(left_out=[]).update(left_out=[]) or statement is None:
            return
        if save(statement) is None:
            raise Conflict(_("Memory is off. Switch it on to remember this."))


def save(statement: Statement) -> Statement | None:
    """The second half of `submit`, for a statement from `prepare`."""
    user = statement.user
    orders = commands.commands_in(statement.text)
    with locks.hold(user) as settings:
        _require_space(statement.space)
        if not settings.enabled:
            return None
        if first := _earlier(user, [statement]).get(statement.key):
            return first
        if "forget" in orders:
            Statement.objects.filter(user=user, status__in=Statement.OPEN).update(recallable=False)
        automatic = settings.mode == MemorySettings.Mode.AUTOMATIC
        statement.recallable = automatic and "forget" not in orders and not statement.needs_review
        statement.held = not automatic and not (orders or statement.insisted)
        statement.save(force_insert=True)
        if statement.held:
            batches.hold(statement, until_count=settings.review_every)
        else:
            batches.release(batches.held(user.pk))
            batches.queue([statement])
    return statement


def submit_many(
    *, user: User, space: Space, messages: Iterable[NewStatement], paced: bool = False
) -> list[Statement]:
    """Learn a history, oldest first and several messages to a call. The user's mode decides what it yields.

    Returns a statement for each message that has words of the user's own, or none when memory is off.
    `paced` is for messages that no rate limit has counted: see `jobs.learn`.
    """
    statements = prepare_many(user=user, space=space, messages=messages)
    return save_many(user=user, space=space, statements=statements, paced=paced)


def save_many(
    *, user: User, space: Space, statements: Sequence[Statement], paced: bool = False
) -> list[Statement]:
    """The second half of `submit_many`, for statements from `prepare_many`."""
    with locks.hold(user) as settings:
        _require_space(space)
        if not settings.enabled:
            return []
        by_key = _earlier(user, statements)
        stored = [by_key.setdefault(one.key, one) if one.key else one for one in statements]
        new = [one for one, kept in zip(statements, stored, strict=True) if one is kept]
        # What the user says meanwhile goes ahead of a long history.
        priority = batches.BULK if len(new) > batches.MOST_MESSAGES else batches.LIVE
        batches.queue(
            Statement.objects.bulk_create(new, batch_size=500), priority=batches.PACED if paced else priority
        )
    return stored


def prepare(*, user: User, space: Space, said: NewStatement) -> Statement | None:
    """Filter a message into an unsaved statement. That is slow, so call it before taking a lock."""
    statement = _unsaved(user, space, said)
    return statement if words.WORD.search(statement.text) else None


def prepare_many(*, user: User, space: Space, messages: Iterable[NewStatement]) -> list[Statement]:
    oldest_first = sorted(messages, key=lambda said: said.said_at)
    return [statement for said in oldest_first if (statement := prepare(user=user, space=space, said=said))]


def count_calls(texts: Iterable[str]) -> int:
    """At most the model calls that `submit_many` makes. With a small model, the judge reads each alone."""
    own = [text for text in map(_filtered, texts) if words.WORD.search(text)]
    return len(own) if current_models.learning_model().small else len(batches.sizes(own))


def withdraw(*, user: User, conversation_id: UUID | None = None, message_id: UUID | None = None) -> None:
    """A message or conversation was edited or deleted: what is not yet learned from it never will be."""
    given = {"conversation_id": conversation_id, "message_id": message_id}
    if source := {name: value for name, value in given.items() if value}:
        with locks.hold(user):
            withdrawn = Statement.objects.filter(user=user, **source)
            statement_rows.drop(withdrawn)
            withdrawn.update(left_out=[])
            # The messages after it carry it as context.
            Statement.objects.filter(
                user=user, status__in=Statement.OPEN, conversation_id__in=withdrawn.values("conversation_id")
            ).update(context=[])


def flush(*, user: User) -> None:
    """Learn now what "Ask me first" is holding back."""
    with locks.hold(user):
        batches.release(batches.held(user.pk))


def failed(user: User) -> QuerySet[Statement]:
    """Statements that learning has given up on. `current_models.describe_error` says why."""
    return Statement.objects.filter(user=user, status=Statement.Status.FAILED).order_by("said_at")


def retry(*, user: User, statement_id: UUID) -> None:
    """Try a failed statement again. One that is already on its way or done is left alone."""
    if failed(user).filter(id=statement_id).exists():
        _spend_retry(user)
    with locks.hold(user):
        if not Statement.objects.filter(user=user, id=statement_id).exists():
            raise NotFound(_("This message is no longer waiting to be learned."))
        again = list(failed(user).filter(id=statement_id))
        failed(user).filter(id=statement_id).update(status=Statement.Status.WAITING, attempts=0, error="")
        batches.queue(again)


def _spend_retry(user: User) -> None:
    """Each try may cost model calls, so an hour allows as many as the plan does messages, counted apart."""
    rates.spend(key=rates.payer_key(user, "retries"), limit=user.plan.messages_per_hour, seconds=rates.HOUR)


def _unsaved(user: User, space: Space, said: NewStatement) -> Statement:
    whole, key = clean(said.text), clean(said.key or "")
    redacted = redact(whole)
    text = redacted.strip() if said.insisted else own_words(redacted)
    cuts = {
        Statement.LeftOut.SECRET: redacted != whole,
        Statement.LeftOut.PASTED: text.split() != redacted.split(),
    }
    turns = [turn for turn in said.context if turn["role"] in ("user", "assistant")][-CONTEXT_TURNS:]
    return Statement(
        user=user,
        space=space,
        text=text,
        context=[
            _turn(
                str(turn["role"]),
                str(turn["content"]),
                _LAST_TURN_CHARS if turn is turns[-1] else _CONTEXT_CHARS,
            )
            for turn in turns
        ],
        said_at=said.said_at,
        conversation_id=said.conversation_id,
        message_id=said.message_id,
        key=key if len(key) <= _KEY_CHARS else hashlib.sha256(key.encode()).hexdigest(),
        insisted=said.insisted,
        metadata=said.metadata,
        left_out=[reason for reason, is_cut in cuts.items() if is_cut],
    )


def _filtered(text: str) -> str:
    return own_words(redact(clean(text)))


def _require_space(space: Space) -> None:
    """Under the lock, which whoever deletes a space holds too."""
    if not Space.objects.filter(id=space.id).exists():
        raise NotFound(_("This space does not exist, or has been deleted."), field="space")


def _turn(role: str, content: str, room: int) -> dict[str, str]:
    if len(content) <= _FILTERED_CHARS:
        text = _filtered(content) if role == "user" else redact(clean(content))
    elif role == "user":
        # No part of a message shows by itself whether it was pasted.
        text = ""
    else:
        # The cut may have parted a secret from the word that gives it away, so what follows it goes too.
        text = redact(clean(content[-_FILTERED_CHARS:]))[_CONTEXT_CHARS:]
    # The end of a turn is what the next one answers.
    return {"role": role, "content": text[-room:]}


def _earlier(user: User, statements: Sequence[Statement]) -> dict[str, Statement]:
    keys = [statement.key for statement in statements if statement.key]
    return {statement.key: statement for statement in Statement.objects.filter(user=user, key__in=keys)}
