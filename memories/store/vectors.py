"""Keeping every fact's vector in step with the embedder in use. Recall uses keywords for those that wait."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

import numpy as np
from django.db.models import BinaryField, Count, F, Func, Q

from accounts.model_service import current_models
from accounts.models import User
from common.reused_sql import fixed
from memories.models import Fact
from providers.base import ModelError
from providers.embedding import Embedder, Vectors

logger = logging.getLogger(__name__)

_BATCH = 32
_ROUND = 2000
# The job runs every minute, and must not hold a worker for good.
_SECONDS = 55

# Selects a fact's or a passage's vector for `decoded`. Parsing its text form takes many times longer.
AS_BYTES = fixed(Func(F("vector"), function="halfvec_send", output_field=BinaryField()))
_HEADER_BYTES = 4


@dataclass(frozen=True)
class Progress:
    done: int
    total: int

    @property
    def finished(self) -> bool:
        return self.done == self.total

    @property
    def percent(self) -> int:
        return 100 * self.done // self.total if self.total else 100


def progress(user: User | None = None) -> Progress:
    """How many facts have a vector from the embedder in use: one user's, or the whole site's."""
    facts = Fact.objects.filter(user=user) if user else Fact.objects.all()
    current = Q(embedder=current_models.embedder().name)
    return Progress(**facts.aggregate(done=Count("id", filter=current), total=Count("id")))


def not_by(embedder: str) -> Q:
    """An index can answer these two ranges, and not "is different"."""
    return Q(embedder__lt=embedder) | Q(embedder__gt=embedder)


def decoded(raw: bytes) -> Vectors:
    return np.frombuffer(raw, ">f2", offset=_HEADER_BYTES).astype(np.float32)


def of(facts: Sequence[Fact]) -> dict[UUID, Vectors]:
    """The vectors of those facts that have one from the embedder in use."""
    current = Fact.objects.filter(id__in=[fact.id for fact in facts], embedder=current_models.embedder().name)
    return {fact_id: decoded(raw) for fact_id, raw in current.values_list("id", AS_BYTES) if raw}


def redo(fact_ids: Sequence[UUID]) -> None:
    """Have facts embedded again: their service has kept its model's name and changed its size."""
    if fact_ids:
        Fact.objects.filter(id__in=fact_ids).update(embedder="", vector=None)


def catch_up() -> None:
    """Embed facts that have no vector or another model's, active ones first, for about a minute."""
    embedder, deadline = current_models.embedder(), time.monotonic() + _SECONDS
    # Statuses sort with "active" first. Within one, each user's facts are done together.
    waiting = Fact.objects.filter(not_by(embedder.name)).order_by("status", "user_id")
    try:
        while ids := list(waiting.values_list("id", flat=True)[:_ROUND]):
            done = 0
            for start in range(0, len(ids), _BATCH):
                if time.monotonic() > deadline:
                    return
                done += _embed(embedder, ids[start : start + _BATCH])
            if not done:
                return
    except ModelError as error:
        logger.warning("Some facts wait for their vectors: %s", error)


def _embed(embedder: Embedder, ids: Sequence[UUID]) -> int:
    facts = list(Fact.objects.filter(id__in=ids).defer("vector"))
    try:
        vectors = embedder.embed([fact.text for fact in facts])
    except ModelError as error:
        if error.code not in ("rejected", "filtered", "too_long"):
            raise
        # One text that the service refuses must not hold up the others for ever.
        if len(facts) > 1 and len(embedder.embed(["probe"])):
            return sum(_embed(embedder, [fact.id]) for fact in facts)
        return 0
    # A fact that was reworded or deleted meanwhile matches no row.
    return sum(
        Fact.objects.filter(id=fact.id, version=fact.version).update(
            vector=vector.tolist(), embedder=embedder.name
        )
        for fact, vector in zip(facts, vectors, strict=True)
    )
