"""What chat hands to memory, and what it takes back."""

from collections.abc import Sequence

from django.utils import timezone
from django.utils.translation import gettext as _

from chat import past_chats
from chat.models import Message
from common.errors import Conflict
from memories.facts import retraction
from memories.learning import intake
from memories.models import Statement
from memories.past_chats import digests, indexing, turn_memory
from memories.recall import memory_block
from memories.text import pastes, secrets, sentences, words
from providers import base

CONTEXT_MESSAGES = max(intake.CONTEXT_TURNS, turn_memory.RECENT_MESSAGES)


def accepted(message: Message, *, earlier: Sequence[Message]) -> None:
    """Let recall begin while the message is still being saved."""
    if message.text and not message.private:
        turns = [base.Message(role=turn.role, content=turn.text) for turn in earlier]
        memory_block.expect(user=message.conversation.user, query=message.text, recent_turns=turns)


def sent(message: Message, *, earlier: Sequence[Message]) -> None:
    if not message.private:
        _submit(message, message.text, earlier=earlier)


def edited(message: Message, *, before: str) -> None:
    """Take back what was edited out, and hand over the sentences that learning has not seen.

    The others could revive a deleted fact.
    """
    conversation, was, now = message.conversation, _own_words(before), _own_words(message.text)
    waiting = Statement.objects.filter(message_id=message.id, status__in=Statement.OPEN)
    unlearned = {
        mark for text in waiting.values_list("text", flat=True) for mark in _sentences(_own_words(text))
    }
    seen = _sentences(was).keys() - unlearned
    _take_back(message, for_good=False)
    past_chats.turn_ended(message.id)
    retraction.retract(
        user=conversation.user, space=conversation.space, message_id=message.id, before=was, after=now
    )
    fresh = [sentence for mark, sentence in _sentences(now).items() if mark not in seen]
    if fresh and not message.private:
        _submit(message, "\n".join(fresh), earlier=_before(message))


def insist(message: Message) -> None:
    """The user wants what learning left out of a message remembered."""
    conversation = message.conversation
    if message.private or not message.from_user:
        raise Conflict(_("This cannot be done to that message."))
    said = intake.NewStatement(
        text=message.text,
        said_at=timezone.now(),
        conversation_id=conversation.id,
        message_id=message.id,
        context=_context(_before(message)),
    )
    intake.insist(user=conversation.user, space=conversation.space, said=said)


def deleted(message: Message) -> None:
    _take_back(message, for_good=True)


def replaced(reply: Message) -> None:
    user = reply.conversation.user
    indexing.withdraw(user=user, conversation_id=reply.conversation_id, message_id=reply.id, for_good=True)


def _take_back(message: Message, *, for_good: bool) -> None:
    user = message.conversation.user
    indexing.withdraw(
        user=user, conversation_id=message.conversation_id, message_id=message.id, for_good=for_good
    )
    intake.withdraw(user=user, message_id=message.id)
    digests.delete_conversation(user=user, conversation_id=message.conversation_id)


def _own_words(text: str) -> str:
    """Of a whole message, since a sentence alone no longer shows that it was pasted."""
    return pastes.own_words(secrets.redact(text))


def _sentences(own: str) -> dict[str, str]:
    """By fingerprint."""
    return {words.fingerprint(sentence): sentence for sentence in sentences.split(own)}


def _submit(message: Message, text: str, *, earlier: Sequence[Message]) -> None:
    conversation = message.conversation
    intake.submit(
        user=conversation.user,
        space=conversation.space,
        text=text,
        said_at=message.edited_at or message.created_at,
        conversation_id=conversation.id,
        message_id=message.id,
        context=_context(earlier),
    )


def _before(message: Message) -> list[Message]:
    earlier = message.conversation.messages.filter(position__lt=message.position).order_by("-position")
    return list(earlier[:CONTEXT_MESSAGES])[::-1]


def _context(earlier: Sequence[Message]) -> list[base.Message]:
    return [
        base.Message(role=turn.role, content=turn.text)
        for turn in earlier[-intake.CONTEXT_TURNS :]
        if turn.text and not turn.private
    ]
