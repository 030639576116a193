from contextlib import suppress
from typing import Any

from django.db import transaction
from django.db.models import Q
from procrastinate.contrib.django import app
from procrastinate.contrib.django.models import ProcrastinateJob
from procrastinate.exceptions import AlreadyEnqueued

from common.reused_sql import ReusingQuerySet, fixed

_WAITS = fixed(Q(status="todo"))


def defer_once(task: str, *, key: str, arguments: dict[str, Any], **options: Any) -> None:
    """Queue a job, unless one of this task and key already waits."""
    name = f"{task}:{key}"
    # A refusal costs a rollback, which also drops the connection's prepared statements.
    if not ReusingQuerySet(ProcrastinateJob).filter(_WAITS, queueing_lock=name).exists():
        with suppress(AlreadyEnqueued), transaction.atomic():
            app.configure_task(task, queueing_lock=name, **options).defer(**arguments)
