"""Two web processes and two workers on one PostgreSQL, and the faults that strike them."""

import random
import signal
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import cast

import psutil
from django.conf import settings
from django.db import connection
from django.db.models import Count, Max, Q
from procrastinate.contrib.django.models import ProcrastinateWorker

from benchmarks import services
from benchmarks.faults import work
from config.database.base import DatabaseWrapper
from config.postgres import keeper
from config.postgres.cluster import Cluster
from config.worker.upkeep import MAX_DEATHS

WEBS = WORKERS = 2
_AIMING_SECONDS = 6
_DROP_WHEN_BUSY = """
    WITH sessions AS (
        SELECT pid, state FROM pg_stat_activity
        WHERE datname = current_database() AND application_name = 'souvenir')
    SELECT count(*) FILTER (WHERE pg_terminate_backend(pid)) FROM sessions
    WHERE EXISTS (SELECT FROM sessions WHERE state = 'idle in transaction')
"""


class Site:
    """Each fault returns whether it happened. Those on one kind of process must come one at a time."""

    def __init__(self, stack: ExitStack) -> None:
        # How many kills of a worker found it in the middle of each activity.
        self.interrupted = Counter(dict.fromkeys(work.ACTIVITIES, 0))
        self._exits: list[str] = []
        self._webs = [stack.enter_context(services.web("--no-worker")) for _ in range(WEBS)]
        self.urls: list[str] = [web.process.url for web in self._webs]
        # By their ids in the job queue.
        self._workers: dict[int, services.Service] = {}
        for _ in range(WORKERS):
            self._enrol(stack.enter_context(services.worker()))

    @property
    def output(self) -> str:
        return "\n".join(f"{name}:\n{service.output}" for name, service in self._named())

    @property
    def failed_starts(self) -> int:
        return sum(service.failed_starts for _name, service in self._named())

    def exits(self) -> list[str]:
        """The processes that ended without being killed."""
        ended = [f"{name} exited" for name, one in self._named() if one.process.popen.poll() is not None]
        return [*self._exits, *ended]

    def kill_web(self, rng: random.Random) -> bool:
        return self._kill(rng.choice(self._webs))

    def kill_worker(self, activity: str) -> bool:
        """Kill one in the middle of an activity, or if that does not come, of any job."""
        for tasks in (work.ACTIVITIES[activity], None):
            deadline = time.monotonic() + _AIMING_SECONDS
            busy = work.running(tasks).filter(worker__in=list(self._workers)).values_list("worker", flat=True)
            while time.monotonic() < deadline:
                worker_id = work.look(busy.first)
                if worker_id and self._kill_if_busy(worker_id, tasks):
                    return True
                time.sleep(work.LOOK_SECONDS)
        return False

    def drop_connections(self) -> bool:
        """End all of Souvenir's sessions, at a moment when one is in a transaction."""

        def drop() -> int:
            with connection.cursor() as cursor:
                cursor.execute(_DROP_WHEN_BUSY)
                return int(cursor.fetchone()[0])

        return services.comes_true(lambda: work.look(drop), within=_AIMING_SECONDS, every=work.LOOK_SECONDS)

    def kill_postgres(self) -> bool:
        """Kill the server and all its sessions at once. Souvenir's keeper starts it again."""
        pid = int((Cluster(settings.DATA_DIR).path / "postmaster.pid").read_text().split()[0])
        # Looked up among our own descendants, so that a stale file can never name a stranger.
        [server] = [child for child in psutil.Process().children(recursive=True) if child.pid == pid]
        for process in (server, *server.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        services.comes_true(lambda: not server.is_running(), within=work.OUTAGE_SECONDS)
        database = cast(DatabaseWrapper, connection)
        if not services.comes_true(lambda: database.answers_within(1), within=work.OUTAGE_SECONDS):
            raise TimeoutError("PostgreSQL did not come back.")
        # The keeper gives up on a server that keeps dying as it starts.
        time.sleep(keeper.SHORTEST_HEALTHY_RUN)
        return True

    def _kill_if_busy(self, worker_id: int, tasks: tuple[str, ...] | None) -> bool:
        """The worker is frozen while its jobs are looked up, so these are the ones that the kill cuts."""
        worker = self._workers[worker_id]
        deaths = Count("procrastinateevent", filter=Q(procrastinateevent__type="aborted"))
        held = work.running().filter(worker=worker_id).annotate(deaths=deaths)
        worker.process.popen.send_signal(signal.SIGSTOP)
        try:
            jobs = work.look(lambda: list(held.values_list("task_name", "deaths")))
        except BaseException:
            worker.process.popen.send_signal(signal.SIGCONT)
            raise
        names = {name for name, _deaths in jobs}
        # Souvenir fails a job on purpose at its last death, taking it for the cause.
        if names.isdisjoint(tasks or names) or any(count >= MAX_DEATHS - 1 for _name, count in jobs):
            worker.process.popen.send_signal(signal.SIGCONT)
            return False
        if killed := self._kill(worker):
            self.interrupted.update(name for name, own in work.ACTIVITIES.items() if names.intersection(own))
        self._enrol(worker)
        del self._workers[worker_id]
        return killed

    def _kill(self, service: services.Service) -> bool:
        if (status := service.process.popen.poll()) is not None:
            self._exits.append(f"a process exited with status {status}")
        service.kill_and_restart()
        return status is None

    def _enrol(self, worker: services.Service) -> None:
        """Workers start one at a time, so the newest id is this one's."""
        newest = work.look(lambda: ProcrastinateWorker.objects.aggregate(id=Max("id"))["id"])
        if newest is None or newest in self._workers:
            raise RuntimeError("A worker has started without registering.")
        self._workers[newest] = worker

    def _named(self) -> list[tuple[str, services.Service]]:
        kinds = {"Web": self._webs, "Worker": list(self._workers.values())}
        return [(f"{kind} {n}", one) for kind, own in kinds.items() for n, one in enumerate(own, 1)]


@contextmanager
def running() -> Iterator[Site]:
    # The benchmark's own sessions go by another name, so that dropping one is never taken for a fault.
    connection.close()
    cast(DatabaseWrapper, connection).close_pool()
    connection.settings_dict["OPTIONS"]["application_name"] = "fault-benchmark"
    with ExitStack() as stack:
        yield Site(stack)
