"""Writing a reply: claim it, build its prompt, stream the model's words, and save them as they come."""

import asyncio
import itertools
import logging
import traceback
from collections.abc import Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from functools import partial
from uuid import UUID

from django.db import transaction

from accounts import usage
from chat import model_choice
from chat.models import Message
from chat.prompt import assembly, summaries
from chat.replies import heartbeats, states
from common import async_db, foreground
from common.cleaning import clean
from memories.recall.memory_block import mark_used
from providers.base import ModelError, Reasoning, Usage
from providers.chat import ChatModel
from providers.thinking import Gathered
from providers.tokens import count_tokens

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 1.0
SAVE_ATTEMPTS = 15
# A silent reply repeats its text only this often, in case an outage or a lock kept a beat from saving it.
_REPEAT_EVERY = 10
OUTAGE = async_db.OUTAGE
Publish = Callable[[str | Reasoning], None]


@dataclass
class Work:
    """A claimed reply, and what has been written of it."""

    reply: Message
    model: ChatModel
    prompt: assembly.Prompt | None = None
    said: Gathered = field(default_factory=Gathered)
    usage: Usage | None = None

    def written(self) -> states.Written:
        written = states.Written(text=clean(self.said.answer), reasoning=clean(self.said.reasoning))
        if prompt := self.prompt:
            written["fact_ids"] = [str(fact_id) for fact_id in prompt.fact_ids]
            written["just_said"] = prompt.just_said
            written["excerpts"] = prompt.excerpts
            written["recalled_at"] = prompt.recalled_at.isoformat() if prompt.recalled_at else None
        return written


def claim(reply_id: UUID) -> Work | None:
    """The work to do, or None if the reply is another's to write, or has ended."""
    if not states.claim(reply_id):
        return None
    reply = (
        Message.objects.select_related("conversation__user", "conversation__space")
        .filter(id=reply_id)
        .first()
    )
    if reply is None:
        return None
    reply.conversation.space.user = reply.conversation.user
    return Work(reply, model_choice.of(reply.conversation))


async def write(work: Work, *, publish: Publish, nudge: asyncio.Event) -> None:
    """Write a reply to its end, whatever that is. Setting `nudge` brings the next heartbeat forward."""
    writer = asyncio.create_task(_stream(work, publish))
    writer.add_done_callback(lambda _: nudge.set())
    try:
        saved = None
        for number in itertools.count():
            with suppress(TimeoutError):
                async with asyncio.timeout(HEARTBEAT_SECONDS):
                    await nudge.wait()
            nudge.clear()
            if writer.done():
                break
            progress = (work.prompt is None, work.said.reasoning, work.said.answer)
            is_due = progress != saved or number % _REPEAT_EVERY == 0
            written, saved = work.written() if is_due else states.Written(), progress
            if not await heartbeats.beat(work.reply.id, written=written):
                break
    finally:
        # Also reached when the server shuts down. Cancelling hangs up on the model.
        writer.cancel()
        await asyncio.wait([writer])
        await _save(work, error=_error_of(writer))


async def _stream(work: Work, publish: Publish) -> None:
    await work.model.until_ready()
    # Built only now, since memory may have changed during a long download.
    build = partial(assembly.build, reply=work.reply, model=work.model)
    with foreground.urgent():
        work.prompt = await async_db.run(build, slow=True)
    async with aclosing(work.model.stream(work.prompt.messages)) as stream:
        async for piece in stream:
            if isinstance(piece, Usage):
                work.usage = piece
            else:
                work.said.extend([piece])
                publish(piece)


def _error_of(writer: "asyncio.Task[None]") -> str:
    if writer.cancelled():
        return states.INTERRUPTED
    error = writer.exception()
    if error is None:
        return ""
    if isinstance(error, ModelError):
        logger.warning("A reply failed: %s", error)
        return error.code
    # The place without the message, which may quote what the user wrote.
    logger.error(
        "A reply failed: %s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
    )
    return states.INTERRUPTED


async def _save(work: Work, *, error: str) -> None:
    for _attempt in range(SAVE_ATTEMPTS):
        try:
            return await async_db.run(lambda: _conclude(work, error=error))
        except OUTAGE:
            await asyncio.sleep(HEARTBEAT_SECONDS)
    logger.error("Reply %s could not be saved: the database is unreachable.", work.reply.id)


@transaction.atomic
def _conclude(work: Work, *, error: str) -> None:
    text, conversation = work.said.reasoning + work.said.answer, work.reply.conversation
    exists = states.finish(work.reply.id, written=work.written(), error=error)
    if work.prompt is None or not text:
        return
    # A stopped or cut reply has cost tokens too, though the model never said how many.
    spent = work.usage or Usage(work.prompt.tokens, count_tokens(text, small=work.model.small))
    usage.record(user=conversation.user, purpose="chat", model=work.model.name, usage=spent)
    mark_used(user=conversation.user, fact_ids=work.prompt.fact_ids)
    if exists and work.prompt.wants_summary:
        summaries.request(conversation)
