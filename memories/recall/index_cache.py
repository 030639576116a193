"""Reading facts into an index, and keeping recent indexes while their facts stay the same."""

import threading
from collections import OrderedDict
from dataclasses import dataclass
from zoneinfo import ZoneInfo

from django.db.models import BigIntegerField, BooleanField, Count, QuerySet, Sum
from django.db.models.expressions import RawSQL

from accounts.models import User
from common.reused_sql import fixed
from memories.models import Fact
from memories.recall.index import MOST_CACHED_FACTS, Entry, Index
from memories.store import vectors

# Changes with everything of a row that an index holds. Confirming or using a fact leaves it alone.
_CHECKSUM_SQL = """hashtextextended(concat_ws(
    ' ', memories_fact.id, memories_fact.version, memories_fact.fingerprint, memories_fact.pinned,
    memories_fact.embedder, memories_fact.expires_at, memories_fact.document -> 'importance'
), 0)"""
_CHECKSUM = fixed(RawSQL(_CHECKSUM_SQL, [], BigIntegerField()))
_COUNT, _SUM = fixed(Count("*")), fixed(Sum(_CHECKSUM))
# For a few spaces and filters. Each write outdates an index, and those would otherwise fill the cache.
MOST_PER_USER = 6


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
        alike = (kept for kept in reversed(_cache) if kept[0] == user.pk and kept[2:] == key[2:])
        earlier = next((_cache[kept] for kept in alike), None)
    entries = (earlier and _updated(earlier, facts, embedder, size)) or _read(facts, embedder, size)
    loaded = Snapshot(len(entries), sum(entry.checksum for entry in entries))
    index = Index(entries, zone=user.zone)
    # Under what was loaded, since the facts may have changed after they were seen.
    _keep((user.pk, loaded, embedder, size, user.zone), index)
    return index


def refresh(*, user: User, facts: QuerySet[Fact], seen: Snapshot, embedder: str) -> None:
    """Build the index before the size of the query's vector is known, for the size that it last had."""
    with _cache_lock:
        size = next((key[3] for key in reversed(_cache) if key[0] == user.pk and key[2] == embedder), 0)
    if size:
        index_of(user=user, facts=facts, seen=seen, embedder=embedder, size=size)


def clear() -> None:
    with _cache_lock:
        _cache.clear()


def _updated(earlier: Index, facts: QuerySet[Fact], embedder: str, size: int) -> list[Entry] | None:
    """Read only the facts that an earlier index lacks. None if they change meanwhile."""
    known = {entry.checksum: entry for entry in earlier.entries}
    wanted = list(facts.order_by("id").values_list(_CHECKSUM, flat=True))
    if missing := [checksum for checksum in wanted if checksum not in known]:
        new = facts.filter(RawSQL(f"{_CHECKSUM_SQL} = ANY(%s)", [missing], BooleanField()))
        known |= {entry.checksum: entry for entry in _read(new, embedder, size)}
    return [known[checksum] for checksum in wanted] if known.keys() >= set(wanted) else None


def _read(facts: QuerySet[Fact], embedder: str, size: int) -> list[Entry]:
    entries, resized = [], []
    columns = ("id", "document", "pinned", "embedder", vectors.AS_BYTES, _CHECKSUM)
    for fact_id, document, pinned, made_by, raw, row_checksum in facts.order_by("id").values_list(*columns):
        # Forgetting another fact can cut a quote, which must not live on here.
        document.pop("quote", None)
        vector = None
        if raw and size and made_by == embedder:
            vector = vectors.decoded(raw)
            if len(vector) != size:
                resized.append(fact_id)
                vector = None
        entries.append(Entry(fact_id, document, pinned, vector, row_checksum))
    vectors.redo(resized)
    return entries


def _keep(key: _Key, index: Index) -> None:
    with _cache_lock:
        _cache[key] = index
        for older in [kept for kept in _cache if kept[0] == key[0]][:-MOST_PER_USER]:
            del _cache[older]
        held = sum(kept.size for kept in _cache.values())
        while held > MOST_CACHED_FACTS and len(_cache) > 1:
            held -= _cache.popitem(last=False)[1].size
