"""What waits to be learned from a conversation that moves to another space."""

from uuid import UUID, uuid4

from accounts.models import User
from memories.learning import batches, commands
from memories.models import Space, Statement
from memories.store import locks


def move_waiting(*, user: User, conversation_id: UUID, space: Space, paced: bool) -> None:
    """It is learned in the new space. An order to forget stays with the facts that it is about."""
    with locks.hold(user):
        waiting = Statement.objects.filter(
            user=user, conversation_id=conversation_id, status__in=Statement.OPEN
        )
        queued = []
        for statement in waiting.order_by("said_at", "created_at"):
            if "forget" in commands.commands_in(statement.text):
                continue
            # A new id takes it out of its job, which may be running, and learns one space's statements.
            row, statement.id, statement.space = waiting.filter(id=statement.id), uuid4(), space
            # The replies in its context may repeat what the old space remembers.
            context = [turn for turn in statement.context if turn["role"] == "user"]
            row.update(id=statement.id, space=space, context=context)
            if statement.status == Statement.Status.WAITING and not statement.held:
                queued.append(statement)
        batches.queue(queued, priority=batches.PACED if paced else batches.LIVE)
