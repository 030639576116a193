"""Following a reply as it is written, here or in another process.

Each process runs at most one task for a reply. The task writes it if it wins the claim, and otherwise
mirrors its row. Readers only watch the task, so a reply goes on when its reader leaves.
"""

import asyncio
import contextvars
from collections.abc import AsyncGenerator
from contextlib import suppress
from functools import partial
from itertools import groupby
from uuid import UUID

from django.conf import settings

from chat.replies import generation, states
from common import async_db
from common.cleaning import clean
from providers.base import Reasoning

MIRROR_SECONDS = 0.3
QUIET_SECONDS = 15.0


class _Run:
    def __init__(self, reply_id: UUID) -> None:
        self.reply_id = reply_id
        self.pieces: list[str | Reasoning] = []
        self.changed = asyncio.Event()
        self.nudge = asyncio.Event()
        # An empty context, so that the task keeps nothing of the request that started it.
        self.task = asyncio.create_task(self._work(), context=contextvars.Context())
        self.task.add_done_callback(self._end)

    async def _work(self) -> None:
        # In an outage the stream just ends. Its reader finds the reply still open, and follows it again.
        with suppress(*generation.OUTAGE):
            if len(_writing) >= settings.MAX_STREAMS:
                await async_db.run(lambda: states.turn_away(self.reply_id))
            elif await self._write():
                return
            await self._mirror()

    async def _write(self) -> bool:
        """False if the reply is another's to write, or has ended."""
        _writing.add(self)
        try:
            if work := await async_db.run(lambda: generation.claim(self.reply_id)):
                await generation.write(work, publish=self._publish, nudge=self.nudge)
            return work is not None
        finally:
            _writing.discard(self)

    async def _mirror(self) -> None:
        offset = reasoned = 0
        while True:
            read = partial(states.progress, self.reply_id, offset=offset, reasoning_offset=reasoned)
            progress = await async_db.run(read)
            if progress.reasoning:
                self._publish(Reasoning(progress.reasoning, restarts_answer=offset > 0))
                offset, reasoned = 0, reasoned + len(progress.reasoning)
            if progress.text:
                offset += len(progress.text)
                self._publish(progress.text)
            if progress.ended:
                return
            await asyncio.sleep(MIRROR_SECONDS)

    def _publish(self, piece: str | Reasoning) -> None:
        self.pieces.append(piece)
        self._wake_readers()

    def _end(self, task: "asyncio.Task[None]") -> None:
        _runs.pop((task.get_loop(), self.reply_id), None)
        self._wake_readers()

    def _wake_readers(self) -> None:
        self.changed.set()
        self.changed = asyncio.Event()


_runs: dict[tuple[asyncio.AbstractEventLoop, UUID], _Run] = {}
_writing: set[_Run] = set()


async def follow(reply_id: UUID) -> AsyncGenerator[str | Reasoning, None]:
    """Yield a reply from its start, starting it if it is pending. Its row then says how it ended.

    An empty piece comes after each long silence, so that a connection can be kept alive.
    """
    run, read = _run_of(reply_id), 0
    while read < len(run.pieces) or not run.task.done():
        if read < len(run.pieces):
            fresh, read = run.pieces[read:], len(run.pieces)
            for piece in _joined(fresh):
                yield piece
            continue
        try:
            async with asyncio.timeout(QUIET_SECONDS):
                await run.changed.wait()
        except TimeoutError:
            yield ""


def begin(reply_id: UUID, *, loop: asyncio.AbstractEventLoop) -> None:
    """Start a reply before its reader comes. Safe from any thread."""
    loop.call_soon_threadsafe(_run_of, reply_id)


def _run_of(reply_id: UUID) -> _Run:
    key = (asyncio.get_running_loop(), reply_id)
    if key not in _runs:
        _runs[key] = _Run(reply_id)
    return _runs[key]


def _joined(pieces: list[str | Reasoning]) -> list[str | Reasoning]:
    """One piece for each run of the same kind, without text that a later piece takes back."""
    joined: list[str | Reasoning] = []
    for is_answer, group in groupby(pieces, lambda piece: isinstance(piece, str)):
        run = list(group)
        text = clean("".join(one if isinstance(one, str) else one.text for one in run))
        if restarts := any(isinstance(one, Reasoning) and one.restarts_answer for one in run):
            joined = [one for one in joined if isinstance(one, Reasoning)]
        joined.append(text if is_answer else Reasoning(text, restarts))
    return joined


def running() -> int:
    """How many replies this process is writing or mirroring."""
    return len(_runs)


def nudge(reply_id: UUID) -> None:
    """Have a writer in this process look at its row now, not at the next heartbeat. Safe from any thread."""
    for (loop, running), run in _runs.copy().items():
        if running == reply_id:
            loop.call_soon_threadsafe(run.nudge.set)
