"""Learning from imported conversations, which happens only when the user asks."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from uuid import UUID

from django.conf import settings

from accounts.models import User
from chat.models import Conversation, Message
from memories.facts import erasures
from memories.learning import intake
from memories.learning.intake import NewStatement
from memories.models import Space, Statement
from transfer.models import Import


def offer(batch: Import, conversation_ids: Sequence[UUID]) -> None:
    """Count the calls for a group of conversations. They are handed over in the same groups, so it holds."""
    if batch.format not in Import.HISTORIES:
        return
    unlearned = _unlearned(batch.user, conversation_ids)
    if calls := sum(intake.count_calls(said.text for said in history) for history in unlearned.values()):
        batch.learning_calls += calls
        batch.learnable.append([str(id) for id in conversation_ids])


def submit_next(batch: Import) -> None:
    """Hand the next group over to learning, or finish. The caller holds the lock, and saves `batch`."""
    batch.total = batch.done + len(batch.learnable)
    if not batch.learnable:
        batch.status = Import.Status.DONE
        return
    for space, history in _unlearned(batch.user, list(map(UUID, batch.learnable.pop(0)))).items():
        said = intake.prepare_many(user=batch.user, space=space, messages=history)
        kept = erasures.sift_statements(batch.user, said)
        intake.save_many(user=batch.user, space=space, statements=kept, paced=True)
    batch.done += 1


def _unlearned(user: User, conversation_ids: Sequence[UUID]) -> dict[Space, list[NewStatement]]:
    """The user's messages that learning has never been given, by space and oldest first."""
    conversations = Conversation.objects.filter(user=user).select_related("space").in_bulk(conversation_ids)
    statements = Statement.objects.filter(user=user, conversation_id__in=conversations)
    given = set(statements.values_list("message_id", flat=True))
    messages = Message.objects.filter(conversation__in=conversations, private=False)
    found = defaultdict(list)
    for id, thread in groupby(messages.order_by("conversation", "position"), lambda one: one.conversation_id):
        turns: list[dict[str, str]] = []
        for message in thread:
            # A longer message could not have been sent here: it is a pasted document.
            if (
                message.from_user
                and message.id not in given
                and len(message.text) <= settings.MAX_MESSAGE_CHARS
            ):
                found[conversations[id].space].append(_said(message, turns[-intake.CONTEXT_TURNS :]))
            turns.append({"role": message.role, "content": message.text[-settings.MAX_MESSAGE_CHARS :]})
    return {space: sorted(history, key=lambda said: said.said_at) for space, history in found.items()}


def _said(message: Message, context: list[dict[str, str]]) -> NewStatement:
    return NewStatement(
        text=message.text,
        said_at=message.created_at,
        conversation_id=message.conversation_id,
        message_id=message.id,
        key=f"import:{message.id}",
        context=context,
    )
