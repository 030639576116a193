"""Saving the replies that this process is writing, all in one statement however many they are."""

import asyncio
import contextvars
from uuid import UUID
from weakref import WeakKeyDictionary

from chat.replies import states
from common import async_db

# Beats that come within this time of the last statement wait for the next.
_GATHERING_SECONDS = 0.1


class _Batch:
    def __init__(self) -> None:
        self.written: dict[UUID, states.Written] = {}
        self.saved = asyncio.Event()
        self.ended: set[UUID] = set()


_gathering: WeakKeyDictionary[asyncio.AbstractEventLoop, _Batch] = WeakKeyDictionary()
_savers: set["asyncio.Task[None]"] = set()


async def beat(reply_id: UUID, *, written: states.Written) -> bool:
    """Like `states.beat`. In an outage the reply goes on: its text is safe in memory until that ends."""
    loop = asyncio.get_running_loop()
    if loop not in _gathering:
        _gathering[loop] = _Batch()
        _savers.add(saver := loop.create_task(_keep_saving(loop), context=contextvars.Context()))
        saver.add_done_callback(_savers.discard)
    batch = _gathering[loop]
    batch.written[reply_id] = written
    await batch.saved.wait()
    return reply_id not in batch.ended


async def _keep_saving(loop: asyncio.AbstractEventLoop) -> None:
    try:
        while (batch := _gathering[loop]).written:
            _gathering[loop] = _Batch()
            await _save(batch)
            await asyncio.sleep(_GATHERING_SECONDS)
    finally:
        _gathering.pop(loop).saved.set()


async def _save(batch: _Batch) -> None:
    try:
        going_on = await async_db.run(lambda: states.beat_all(batch.written), urgent=True)
        batch.ended = batch.written.keys() - going_on
    except async_db.OUTAGE:
        pass
    finally:
        batch.saved.set()
