"""What a user does in a conversation: send, edit, delete, retry and choose among replies."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from uuid import UUID, uuid4, uuid5

from django.db import transaction
from django.db.models.functions import Now
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts import rates
from accounts.models import User
from chat import conversations, handover, spaces
from chat.attachments import causes, limits, overflow, uploads
from chat.models import Attachment, Conversation, Message
from chat.prompt import assembly, summaries
from chat.replies import states, versions
from common.errors import Conflict, Invalid
from memories.learning import intake
from memories.store import user_settings


@dataclass(frozen=True)
class Turn:
    message: Message
    reply: Message | None


def keyed_id(user: User, key: UUID, subject: str) -> UUID:
    """The id of what a form creates. Submitting it twice names the same row, and never another user's."""
    return uuid5(key, f"{user.pk}:{subject}")


def send(
    *, conversation: Conversation, text: str, key: UUID | None = None, attachment_ids: Sequence[UUID] = ()
) -> Turn:
    """Save a message with its pending reply, and hand it to learning. The same `key` saves it once.

    A text that is too long for a message is attached to it.
    """
    user, text = conversation.user, assembly.tidy(text)
    subject = ":".join(map(str, (conversation.id, text, *attachment_ids)))
    message_id = keyed_id(user, key, subject) if key else uuid4()
    # Files can be sent only once. Any other repeat is found under the lock.
    if key and attachment_ids and (saved := _saved(conversation, message_id)):
        return saved
    attachments = uploads.sendable(user=user, ids=attachment_ids, model=conversation.model)
    try:
        _accept(conversation, text, attachments)
    except assembly.TooLong:
        if key and (saved := _saved(conversation, message_id)):
            return saved
        if not uploads.largest_bytes(user.plan):
            raise
        return _send_as_attachment(conversation, message_id, text, attachments)
    return _save(conversation, message_id, text, attachments)


def _accept(conversation: Conversation, text: str, attachments: Sequence[Attachment]) -> str:
    return assembly.accept(
        text, space=conversation.space, attachments=attachments, model_name=conversation.model
    )


def _send_as_attachment(
    conversation: Conversation, message_id: UUID, text: str, attachments: Sequence[Attachment]
) -> Turn:
    user, (words, pasted) = conversation.user, overflow.split(text)
    if len(attachments) >= limits.MAX_PER_MESSAGE:
        raise Invalid(uploads.too_many())
    try:
        _accept(conversation, words, [*attachments, Attachment()])
    except assembly.TooLong:
        words, pasted = "", text
    file = io.BytesIO(pasted.encode())
    paste = uploads.add(
        user=user, name=uploads.paste_name(), file=file, incognito=conversation.incognito, wait=True
    )
    try:
        if cause := causes.obstacle(paste):
            raise Invalid(cause, field="text")
        return _save(conversation, message_id, words, [*attachments, paste])
    finally:
        # After a refusal the text is still with its sender.
        uploads.delete(uploads.of(user).filter(id=paste.id, message=None))


def _saved(conversation: Conversation, message_id: UUID) -> Turn | None:
    message = conversation.messages.filter(id=message_id).first()
    return Turn(message, reply_to(message)) if message else None


def _save(conversation: Conversation, message_id: UUID, text: str, attachments: Sequence[Attachment]) -> Turn:
    user = conversation.user
    with transaction.atomic():
        if conversation._state.adding:
            spaces.hold(conversation.space)
            Conversation.objects.bulk_create([conversation], ignore_conflicts=True)
        conversations.lock(conversation)
        if saved := _saved(conversation, message_id):
            return saved

        earlier = list(conversation.messages.order_by("-position")[: handover.CONTEXT_MESSAGES])[::-1]
        if earlier and earlier[-1].is_open and not states.fail_if_stalled(earlier[-1]):
            raise Conflict(_("A reply is still being written. Wait for it or stop it, then send again."))
        rates.spend_message(user)

        message = Message(
            id=message_id,
            conversation=conversation,
            position=max(earlier[-1].position if earlier else 0, conversation.summary_through) + 1,
            role=Message.Role.USER,
            text=text,
            private=_off_the_record(conversation),
        )
        handover.accepted(message, earlier=earlier)
        _note_change(conversation, message, attachments, opens=not earlier)
        reply = _pending_reply(conversation, position=message.position + 1)
        Message.objects.bulk_create([message, reply])
        if attachments:
            uploads.attach(attachments, message)
        if not earlier:
            intake.flush(user=user)
        if text:
            handover.sent(message, earlier=earlier)
    return Turn(message, reply)


