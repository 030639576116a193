"""Database work from async code, holding a connection only while it lasts."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from django.db import DatabaseError

from common.connections import CONNECTION_ERRORS, release_connection

Result = TypeVar("Result")

# Few threads, so that a burst of replies leaves part of the connection pool to pages.
_QUICK = ThreadPoolExecutor(2, thread_name_prefix="chat")
# Recall may wait on an embedding service. Heartbeats must not queue behind it.
_SLOW = ThreadPoolExecutor(4, thread_name_prefix="chat-recall")
# Nor behind a burst of replies that start or end.
_URGENT = ThreadPoolExecutor(1, thread_name_prefix="chat-heartbeat")
OUTAGE = (DatabaseError, *CONNECTION_ERRORS)


async def run(work: Callable[[], Result], *, slow: bool = False, urgent: bool = False) -> Result:
    def work_and_release() -> Result:
        try:
            return work()
        finally:
            release_connection()

    threads = _SLOW if slow else _URGENT if urgent else _QUICK
    return await asyncio.get_running_loop().run_in_executor(threads, work_and_release)
