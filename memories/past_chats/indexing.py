"""Turning finished messages into passages, and taking them back. Keywords find a passage at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Q

from accounts.models import User
from memories.facts.sieve import Sieve
from memories.models import Digest, Erasure, Passage, Space
from memories.past_chats import embedding, passages
from memories.past_chats.embedding import embed_waiting as embed_waiting
from memories.store import locks, passage_rows
from memories.text import pieces
from memories.text.secrets import redact


@dataclass(frozen=True, kw_only=True)
class Finished:
    """A message that chat hands over. Never one from incognito, or said while memory was off."""

    conversation_id: UUID
    message_id: UUID
    position: int
    role: str
    # Empty for a message that must never be recalled.
    text: str
    said_at: datetime
    # Replies only: the message that it answers, and the ids of whatever memory put in its prompt.
    answers: UUID | None = None
    fact_ids: Sequence[str] = ()
    # When its conversation was started or imported, and whether that one's switch is off.
    arrived_at: datetime | None = None
    hidden: bool = False


def add(*, user: User, space: Space, messages: Sequence[Finished]) -> None:
    """Keep the passages of messages, if the user has past chats. Handing one over twice changes nothing."""
    cut = [(message, _cut(user, space, message)) for message in messages]
    with locks.hold(user):
        if not messages or not passages.are_kept(user):
            return
        stored = Passage.objects.filter(message_id__in=[message.message_id for message in messages])
        known = set(stored.values_list("message_id", flat=True))
        sieve = _sieve(user)
        rows = [
            _blank(user, space, message, row.index)
            if sieve.catches(row, arrived_at=message.arrived_at)
            else row
            for message, own in cut
            if message.message_id not in known
            for row in own
        ]
        sieve.save()
        Passage.objects.bulk_create(rows, batch_size=500)
        embedding.request(user.pk)


def overhear(*, user: User, space: Space, messages: Sequence[Finished]) -> None:
    """Keep nothing of these messages, but note if they show something forgotten, which replies may repeat."""
    rows = [(row, message.arrived_at) for message in messages for row in _cut(user, space, message)]
    with locks.hold(user):
        sieve = _sieve(user)
        for row, arrived_at in rows:
            sieve.catches(row, arrived_at=arrived_at)
        sieve.save()


def withhold(*, user: User, space: Space, messages: Sequence[Finished]) -> None:
    """Mark messages as never to be recalled, whatever the plan and the switches."""
    Passage.objects.bulk_create(
        (_blank(user, space, message) for message in messages), ignore_conflicts=True, batch_size=500
    )


def keep_out(*, user: User, space: Space, messages: Sequence[Finished]) -> None:
    """Like `withhold`, for messages that may have passages already, and be in a digest."""
    with locks.hold(user):
        passage_rows.erase(Passage.objects.filter(message_id__in=[one.message_id for one in messages]))
        withhold(user=user, space=space, messages=messages)
        conversation_ids = {one.conversation_id for one in messages}
        Digest.objects.filter(user=user, conversation_id__in=conversation_ids, edited=False).delete()


def withheld(*, user: User, space: Space, messages: Sequence[Finished]) -> set[UUID]:
    """The messages of which some part is kept out of recall, or would be if they were handed over."""
    stored = Passage.objects.filter(message_id__in=[message.message_id for message in messages])
    states = set(stored.values_list("message_id", "state"))
    found = {message_id for message_id, state in states if state != Passage.State.KEPT}
    if Erasure.objects.filter(user=user).exists():
        sieve, known = _sieve(user), {message_id for message_id, _state in states}
        found.update(
            message.message_id
            for message in messages
            if message.message_id not in known
            for row in _cut(user, space, message)
            if sieve.catches(row, arrived_at=message.arrived_at)
        )
    return found


def withdraw(*, user: User, conversation_id: UUID, message_id: UUID, for_good: bool) -> None:
    """A message is being deleted, edited or replaced: its passages go, with those of its answer.

    An edited message can be handed over again, unless some of it had been forgotten or excluded.
    """
    with locks.hold(user):
        here = Q(user=user, conversation_id=conversation_id)
        turn = Passage.objects.filter(here, Q(message_id=message_id) | Q(turn_id=message_id))
        own = turn.filter(message_id=message_id)
        if not for_good and own.exclude(state=Passage.State.KEPT).exists():
            passage_rows.erase(own)
            turn = turn.exclude(message_id=message_id)
        turn.delete()
        Digest.objects.filter(here, edited=False).delete()


def set_hidden(*, user: User, conversation_id: UUID, hidden: bool) -> None:
    """Follow a conversation's switch. Its digest goes, and its passages wait to be shown again."""
    with locks.hold(user):
        here = Q(user=user, conversation_id=conversation_id)
        changed = Passage.objects.filter(here, hidden=not hidden).update(hidden=hidden)
        if hidden:
            Digest.objects.filter(here).delete()
        elif changed:
            embedding.request(user.pk)


def move(*, user: User, conversation_id: UUID, origin: Space, destination: Space) -> None:
    """A conversation changes space. If the old one was cleared, that still holds for this conversation."""
    with locks.hold(user):
        for table in (Passage, Digest):
            table.objects.filter(user=user, conversation_id=conversation_id).update(space=destination)
        covering = Q(conversation_ids=[]) | Q(conversation_ids__has_key=str(conversation_id))
        cleared = Erasure.objects.filter(covering, user=user, space=origin, everything=True)
        if latest := cleared.order_by("until").last():
            Erasure.objects.get_or_create(
                user=user,
                space=destination,
                everything=True,
                until=latest.until,
                conversation_ids=[str(conversation_id)],
            )


def _sieve(user: User) -> Sieve:
    return Sieve(user.pk, Erasure.objects.filter(user=user))


def _cut(user: User, space: Space, message: Finished) -> list[Passage]:
    rows = []
    for index, text in enumerate(pieces.cut(redact(message.text))):
        row = _blank(user, space, message, index)
        row.state, row.text, row.stems = Passage.State.KEPT, text, passage_rows.lexemes(text)
        row.fact_ids = list(message.fact_ids)
        rows.append(row)
    return rows or [_blank(user, space, message)]


def _blank(user: User, space: Space, message: Finished, index: int = 0) -> Passage:
    return Passage(
        user=user,
        space=space,
        conversation_id=message.conversation_id,
        message_id=message.message_id,
        turn_id=message.answers or message.message_id,
        position=message.position,
        index=index,
        role=message.role,
        said_at=message.said_at,
        state=Passage.State.ERASED,
        hidden=message.hidden,
    )
