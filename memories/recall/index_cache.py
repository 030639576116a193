"""Reading facts into an index, and keeping recent indexes while their facts stay the same."""

import threading
from collections import OrderedDict
from dataclasses import dataclass
from zoneinfo import ZoneInfo

from django.db.models import BigIntegerField, Count, F, Func, QuerySet, Sum

from accounts.models import User
from common.reused_sql import fixed
from memories.models import Fact
from memories.recall.index import MOST_CACHED_FACTS, Entry, Index
from memories.store import vectors

# Changes with everything of a row that an index holds. Confirming or using a fact leaves it alone.
_CHECKSUM = fixed(
    Func(
        *map(F, ("id", "version", "fingerprint", "pinned", "embedder", "document__importance")),
        template="hashtextextended(concat_ws(' ', %(expressions)s), 0)",
        output_field=BigIntegerField(),
    )
)
_COUNT, _SUM = fixed(Count("*")), fixed(Sum(_CHECKSUM))


@dataclass(frozen=True)
class Snapshot:
    """Identifies a set of facts by content. It is read afresh each time, so no process recalls stale ones."""

    count: int
    checksum: int


_Key = tuple[int, Snapshot, str, int, ZoneInfo]
_cache: OrderedDict[_Key, Index] = OrderedDict()
_cache_lock = threading.Lock()


def snapshot(facts: QuerySet[Fact]) -> Snapshot:
    found = facts.aggregate(count=_COUNT, checksum=_SUM)
    return Snapshot(found["count"], found["checksum"] or 0)


def index_of(*, user: User, facts: QuerySet[Fact], seen: Snapshot, embedder: str, size: int) -> Index:
    """The index of facts, with those vectors that compare with `embedder`'s of `size` (0 for none)."""
    key = (user.pk, seen, embedder, size, user.zone)
    with _cache_lock:
        if key in _cache:
            _cache.move_to_end(key)
            return _cache[key]
    entries, loaded = _read(facts, embedder, size)
    index = Index(entries, zone=user.zone)
    # Under what was loaded, since the facts may have changed after they were seen.
    _keep((user.pk, loaded, embedder, size, user.zone), index)
    return index


def clear() -> None:
    with _cache_lock:
        _cache.clear()


def _read(facts: QuerySet[Fact], embedder: str, size: int) -> tuple[list[Entry], Snapshot]:
    entries, resized, checksum = [], [], 0
    columns = ("id", "document", "pinned", "embedder", vectors.AS_BYTES, _CHECKSUM)
    for fact_id, document, pinned, made_by, raw, row_checksum in facts.order_by("id").values_list(*columns):
        vector = None
        if raw and size and made_by == embedder:
            vector = vectors.decoded(raw)
            if len(vector) != size:
                resized.append(fact_id)
                vector = None
        entries.append(Entry(fact_id, document, pinned, vector))
        checksum += row_checksum
    vectors.redo(resized)
    return entries, Snapshot(len(entries), checksum)


def _keep(key: _Key, index: Index) -> None:
    with _cache_lock:
        _cache[key] = index
        held = sum(kept.size for kept in _cache.values())
        while held > MOST_CACHED_FACTS and len(_cache) > 1:
            held -= _cache.popitem(last=False)[1].size
