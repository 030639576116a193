"""Finding facts that say the same, and making one of two at the user's word."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import numpy as np
from django.utils.translation import gettext as _

from accounts.model_service import current_models
from accounts.models import User
from common.errors import Conflict
from memories.facts import editing
from memories.models import Fact, Kind, Rejection, Revision
from memories.store import eviction, locks, queries, ratings, rows, vectors
from memories.text import quantities, words
from providers.judge.model import Judge

# Offers are made once this share of the allowance is used.
NEARLY_FULL = 0.8
MOST_OFFERS = 3
# The judge reads only the closest pairs, so that a page stays quick.
_CLOSE = 0.6
_MOST_PAIRS = 12
_MOST_FACTS = 500


@dataclass(frozen=True)
class Offer:
    """`repeat` says nothing that `kept` does not."""

    kept: Fact
    repeat: Fact


def offers(user: User) -> list[Offer]:
    """No fact is in two of them. There are none while there is room, or without the judge."""
    allowance = eviction.allowance(user)
    if allowance.used < NEARLY_FULL * allowance.plan.fact_limit:
        return []
    judge = current_models.ready_judge()
    if judge is None:
        return []
    facts = list(queries.recallable(user, queries.ALL_SPACES).order_by("pinned", "-stated_at")[:_MOST_FACTS])
    refused = set(Rejection.objects.filter(user=user).values_list("fingerprint", flat=True))
    pairs = (pair for pair in _close_pairs(facts) if _may_merge(*pair) or _may_merge(*reversed(pair)))
    found: list[Offer] = []
    taken: set[Fact] = set()
    for pair in islice((pair for pair in pairs if _mark(*pair) not in refused), _MOST_PAIRS):
        # Where each repeats the other, the longer wording is the less likely to lose a detail.
        longer, shorter = sorted(pair, key=lambda fact: -len(fact.text))
        for kept, repeat in ((longer, shorter), (shorter, longer)):
            if (
                taken.isdisjoint(pair)
                and _may_merge(kept, repeat)
                and _repeats(judge, kept.text, repeat.text)
            ):
                found.append(Offer(kept, repeat))
                taken.update(pair)
    return found[:MOST_OFFERS]


def merge(*, kept: Fact, repeat: Fact, versions: tuple[int, int]) -> Fact:
    """Archive the repeat, which Undo brings back. `versions` are those that the user saw, in that order."""
    user = kept.user
    with locks.lock(user):
        kept, repeat = queries.fresh(kept), queries.fresh(repeat)
        if (kept.version, repeat.version) != versions or not _may_merge(kept, repeat):
            raise Conflict(_("These facts can no longer be merged. One of them may have changed."))
        editing.confirm(fact=kept, said_at=repeat.stated_at)
        # It must not leave sooner than the repeat would have.
        lead = max(kept, repeat, key=lambda fact: (fact.importance_chosen, ratings.weight(fact.importance)))
        rows.change(kept, document=rows.with_importance_of(lead.document, kept.document))
        repeat.suggestions.all().delete()
        earlier = queries.merged(user).filter(document__merged_into=repeat.fingerprint)
        for fact in (repeat, *(one for one in earlier if repeat.space_id in (None, one.space_id))):
            rows.change(fact, document={**fact.document, "merged_into": kept.fingerprint})
        eviction.archive(user, [repeat], Fact.Archived.RETIRED, actor=Revision.Actor.USER)
        return kept


def keep_apart(*, one: Fact, other: Fact) -> None:
    """Never offer to merge these two wordings again."""
    with locks.lock(one.user):
        Rejection.objects.get_or_create(user=one.user, fingerprint=_mark(one, other))


def _may_merge(kept: Fact, repeat: Fact) -> bool:
    """What code can prove: no space, pin, kind, end date, metadata or number is lost."""
    return (
        kept != repeat
        and kept.user_id == repeat.user_id
        and kept.status == repeat.status == Fact.Status.ACTIVE
        and kept.space_id in (None, repeat.space_id)
        and not repeat.pinned
        and repeat.metadata == kept.metadata
        and repeat.kind in (Kind.FACT, kept.kind)
        and kept.expires_at == repeat.expires_at
        and not quantities.differ(kept.text, repeat.text)
        and not quantities.differ(repeat.text, kept.text)
    )


def _close_pairs(facts: list[Fact]) -> list[tuple[Fact, Fact]]:
    """The closest first."""
    known = vectors.of(facts)
    facts = [fact for fact in facts if fact.id in known]
    if len({len(vector) for vector in known.values()}) != 1:
        return []
    matrix = np.array([known[fact.id] for fact in facts])
    cosines = np.triu(matrix @ matrix.T, k=1)
    close = sorted(np.argwhere(cosines >= _CLOSE).tolist(), key=lambda at: -cosines[at[0], at[1]])
    return [(facts[one], facts[other]) for one, other in close[:_MOST_FACTS]]


# The dashboard asks again after every change.
@lru_cache(maxsize=1024)
def _repeats(judge: Judge, fact: str, sentence: str) -> bool:
    if words.fingerprint(fact) == words.fingerprint(sentence):
        return True
    return judge.compare(fact=fact, sentence=sentence).repeats >= judge.thresholds.repeats


def _mark(one: Fact, other: Fact) -> str:
    return words.fingerprint(" = ".join(sorted((one.fingerprint, other.fingerprint))))
