"""What the workers are doing and when they did it, as the job queue records it."""

import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby, pairwise
from typing import TypeVar

from django.db import InterfaceError, OperationalError, connection
from django.db.models import QuerySet
from django.utils import timezone
from procrastinate.contrib.django.models import ProcrastinateEvent, ProcrastinateJob

from chat import past_chats
from chat.attachments import reading
from memories.past_chats import embedding
from transfer.jobs import run_import

# The work that kills and forgets are aimed at, with the names of its jobs.
ACTIVITIES = {
    "indexing": (past_chats.KEEP_TURN, past_chats.INCLUDE, embedding.TASK),
    "attachment": (reading.TASK,),
    "import": (run_import.name,),
}
OUTAGE_SECONDS = 90
# Some jobs last only a few times as long.
LOOK_SECONDS = 0.03

T = TypeVar("T")


@dataclass(frozen=True)
class Attempt:
    """One run of a job. If its worker was killed, it lasts until the job is queued again."""

    task: str
    user_id: int | None
    started_at: datetime
    ended_at: datetime


def look(query: Callable[[], T]) -> T:
    """Read the database from any thread, waiting out its restarts."""
    deadline = time.monotonic() + OUTAGE_SECONDS
    while True:
        try:
            return query()
        except (InterfaceError, OperationalError):
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)
        finally:
            connection.close()


def running(tasks: Collection[str] | None = None) -> QuerySet[ProcrastinateJob]:
    jobs = ProcrastinateJob.objects.filter(status="doing")
    return jobs if tasks is None else jobs.filter(task_name__in=tasks)


def attempts() -> list[Attempt]:
    events = ProcrastinateEvent.objects.exclude(type="scheduled").order_by("job", "id")
    rows = events.values_list("job", "job__task_name", "job__args__user_id", "type", "at")
    found = []
    for (_job, task, user_id), own in groupby(rows, lambda row: row[:3]):
        moments = [*(row[3:] for row in own), ("", timezone.now())]
        found += [
            Attempt(task, user_id, start, end)
            for (kind, start), (_, end) in pairwise(moments)
            if kind == "started"
        ]
    return found
