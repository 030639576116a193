"""The worker's threads.

Procrastinate supplies the queue, its locks, retry policies and schedules. Its own worker is not used: that
one exits when the database restarts, leaves a job locked if it cannot record the outcome, and cannot stop
while a job is waiting on a model.
"""

import logging
import threading
import time
from collections.abc import Callable
from types import TracebackType
from typing import Any, Self

from asgiref.sync import async_to_sync
from django.db import connection, connections
from procrastinate.contrib.django import app
from procrastinate.jobs import Job
from procrastinate.periodic import PeriodicDeferrer

from common import foreground
from config.worker import queue, upkeep

logger = logging.getLogger(__name__)


def _after_urgent_work(execute: Callable[..., Any], *query: Any) -> Any:
    # A transaction may hold a lock that the urgent work needs.
    if not connection.in_atomic_block:
        foreground.give_way()
    return execute(*query)


class Worker:
    """Runs jobs in the background for the length of a `with` block."""

    def __init__(self, *, threads: int, poll: float = 1, grace: float = 2, periodic: bool = True) -> None:
        self._poll = poll
        self._grace = grace
        self._schedule = PeriodicDeferrer(registry=app.periodic_registry) if periodic else None
        self._stopping = threading.Event()
        self._slots = threading.Semaphore(threads)
        self._wake = threading.Event()
        self._running: dict[int, threading.Thread] = {}
        # Held while a job is claimed but not yet listed in `_running`.
        self._claiming = threading.Lock()
        self._loops = [
            threading.Thread(target=self._dispatch, name="worker-dispatch", daemon=True),
            threading.Thread(target=self._keep_up, name="worker-upkeep", daemon=True),
        ]

    def __enter__(self) -> Self:
        self._id = queue.register_worker()
        connections.close_all()
        for thread in self._loops:
            thread.start()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        """Give running jobs a moment to end, then hand the rest back to the queue."""
        self._stopping.set()
        self._wake.set()
        deadline = time.monotonic() + self._grace
        for thread in self._loops:
            thread.join(max(0, deadline - time.monotonic()))
        for thread in list(self._running.values()):
            thread.join(max(0, deadline - time.monotonic()))
        # In a thread, so that a database that is down does not hold up the exit.
        farewell = threading.Thread(target=self._retire, daemon=True)
        farewell.start()
        farewell.join(self._grace)

    def _dispatch(self) -> None:
        while not self._stopping.is_set():
            foreground.give_way()
            self._wake.clear()
            if not self._start_next_job():
                self._wake.wait(self._poll)

    def _start_next_job(self) -> bool:
        if not self._slots.acquire(blocking=False):
            return False
        job = None
        try:
            with self._claiming:
                job = queue.claim(worker_id=self._id)
                if job and job.id:
                    self._running[job.id] = threading.Thread(target=self._work, args=[job], daemon=True)
                    self._running[job.id].start()
        except queue.DATABASE_ERRORS:
            pass  # `_keep_up` reports the outage.
        except Exception:
            logger.exception("Could not take a job from the queue")
        finally:
            connections.close_all()
        if job is None:
            self._slots.release()
        return job is not None

    def _work(self, job: Job) -> None:
        try:
            with connection.execute_wrapper(_after_urgent_work):
                failure = queue.run(job)
            if failure:
                level, fate = (
                    (logging.INFO, "will be retried") if failure.retry_at else (logging.ERROR, "failed")
                )
                logger.log(level, "Job %s (%s) %s", job.id, job.task_name, fate, exc_info=failure.error)
            self._settle(job, failure)
        finally:
            connections.close_all()
            with self._claiming:
                # An immediate retry of the same job may have taken this entry already.
                if job.id and self._running.get(job.id) is threading.current_thread():
                    del self._running[job.id]
            self._slots.release()
            self._wake.set()  # The next job under the same lock can start now.

    def _settle(self, job: Job, failure: queue.Failure | None) -> None:
        while True:
            connections.close_all()  # The job may have left its connection broken.
            try:
                return queue.settle(job, failure)
            except queue.DATABASE_ERRORS:
                if self._stopping.wait(self._poll):
                    return

    def _keep_up(self) -> None:
        reachable_since: float | None = time.monotonic() - upkeep.STALLED_AFTER
        while not self._stopping.is_set():
            try:
                upkeep.beat(worker_id=self._id)
                if reachable_since is None:
                    logger.warning("The database is back")
                    reachable_since = time.monotonic()
                # After an outage every heartbeat is old. The living get time to send theirs.
                self._recover(others=time.monotonic() - reachable_since > upkeep.STALLED_AFTER / 2)
                self._queue_periodic_jobs()
            except queue.DATABASE_ERRORS:
                if reachable_since is not None:
                    logger.warning("The database cannot be reached. Jobs will wait for it")
                reachable_since = None
            except Exception:
                logger.exception("The worker's upkeep failed")
            finally:
                connections.close_all()
            self._stopping.wait(1)

    def _recover(self, *, others: bool) -> None:
        # A claim can commit just as the connection drops, and then nobody is running that job.
        if self._claiming.acquire(blocking=False):
            try:
                upkeep.requeue_own(worker_id=self._id, but=list(self._running))
            finally:
                self._claiming.release()
        if others and (count := upkeep.requeue_stalled()):
            logger.warning("Queued %s job(s) again after their worker died", count)
            self._wake.set()

    def _queue_periodic_jobs(self) -> None:
        if self._schedule and (due := list(self._schedule.get_previous_tasks(at=time.time()))):
            # After a long sleep, one run of each task is enough.
            latest = {(task.task.name, task.periodic_id): (task, timestamp) for task, timestamp in due}
            async_to_sync(self._schedule.defer_jobs)(latest.values())

    def _retire(self) -> None:
        try:
            upkeep.retire(worker_id=self._id)
        except queue.DATABASE_ERRORS:
            logger.warning("Could not hand back running jobs. The next worker will recover them")
        finally:
            connections.close_all()
