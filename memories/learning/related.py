"""Choosing the facts that a model is shown, which are the only ones it may touch."""

from collections.abc import Callable, Sequence
from itertools import chain, zip_longest

from django.db.models import Q, QuerySet

from accounts.models import User
from common.reused_sql import subquery
from memories.models import Fact, Space, Statement
from memories.recall import search
from memories.store import metadata, queries
from memories.text import sentences
from providers.tokens import count_tokens

MOST_FACTS = 40
# How many the judge compares a sentence with.
NEAREST = 6
_MOST_TOKENS = 1500
_MOST_SEARCHES = 20

# The known facts that are closest to a text, the closest first.
Nearest = Callable[[str], list[Fact]]


def reach(statement: Statement) -> Q:
    """Words said to one agent or in one run are compared only with the facts that have the same labels."""
    return metadata.same_labels(statement.metadata) if metadata.labels(statement.metadata) else Q()


def to_text(
    text: str, *, user: User, space: Space, limit: int = NEAREST, only: Q | None = None
) -> list[Fact]:
    ranked = search.rank(user=user, facts=_known(user, space).filter(only or Q()), queries=[(text, 1.0)])
    return [match.fact for match in ranked.matches(ranked.order()[:limit])] if ranked else []


def to_batch(*, user: User, space: Space, statements: Sequence[Statement]) -> list[Fact]:
    """Every fact while they are few. Beyond that, each sentence's best match, then each one's second."""
    only = reach(statements[0])
    facts = list(_known(user, space).filter(only).order_by("created_at")[: MOST_FACTS + 1])
    if len(facts) <= MOST_FACTS and len(_affordable(facts)) == len(facts):
        return facts
    said = [sentence for statement in statements for sentence in sentences.split(statement.text)]
    size = -(-len(said) // _MOST_SEARCHES)
    texts = [" ".join(said[at : at + size]) for at in range(0, len(said), size)]
    rankings = [to_text(text, user=user, space=space, limit=MOST_FACTS // 2, only=only) for text in texts]
    best_first = dict.fromkeys(fact for fact in chain.from_iterable(zip_longest(*rankings)) if fact)
    return _affordable(list(best_first)[:MOST_FACTS])


def _known(user: User, space: Space) -> QuerySet[Fact]:
    """With the news that waits for review, so that later news can replace it."""
    current = queries.recallable(user, space)
    waiting = queries.suggested(user, space).exclude(proposal=Fact.Proposal.REMOVE)
    news = waiting.exclude(fingerprint__in=subquery(current.values("fingerprint")))
    either = Q(id__in=subquery(current.values("id"))) | Q(id__in=subquery(news.values("id")))
    return queries.facts_of(user, space).filter(either)


def _affordable(facts: list[Fact]) -> list[Fact]:
    spent = 0
    return [fact for fact in facts if (spent := spent + count_tokens(fact.text)) <= _MOST_TOKENS]
