"""Handing finished messages to memory as past chats: new ones by themselves, and older ones when asked."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils.translation import gettext as _
from procrastinate.contrib.django import app

from accounts.models import User
from chat import conversations
from chat.models import Conversation, Message
from common.errors import Conflict, NotFound
from common.queueing import defer_once
from common.reused_sql import fixed
from memories.models import Erasure, Passage
from memories.models.passages import IN_USE
from memories.past_chats import digests, embedding, indexing, passages
from memories.store import user_settings

KEEP_TURN, INCLUDE = "chat.keep_turn", "chat.include_past"
# One step holds a conversation's lock, so it must be short.
_STEP_MESSAGES = 100
_SECONDS = 10
_PRIORITY = -2
_HAS_NO_PASSAGE = fixed(~Exists(Passage.objects.filter(message_id=OuterRef("id"))))
_ASKED = Message.objects.filter(
    conversation=OuterRef("conversation"), position__lte=OuterRef("position"), role=Message.Role.USER
).order_by("-position")
_ASKED_ID, _ASKED_EDITED_AT = (fixed(Subquery(_ASKED.values(name)[:1])) for name in ("id", "edited_at"))


@dataclass(frozen=True)
class Coverage:
    """How much of a user's history can be recalled."""

    # Messages that the user could ask to include, and those that are on their way in.
    left_out: int
    queued: int
    # Passages in use, and those of them that only keywords find so far.
    passages: int
    waiting: int

    @property
    def is_busy(self) -> bool:
        return bool(self.queued or self.waiting)

    @property
    def percent(self) -> int:
        return 100 * (self.passages - self.waiting) // max(1, self.passages + self.queued)


def turn_ended(message_id: UUID) -> None:
    """Queue the exchange that a message belongs to. A job does the work, so that no reply waits for it."""
    user = User.objects.filter(conversations__messages=message_id, conversations__incognito=False).first()
    if user and passages.are_kept(user):
        app.configure_task(KEEP_TURN).defer(user_id=user.pk, message_id=str(message_id))


@transaction.atomic
def keep_turn(message_id: UUID) -> None:
    conversation = _locked(Conversation.objects.filter(messages=message_id))
    found = Message.objects.filter(id=message_id).first()
    if conversation is None or found is None:
        return
    # A reply that is written here always stands right after the message that it answers.
    first = found.position if found.from_user else found.position - 1
    turn = Q(position=first) | Q(position=first + 1, role=Message.Role.ASSISTANT)
    user = conversation.user
    left_out = _left_out(user).filter(conversation=conversation)
    unseen = list(left_out.filter(position__lt=first).order_by("-position")[:_STEP_MESSAGES])
    if unseen and Erasure.objects.filter(user=user, everything=False).exists():
        earlier = [as_finished(conversation, message) for message in reversed(unseen)]
        indexing.overhear(user=user, space=conversation.space, messages=earlier)
    _hand_over(conversation, left_out.filter(turn))
    if conversation.recallable:
        digests.request(user=user, conversation_id=conversation.id)


@transaction.atomic
def set_recallable(*, conversation: Conversation, recallable: bool) -> None:
    """The conversation's own switch."""
    conversations.lock(conversation)
    if conversation.incognito:
        raise Conflict(_("An incognito chat is never recalled."))
    conversation.recallable = recallable
    conversation.save(update_fields=("recallable",))
    indexing.set_hidden(user=conversation.user, conversation_id=conversation.id, hidden=not recallable)
    if recallable:
        digests.request(user=conversation.user, conversation_id=conversation.id)


def require_on(user: User) -> None:
    if not User.objects.filter(pk=user.pk, plan__past_chats=True).exists():
        raise Conflict(_("Your plan does not include past chats."))
    if not user_settings.of(user).keeps_past_chats:
        raise Conflict(_("Switch on memory and past chats first."))


@transaction.atomic
def include(*, user: User, conversation_ids: Sequence[UUID | str] | None = None) -> None:
    """Start including the messages that were left out: those of some conversations, or else all."""
    require_on(user)
    wanted = conversations.listed(user).filter(id__in=_left_out(user).values("conversation"))
    _set_wanted(wanted if conversation_ids is None else wanted.filter(id__in=conversation_ids), True)
    _request(user.pk)


@transaction.atomic
def stop_including(user: User) -> None:
    _set_wanted(Conversation.objects.filter(user=user, to_include=True), False)


@transaction.atomic
def include_next(user_id: int) -> bool:
    """Hand over the next few messages that were asked for, the latest chat first. False when none is left."""
    conversation = _locked(Conversation.objects.filter(user=user_id, to_include=True).order_by("-updated_at"))
    if conversation is None:
        return Conversation.objects.filter(user=user_id, to_include=True).exists()
    rest = _left_out(conversation.user).filter(conversation=conversation)
    if not passages.is_on(conversation.user) or _hand_over(conversation, rest) < _STEP_MESSAGES:
        Conversation.objects.filter(id=conversation.id).update(to_include=False)
    return True


