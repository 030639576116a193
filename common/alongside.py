"""Two reads at once. Each mostly waits for the database, and the other runs meanwhile."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from django.db import connection

from common.connections import release_connection

First = TypeVar("First")
Second = TypeVar("Second")

# One for the process: when it is taken, other requests are there to fill the waits.
_helper = ThreadPoolExecutor(1, thread_name_prefix="alongside")
_free = threading.Lock()


def both(first: Callable[[], First], second: Callable[[], Second]) -> tuple[First, Second]:
    """`second` may run in another thread, so it must not rely on the active language or time zone."""
    # Another connection would not see what a transaction has written.
    if connection.in_atomic_block or not _free.acquire(blocking=False):
        return first(), second()

    def help_out() -> Second:
        try:
            return second()
        finally:
            _free.release()
            release_connection()

    later = _helper.submit(help_out)
    try:
        own = first()
    finally:
        # The helper may be waiting for this very connection.
        release_connection()
    return own, later.result()
