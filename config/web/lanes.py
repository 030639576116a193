"""Taking a burst of messages a few at a time, so that other pages are answered meanwhile.

Python runs one thread at once. Two hundred threads that each save a message finish no sooner than two
would, and a page that joins them waits for all.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from weakref import WeakKeyDictionary

# A request that takes longer is waiting for something, such as a lock or a file, and lets the next one start.
PATIENCE_SECONDS = 0.5


class Lane:
    """First come, first served."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._places: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore] = WeakKeyDictionary()

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        loop = asyncio.get_running_loop()
        places = self._places.setdefault(loop, asyncio.Semaphore(self._width))
        await places.acquire()
        held = [places]

        def leave() -> None:
            if held:
                held.pop().release()

        timer = loop.call_later(PATIENCE_SECONDS, leave)
        try:
            yield
        finally:
            timer.cancel()
            leave()
