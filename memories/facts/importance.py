"""Setting how much a fact matters. It is no change of wording, so it makes no revision and no new version."""

import time

from django.utils.translation import gettext as _

from common.errors import Invalid, NotFound
from memories.models import Fact, Importance
from memories.models.facts import UNRATED
from memories.store import locks, queries, ratings, rows

_ROUND = 500
# The job runs every minute, and must not hold a worker for good.
_SECONDS = 30


def choose(*, fact: Fact, importance: str) -> Fact:
    """The user's own choice, which neither learning nor the judge changes afterwards."""
    if importance not in Importance.values:
        raise Invalid(_("The importance must be vital, ordinary or passing."), field="importance")
    with locks.lock(fact.user):
        fact = queries.fresh(fact)
        rows.change(fact, document={**fact.document, "importance": importance, "importance_chosen": True})
        return fact


def rate_unrated() -> None:
    """Rate facts that were stored without the judge, active ones first, for about half a minute."""
    deadline = time.monotonic() + _SECONDS
    unrated = Fact.objects.filter(UNRATED).select_related("user").defer("vector")
    # Statuses sort with "active" first. Within one, each user's facts are done together.
    while facts := list(unrated.order_by("status", "user_id")[:_ROUND]):
        for fact in facts:
            if time.monotonic() > deadline or not (importance := ratings.rate(fact.text)):
                return
            _give(fact, importance)


def _give(seen: Fact, importance: str) -> None:
    """Unless the fact has been rated, reworded or deleted while the judge read it."""
    try:
        with locks.lock(seen.user):
            fact = queries.fresh(seen)
            if fact.text == seen.text and "importance" not in fact.document:
                rows.change(fact, document={**fact.document, "importance": importance})
    except NotFound:
        return