def edit(*, message: Message, text: str) -> Turn:
    """Reword a message. The latest one is answered again; an earlier one keeps all that followed it."""
    conversation, attachments = message.conversation, list(message.attachments.all())
    text = _accept(conversation, text, attachments)
    with transaction.atomic():
        message = _locked(message, role=Message.Role.USER)
        if text == message.text:
            return Turn(message, reply_to(message))
        answer_again = is_latest(message)
        # An earlier message gets no new reply, but is learned and summarised again.
        rates.spend_message(conversation.user)

        before = message.text
        message.text, message.edited_at = text, timezone.now()
        message.private |= _off_the_record(conversation)
        message.save(update_fields=("text", "edited_at", "private"))
        summaries.invalidate(conversation, position=message.position)
        _note_change(conversation, message, attachments, opens=_is_first(message))
        handover.edited(message, before=before)
        if answer_again:
            return Turn(message, _answer_again(message))
        if reply := reply_to(message):
            versions.discard(reply)
        return Turn(message, reply)


@transaction.atomic
def delete(*, message: Message) -> None:
    """Delete a message with its attachments and its reply. Facts already learned from it stay."""
    message = _locked(message, role=Message.Role.USER)
    conversation = message.conversation
    summaries.invalidate(conversation, position=message.position)
    handover.deleted(message)
    if reply := reply_to(message):
        reply.delete()
    was_first = _is_first(message)
    conversation.messages.filter(id=message.id).delete()
    if was_first and conversation.auto_title and not conversation.incognito:
        first = conversation.messages.filter(role=Message.Role.USER).order_by("position").first()
        conversation.title = _title(first, first.attachments.all()) if first else ""
        conversation.save(update_fields=("title",))


@transaction.atomic
def retry(*, reply: Message) -> Message:
    """Start another version of the latest reply. Nothing is learned a second time."""
    reply = _locked(reply, role=Message.Role.ASSISTANT)
    conversation = reply.conversation
    if reply.is_open and not states.fail_if_stalled(reply):
        return reply
    asked = conversation.messages.filter(role=Message.Role.USER).order_by("position").last()
    if asked is None or asked.position > reply.position:
        raise Conflict(_("Only the latest reply can be written again."))
    # A reply that was turned away has been paid for already.
    if reply.error != states.BUSY:
        rates.spend_message(conversation.user)
    summaries.invalidate(conversation, position=asked.position)
    return _answer_again(asked)


@transaction.atomic
def show_version(*, reply: Message, place: int) -> Message:
    """Go on from another version of a reply. They count from 0."""
    reply = _locked(reply, role=Message.Role.ASSISTANT)
    conversation = reply.conversation
    if place != reply.version or reply.earlier:
        if reply.position <= conversation.summary_through:
            # The summary is written again, as after an edit.
            rates.spend_message(conversation.user)
        summaries.invalidate(conversation, position=reply.position)
        versions.show(reply, place)
    return conversations.get_message(user=conversation.user, message_id=reply.id)


def reply_to(message: Message) -> Message | None:
    following = (
        message.conversation.messages.filter(position__gt=message.position).order_by("position").first()
    )
    return following if following and not following.from_user else None


def is_latest(message: Message) -> bool:
    """Whether the user has said nothing since."""
    later = message.conversation.messages.filter(position__gt=message.position)
    return not later.filter(role=Message.Role.USER).exists()


def _is_first(message: Message) -> bool:
    return not message.conversation.messages.filter(position__lt=message.position).exists()


def _locked(message: Message, *, role: Message.Role) -> Message:
    conversation = message.conversation
    conversations.lock(conversation)
    current = conversations.get_message(user=conversation.user, message_id=message.id)
    current.conversation = conversation
    if current.role != role:
        raise Conflict(_("This cannot be done to that message."))
    return current


def _off_the_record(conversation: Conversation) -> bool:
    return conversation.incognito or not user_settings.of(conversation.user).enabled


def _title(message: Message, attachments: Iterable[Attachment]) -> str:
    return conversations.title_from(message.text or ", ".join(one.name for one in attachments))


def _note_change(
    conversation: Conversation, message: Message, attachments: Sequence[Attachment], *, opens: bool
) -> None:
    if opens and conversation.auto_title and not conversation.incognito:
        conversation.title = _title(message, attachments)
    conversation.holds_private |= message.private
    conversation.updated_at, conversation.left_at = timezone.now(), None
    changed = ("title", "holds_private", "updated_at", "left_at")
    Conversation.objects.filter(id=conversation.id).update(
        **{name: getattr(conversation, name) for name in changed}
    )


def _pending_reply(conversation: Conversation, *, position: int) -> Message:
    return Message(
        conversation=conversation,
        position=position,
        role=Message.Role.ASSISTANT,
        status=Message.Status.PENDING,
        private=conversation.holds_private,
        heartbeat_at=Now(),
    )


def _answer_again(message: Message) -> Message:
    # A new row, so that a process still writing the old reply finds it gone and stops.
    reply = _pending_reply(message.conversation, position=message.position + 1)
    old = message.conversation.messages.filter(position__gt=message.position).order_by("-position")
    if last := next((one for one in old if one.text or one.earlier or one.versions), None):
        versions.hand_down(last, reply, asked=message)
    # Memory may have been switched off since the message was sent.
    reply.private |= _off_the_record(message.conversation)
    for replaced in old:
        handover.replaced(replaced)
    old.delete()
    reply.save(force_insert=True)
    return reply
