"""The lock that orders writes to a user's memory."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import F

from accounts import end_users
from accounts.models import User
from memories.models import MemorySettings, Statement
from memories.store import user_settings


@contextmanager
def lock(user: User) -> Iterator[MemorySettings]:
    """A transaction in which no one else writes this user's memory. It may be nested."""
    if user.is_stand_in:
        raise end_users.unknown()
    with transaction.atomic():
        row = MemorySettings.objects.filter(user=user)
        if not row.update(stamp=uuid.uuid4()):
            user_settings.of(user)
            row.update(stamp=uuid.uuid4())
        yield row.get()


@contextmanager
def hold(user: User) -> Iterator[MemorySettings]:
    """The same lock, for a write that changes no fact. It leaves the stamp, so no page refreshes."""
    with transaction.atomic():
        row = MemorySettings.objects.filter(user_id=user.pk).select_for_update(no_key=True)
        if (settings := row.first()) is None:
            # Another transaction may be the one that creates them, so they are locked afterwards.
            created = user_settings.of(user)
            settings = row.first() or created
        yield settings


def note_erasure(user: User) -> None:
    """Make running jobs start over, and stop recalling text that waits to be learned."""
    MemorySettings.objects.filter(user=user).update(erasures=F("erasures") + 1)
    Statement.objects.filter(user=user, status__in=Statement.OPEN).update(recallable=False)
