"""The state of a user's memory at a glance: what the dashboard's counters, meter and notices show."""

from dataclasses import dataclass

from django.db.models import Count, Q

from accounts.models import User
from common.reused_sql import fixed
from memories.models import Fact, Kind, MemorySettings, Statement
from memories.store import eviction, queries, user_settings
from memories.store.queries import ALL_SPACES

# A fact is marked once this many new ones would be enough to push it out.
LOOKAHEAD = 3
_FACTS = {
    "suggested": fixed(Count("id", filter=Q(status=Fact.Status.SUGGESTED))),
    "archived": fixed(Count("id", filter=Q(status=Fact.Status.ARCHIVED))),
}
_STATEMENTS = {
    "learning": fixed(Count("id", filter=Q(status=Statement.Status.WAITING, held=False))),
    "held_back": fixed(Count("id", filter=Q(status=Statement.Status.WAITING, held=True))),
    "failed": fixed(Count("id", filter=Q(status=Statement.Status.FAILED))),
}


@dataclass(frozen=True)
class Overview:
    settings: MemorySettings
    suggested: int
    archived: int
    # Messages that are being learned, that "Ask me first" holds back, and whose learning has failed.
    learning: int
    held_back: int
    failed: int

    @property
    def pulse(self) -> str:
        """Changes whenever a page about memory may be out of date."""
        return f"{self.settings.stamp}.{self.learning}.{self.held_back}.{self.failed}"


@dataclass(frozen=True)
class Meter:
    allowance: eviction.Allowance
    next_to_go: list[Fact]

    @property
    def constraints_at_risk(self) -> list[Fact]:
        return [fact for fact in self.next_to_go if fact.kind == Kind.CONSTRAINT]


def of(user: User) -> Overview:
    settings = user_settings.of(user)
    facts = queries.facts_of(user, ALL_SPACES).aggregate(**_FACTS)
    statements = Statement.objects.filter(user=user, status__in=Statement.OPEN).aggregate(**_STATEMENTS)
    return Overview(settings, **facts, **statements)


def meter(user: User) -> Meter:
    allowance = eviction.allowance(user)
    weakest = list(eviction.eviction_order(user)[:LOOKAHEAD])
    return Meter(allowance, weakest[: max(0, LOOKAHEAD - allowance.room)])
