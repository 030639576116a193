"""Jobs in a web process give way while someone waits for a reply to start. Python runs one thread at once."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

# Urgent work that goes on for longer is plain load, and jobs must have their share.
PATIENCE_SECONDS = 0.2
# A turn passes from thread to thread, and these gaps are no pause.
GAP_SECONDS = 0.01


class Foreground:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._running = 0
        self._began = self._ended = float("-inf")

    @contextmanager
    def urgent(self) -> Iterator[None]:
        with self._changed:
            if not self._running and time.monotonic() > self._ended + GAP_SECONDS:
                self._began = time.monotonic()
            self._running += 1
        try:
            yield
        finally:
            with self._changed:
                self._running, self._ended = self._running - 1, time.monotonic()
                self._changed.notify_all()

    def give_way(self) -> None:
        """Call it with no lock held."""
        with self._changed:
            while True:
                end = self._began + PATIENCE_SECONDS
                left = (end if self._running else min(end, self._ended + GAP_SECONDS)) - time.monotonic()
                if left <= 0:
                    return
                self._changed.wait(left)


_process = Foreground()
urgent, give_way = _process.urgent, _process.give_way