def include_some(user_id: int) -> None:
    """Work for a few seconds, then make way for other jobs."""
    deadline = time.monotonic() + _SECONDS
    while include_next(user_id):
        if time.monotonic() >= deadline:
            _request(user_id)
            return


def resume_all() -> None:
    """Queue the inclusions that have no job any more."""
    for user_id in set(Conversation.objects.filter(to_include=True).values_list("user", flat=True)):
        _request(user_id)


def coverage(user: User, conversation_ids: Sequence[UUID | str] | None = None) -> Coverage:
    messages, kept = _left_out(user), Passage.objects.filter(IN_USE, user=user)
    waiting = embedding.waiting(user)
    if conversation_ids is not None:
        chosen = Q(conversation_id__in=conversation_ids)
        messages, kept, waiting = messages.filter(chosen), kept.filter(chosen), waiting.filter(chosen)
    messages = messages.filter(conversation__recallable=True)
    queued = messages.filter(conversation__to_include=True).count()
    return Coverage(messages.count() - queued, queued, kept.count(), waiting.count())


def withheld(conversation: Conversation) -> set[UUID]:
    """The messages that were forgotten or excluded, in whole or in part."""
    messages = _with_turns(conversation.messages.exclude(status__in=Message.OPEN).filter(private=False))
    finished = [as_finished(conversation, message) for message in messages]
    return indexing.withheld(user=conversation.user, space=conversation.space, messages=finished)


def settle_forgotten(conversation: Conversation) -> None:
    """What was forgotten in its space stays out, though the conversation leaves before it is handed over."""
    user, space = conversation.user, conversation.space
    if Erasure.objects.filter(user=user, space=space, everything=False).exists():
        unseen = _with_turns(_left_out(user).filter(conversation=conversation))
        finished = [as_finished(conversation, message) for message in unseen]
        indexing.overhear(user=user, space=space, messages=finished)
        caught = indexing.withheld(user=user, space=space, messages=finished)
        indexing.withhold(
            user=user, space=space, messages=[one for one in finished if one.message_id in caught]
        )


def as_finished(conversation: Conversation, message: Message) -> indexing.Finished:
    return indexing.Finished(
        conversation_id=conversation.id,
        message_id=message.id,
        position=message.position,
        role=message.role,
        text=message.text if _stands(message) else "",
        said_at=message.created_at,
        answers=getattr(message, "asked_id", None),
        fact_ids=[
            *message.fact_ids,
            *message.excerpts,
            *(span["statement_id"] for span in message.just_said),
        ],
        arrived_at=conversation.imported_at or conversation.created_at,
        hidden=not conversation.recallable,
    )


def _stands(message: Message) -> bool:
    """False for a reply that broke off, a withheld version, and a reply to words since edited out."""
    if message.from_user:
        return True
    if message.status == Message.Status.FAILED and not message.earlier:
        return False
    if message.version < len(message.versions) and message.versions[message.version]["withheld"]:
        return False
    edited_at = getattr(message, "asked_edited_at", None)
    return edited_at is None or edited_at <= (message.recalled_at or message.created_at)


def _left_out(user: User) -> QuerySet[Message]:
    """The finished messages that memory may have, and has not been handed."""
    found = conversations.messages_of(user).filter(
        _HAS_NO_PASSAGE, private=False, conversation__incognito=False
    )
    for cleared in Erasure.objects.filter(user=user, everything=True, conversation_ids=[]):
        there = Q(conversation__space=cleared.space_id) if cleared.space_id else Q()
        found = found.alias(arrived_at=Coalesce("conversation__imported_at", "conversation__created_at"))
        found = found.exclude(there, arrived_at__lte=cleared.until, created_at__lte=cleared.until)
    return found.exclude(status__in=Message.OPEN)


def _with_turns(messages: QuerySet[Message]) -> QuerySet[Message]:
    """In order, each with the id and time of edit of the user's message that opens its exchange."""
    return messages.order_by("position").annotate(asked_id=_ASKED_ID, asked_edited_at=_ASKED_EDITED_AT)


def _hand_over(conversation: Conversation, messages: QuerySet[Message]) -> int:
    finished = [as_finished(conversation, message) for message in _with_turns(messages)[:_STEP_MESSAGES]]
    indexing.add(user=conversation.user, space=conversation.space, messages=finished)
    return len(finished)


def _locked(among: QuerySet[Conversation]) -> Conversation | None:
    conversation = among.select_related("user", "space").first()
    try:
        if conversation:
            conversations.lock(conversation)
    except NotFound:
        return None
    return conversation


def _set_wanted(among: QuerySet[Conversation], wanted: bool) -> None:
    # Locked in the order in which deleting a space locks them.
    ids = list(among.order_by("id").select_for_update(no_key=True).values_list("id", flat=True))
    Conversation.objects.filter(id__in=ids).update(to_include=wanted)


def _request(user_id: int) -> None:
    arguments = {"user_id": user_id}
    defer_once(INCLUDE, key=str(user_id), arguments=arguments, lock=INCLUDE, priority=_PRIORITY)
