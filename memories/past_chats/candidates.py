"""Having PostgreSQL pick a few hundred passages to score, so that no process loads a whole history."""

import operator
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import reduce
from typing import NamedTuple
from uuid import UUID

import numpy as np
from django.db import connection
from django.db.models import BooleanField, Q, QuerySet
from django.db.models.expressions import RawSQL

from common.reused_sql import fixed, sql_of, subquery
from memories.models import Passage
from memories.text.dates import Period
from providers.embedding import Vectors

# A stem that more passages hold is too common to pick candidates by, and is not counted further.
MOST_HOLDERS = 250
# Of each message around a match. A longer one could not enter a prompt whole.
_MOST_PARTS = 8
_FIELDS = ("id", "conversation_id", "message_id", "position", "index", "role", "said_at", "text")
_STEMS = fixed(RawSQL("coalesce(stems::text, '')", []))
# In binary, since reading vectors as text would take most of a search's time.
_VECTOR = "CASE WHEN embedder = %s AND vector_dims(vector) = %s THEN halfvec_send(vector) END"
_AT_PLACES = "(conversation_id, position) IN (SELECT * FROM unnest(%s::uuid[], %s::integer[]))"
_HOLDERS = """
    SELECT %s, count(*), CASE WHEN count(*) < {most} THEN array_to_string(array_agg(id), ' ') END
    FROM ({rows}) AS holders
"""


class Holders(NamedTuple):
    """The passages that hold a stem. At `MOST_HOLDERS`, counting stops and there are no ids."""

    total: int
    ids: list[str]


# Not frozen, which would triple the time to make the hundreds that a search reads.
@dataclass(slots=True, unsafe_hash=True)
class Candidate:
    id: UUID
    conversation_id: UUID
    message_id: UUID
    position: int
    index: int
    role: str
    said_at: datetime
    text: str
    # As PostgreSQL writes a tsvector: 'knee':1,7 'pain':2
    stems: str = field(default="", compare=False)
    # None until the embedder in use has seen it.
    vector: Vectors | None = field(default=None, compare=False)

    @property
    def from_user(self) -> bool:
        return self.role == Passage.Role.USER

    @property
    def length(self) -> int:
        """In stems."""
        return self.stems.count(":") + self.stems.count(",")

    def times(self, stem: str) -> int:
        if stem not in self.stems:
            return 0
        _before, found, after = self.stems.partition(f"'{stem}':")
        return after.partition(" ")[0].count(",") + 1 if found else 0


@dataclass(frozen=True)
class Source:
    """The passages that a search may find. Every read goes through their filter."""

    passages: QuerySet[Passage]
    embedder: str
    # Of the query's vector, or 0 if it has none.
    size: int

    def load(self, rows: QuerySet[Passage], limit: int | None = None) -> list[Candidate]:
        found = list(rows.values_list(*_FIELDS, _STEMS, RawSQL(_VECTOR, [self.embedder, self.size]))[:limit])
        packed = b"".join(row[-1] or b"" for row in found)
        # Two bytes a dimension, after a header of four.
        vectors = iter(np.frombuffer(packed, ">f2").reshape(-1, 2 + self.size)[:, 2:].astype(np.float32))
        loaded = [Candidate(*row[:-1]) for row in found]
        for candidate, row in zip(loaded, found, strict=True):
            if row[-1]:
                candidate.vector = next(vectors)
        return loaded

    def by_id(self, ids: Iterable[UUID]) -> list[Candidate]:
        return self.load(self.passages.filter(id__in=list(ids)))

    def among(self, ids: QuerySet[Passage, UUID]) -> list[Candidate]:
        return self.load(self.passages.filter(id__in=subquery(ids)))

    def around(
        self, spans: Iterable[tuple[UUID, int, int]], *, known: Iterable[Candidate]
    ) -> list[Candidate]:
        """The passages of conversations, each from one position to another, that are not `known` yet."""
        places = {(chat, at) for chat, first, last in spans for at in range(max(first, 0), last + 1)}
        if not places:
            return []
        have = [one.id for one in known if (one.conversation_id, one.position) in places]
        there = RawSQL(_AT_PLACES, list(map(list, zip(*places, strict=True))), BooleanField())
        return self.load(self.passages.filter(there, index__lt=_MOST_PARTS).exclude(id__in=have))

    def holders(self, stems: Sequence[str]) -> dict[str, Holders]:
        if not stems:
            return {}
        parts, parameters = [], []
        for stem in stems:
            # Stems hold only letters, digits and marks, so none needs escaping.
            holds = RawSQL("stems @@ %s::tsquery", [f"'{stem}'"], BooleanField())
            sql, own = sql_of(self.passages.filter(holds).values_list("id")[:MOST_HOLDERS])
            parts.append(_HOLDERS.format(most=MOST_HOLDERS, rows=sql))
            parameters += [stem, *own]
        with connection.cursor() as cursor:
            cursor.execute(" UNION ALL ".join(parts), parameters)
            found = {stem: Holders(count, (ids or "").split()) for stem, count, ids in cursor.fetchall()}
        return {stem: found[stem] for stem in stems}


def said_in(periods: Sequence[Period], zone: tzinfo, *, days_after: int = 0) -> Q:
    def midnight(day: date) -> datetime:
        return datetime.combine(day, time(), zone).astimezone(UTC)

    return _any(
        Q(said_at__gte=midnight(one.first), said_at__lt=midnight(one.last + timedelta(1 + days_after)))
        for one in periods
    )


def best_worded(holders: dict[str, Holders], rarity: dict[str, float], count: int) -> list[UUID]:
    """The passages that hold most of the rarer stems."""
    weights = defaultdict[str, float](float)
    for stem, own in holders.items():
        for passage_id in own.ids:
            weights[passage_id] += rarity[stem]
    return list(map(UUID, sorted(weights, key=lambda passage_id: -weights[passage_id])[:count]))


def _any(conditions: Iterable[Q]) -> Q:
    return reduce(operator.or_, conditions)
