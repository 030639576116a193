"""Taking one job from Procrastinate's queue, running it, and recording how it ended."""

import inspect
import json
import time
from dataclasses import dataclass
from datetime import datetime, timedelta

from asgiref.sync import async_to_sync
from django.db import connection
from django.utils import timezone
from procrastinate import JobContext, sql
from procrastinate.contrib.django import app
from procrastinate.contrib.django.models import ProcrastinateJob
from procrastinate.jobs import Job

from common.connections import CONNECTION_ERRORS
from common.errors import NotFound

DATABASE_ERRORS = CONNECTION_ERRORS
OUTAGE_RETRY_DELAY = timedelta(seconds=2)
OUTAGE_RETRIES = 20


@dataclass(frozen=True)
class Failure:
    error: Exception
    retry_at: datetime | None


def register_worker() -> int:
    with connection.cursor() as cursor:
        cursor.execute("INSERT INTO procrastinate_workers DEFAULT VALUES RETURNING id")
        return int(cursor.fetchone()[0])


def claim(*, worker_id: int) -> Job | None:
    row = app.connector.get_sync_connector().execute_query_one(
        sql.queries["fetch_job"], queues=None, worker_id=worker_id
    )
    if row["id"] is None:
        return None
    # Django's connection leaves JSON columns as text.
    return Job.from_row({**row, "args": json.loads(row["args"])})


def run(job: Job) -> Failure | None:
    try:
        task = app.tasks[job.task_name]
        context = JobContext(app=app, job=job, start_timestamp=time.time(), abort_reason=lambda: None)
        call = async_to_sync(task.func) if inspect.iscoroutinefunction(task.func) else task.func
        call(*([context] if task.pass_context else []), **job.task_kwargs)
    except Exception as error:
        if isinstance(error, NotFound) and not ProcrastinateJob.objects.filter(id=job.id).exists():
            return None  # Deleted with its account.
        return Failure(error, _retry_time(job, error))
    return None


def settle(job: Job, failure: Failure | None) -> None:
    """Record the outcome, unless the job was taken from this worker for stalled in the meantime."""
    retry_at = failure.retry_at if failure else None
    status = "todo" if retry_at else "failed" if failure else "succeeded"
    with connection.cursor() as cursor:
        # The queueing lock is given up, because a twin may have been queued while this job ran.
        cursor.execute(
            """UPDATE procrastinate_jobs
               SET status = %s, attempts = attempts + 1, scheduled_at = coalesce(%s, scheduled_at),
                   queueing_lock = NULL, abort_requested = false
               WHERE id = %s AND status = 'doing' AND worker_id = %s""",
            [status, retry_at, job.id, job.worker_id],
        )


def _retry_time(job: Job, error: Exception) -> datetime | None:
    task = app.tasks.get(job.task_name)
    if task and (retry := task.get_retry_exception(exception=error, job=job)):
        return retry.retry_decision.retry_at or timezone.now()
    if isinstance(error, DATABASE_ERRORS) and job.attempts < OUTAGE_RETRIES:
        return timezone.now() + OUTAGE_RETRY_DELAY
    return None
