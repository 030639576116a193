"""Keeping every passage's vector and signs in step with the embedder in use. The rows record the progress."""

import time
from collections.abc import Sequence
from uuid import UUID

import numpy as np
from django.db import connection
from django.db.models import Exists, OuterRef, QuerySet

from accounts.model_service import current_models
from accounts.models import User
from common.connections import release_connection
from common.queueing import defer_once
from memories.models import Centre, Passage
from memories.models.passages import IN_USE
from memories.past_chats import passages
from memories.recall import recent_vectors
from memories.store import locks, passage_rows
from memories.store.vectors import AS_BYTES, decoded, not_by
from providers.base import ModelError
from providers.embedding import Embedder, Vectors

TASK = "memories.embed_passages"
# Below every job that someone waits for.
_PRIORITY = -3
_BATCH = 16
_ROUND = 512
# The centre is taken at this many passages, and again each time that they have grown fourfold.
_FIRST_CENTRE = 64
_LAST_CENTRE = 4096
_SET_SIGNS = """
    UPDATE memories_passage SET signs = new.signs::varbit
    FROM unnest(%s::uuid[], %s::text[]) AS new (id, signs) WHERE memories_passage.id = new.id
"""


def request(user_id: int) -> None:
    # One lock for the whole site, so that indexing never has more than one of a worker's threads.
    defer_once(TASK, key=str(user_id), arguments={"user_id": user_id}, lock=TASK, priority=_PRIORITY)


def request_all() -> None:
    """For passages that an outage or a change of embedder has left waiting."""
    behind = _waiting(current_models.embedder().name).filter(user=OuterRef("pk"))
    for user in User.objects.filter(Exists(behind)):
        if passages.is_on(user):
            request(user.pk)


def waiting(user: User) -> QuerySet[Passage]:
    return _waiting(current_models.embedder().name).filter(user=user)


def embed_waiting(user: User, *, seconds: float | None = None) -> bool:
    """Embed a user's passages that wait, the latest first. False if time ran out. Raises ModelError."""
    embedder = current_models.embedder()
    deadline = None if seconds is None else time.monotonic() + seconds
    latest = _waiting(embedder.name).filter(user=user).order_by("-said_at")
    while ids := list(latest.values_list("id", flat=True)[:_ROUND]):
        for start in range(0, len(ids), _BATCH):
            if not passages.is_on(user):
                return True
            _embed(user, embedder, ids[start : start + _BATCH])
            if deadline is not None and time.monotonic() >= deadline:
                return False
    return True


def _waiting(embedder: str) -> QuerySet[Passage]:
    return Passage.objects.filter(IN_USE, not_by(embedder)).exclude(embedder=_refused_by(embedder))


def _refused_by(embedder: str) -> str:
    """Stands for the embedder on a passage that it will not take, which only keywords then find."""
    return f"refused by {embedder}"[:300]


def _embed(user: User, embedder: Embedder, ids: Sequence[UUID]) -> None:
    rows = Passage.objects.filter(IN_USE, id__in=ids)
    texts = dict(rows.values_list("id", "text"))
    if not texts:
        return
    release_connection()
    try:
        vectors = recent_vectors.embed(embedder, user.pk, list(texts.values()))
    except ModelError as error:
        if error.code not in ("rejected", "filtered", "too_long"):
            raise
        # Raises if the service refuses everything.
        embedder.embed(["probe"])
        if len(texts) == 1:
            rows.update(embedder=_refused_by(embedder.name), vector=None, signs=None)
        else:
            for passage_id in texts:
                _embed(user, embedder, [passage_id])
        return
    _save(user, embedder.name, list(texts), vectors)


def _save(user: User, embedder: str, ids: Sequence[UUID], vectors: Vectors) -> None:
    size = vectors.shape[1]
    embedded = Passage.objects.filter(user=user, embedder=embedder)
    with locks.hold(user):
        if any(len(known) != size for known in embedded.filter(IN_USE).values_list("signs", flat=True)[:1]):
            # The service has kept its model's name and changed its size.
            embedded.update(embedder="", vector=None, signs=None)
            Centre.objects.filter(user=user).delete()
        centre = passage_rows.centre(user, embedder, size)
        for passage_id, vector in zip(ids, vectors, strict=True):
            # One that was erased meanwhile matches no row.
            Passage.objects.filter(IN_USE, id=passage_id).update(
                vector=vector.tolist(), embedder=embedder, signs=passage_rows.signs(vector - centre)
            )
        _recentre(user, embedder, size)


def _recentre(user: User, embedder: str, size: int) -> None:
    known = Centre.objects.filter(user=user, embedder=embedder).values_list("count", flat=True).first() or 0
    embedded = Passage.objects.filter(user=user, embedder=embedder)
    if known >= _LAST_CENTRE or embedded.filter(IN_USE).count() < max(4 * known, _FIRST_CENTRE):
        return
    # As lists of floats they would take tens of megabytes, which the process would then keep.
    stored = {passage_id: decoded(raw) for passage_id, raw in embedded.values_list("id", AS_BYTES)}
    ids = [passage_id for passage_id, vector in stored.items() if len(vector) == size]
    vectors = np.array([stored[passage_id] for passage_id in ids])
    mean = vectors.mean(axis=0)
    taken = {"embedder": embedder, "vector": mean, "count": len(ids)}
    Centre.objects.update_or_create(user=user, defaults=taken)
    with connection.cursor() as cursor:
        cursor.execute(_SET_SIGNS, [ids, [passage_rows.signs(one - mean) for one in vectors]])
