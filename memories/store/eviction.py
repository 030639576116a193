"""How many facts a plan allows, and which ones leave when there are more."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Case, Count, Q, QuerySet, When
from django.utils import timezone

from accounts.models import Plan, User
from common.reused_sql import fixed
from memories.models import Fact, Importance, Revision
from memories.store import locks, queries, ratings, rows
from memories.store.queries import ALL_SPACES

# Past this, imports add nothing to the Archive and the user is asked to tidy it. Only they erase from it.
ARCHIVE_SIZE = 500
# A fact's `ratings.weight`, for ordering in the database.
WEIGHT = fixed(
    Case(
        *(When(document__importance=value, then=ratings.weight(value)) for value in Importance.values),
        default=ratings.weight(ratings.UNRATED),
    )
)
_PINS, _OTHERS = (fixed(Count("id", filter=Q(pinned=pinned))) for pinned in (True, False))


@dataclass(frozen=True)
class Allowance:
    plan: Plan
    pinned: int
    unpinned: int

    @property
    def used(self) -> int:
        """What counts against `plan.fact_limit`."""
        return self.unpinned + (self.pinned if self.plan.pins_count_as_facts else 0)

    @property
    def unpinned_limit(self) -> int:
        return max(0, self.plan.fact_limit - (self.used - self.unpinned))

    @property
    def room(self) -> int:
        """Unpinned facts that fit without an eviction. Negative when over the limit."""
        return self.unpinned_limit - self.unpinned

    @property
    def blocked(self) -> bool:
        """Pins fill the allowance, so no new fact can become active."""
        return self.unpinned_limit == 0

    @property
    def can_pin(self) -> bool:
        return self.pinned < self.plan.pin_limit


def allowance(user: User) -> Allowance:
    if user.is_stand_in:
        return Allowance(user.plan, 0, 0)
    counts = queries.active(user, ALL_SPACES).aggregate(pins=_PINS, others=_OTHERS)
    # Not `user.plan`, which may have been read before a plan change.
    plan = Plan.objects.get(users=user.pk)
    return Allowance(plan, counts["pins"], counts["others"])


def eviction_order(user: User) -> QuerySet[Fact]:
    """Unpinned facts, the next to leave first: passing, ordinary, then vital, and within each the oldest."""
    return queries.active(user, ALL_SPACES).filter(pinned=False).order_by(WEIGHT, "stated_at", "created_at")


def enforce(user: User, *, message_id: UUID | None = None) -> list[Fact]:
    """Archive what is over the limit, and return what was evicted. The caller holds the user's lock."""
    allowed = allowance(user)
    excess = -allowed.room
    # On a plan without end users, those that remain are kept as they are.
    if excess <= 0 or (user.is_end_user and not allowed.plan.end_user_limit):
        return []
    # What has ended must not push out what is still true.
    ended = list(eviction_order(user).filter(expires_at__lte=timezone.now()))
    rows.archive(ended, Fact.Archived.EXPIRED, actor=Revision.Actor.SYSTEM, message_id=None)
    evicted = list(eviction_order(user)[: max(0, excess - len(ended))])
    archive(user, evicted, Fact.Archived.EVICTED, message_id=message_id)
    return evicted


def archive(
    user: User,
    facts: list[Fact],
    reason: Fact.Archived,
    *,
    actor: str = Revision.Actor.SYSTEM,
    message_id: UUID | None = None,
) -> None:
    with locks.lock(user):
        rows.archive(facts, reason, actor=actor, message_id=message_id)
