"""Finding a user's facts by meaning, words, date and links."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts.model_service import current_models
from accounts.models import User
from common.cleaning import clean
from common.connections import release_connection
from memories.models import Fact
from memories.recall import index_cache, profile, ranking, recent_vectors
from memories.recall.index import Index
from memories.store import queries
from memories.text.shortening import shortened
from providers.base import ModelError
from providers.embedding import RemoteEmbedder

MAX_QUERY_CHARS = 1000
# Enough to list the facts that show a typed word before those that are merely related.
_TYPED_WORD = 0.5


@dataclass(frozen=True)
class Match:
    fact: Fact
    score: float
    # What the score is the sum of: meaning, keywords, date, links and recency.
    parts: dict[str, float]
    # In a prompt, why the fact is there whatever the question: "pinned", "vital", or its kind.
    always: str = ""
    # In a prompt, whether it may be outdated, or is the news that may outdate another.
    doubted: bool = False
    casts_doubt: bool = False
    # In a small model's prompt, whether it is close to the question in meaning.
    is_related: bool = False


@dataclass(frozen=True)
class Ranked:
    """Every fact of a set with its score, before any is fetched."""

    facts: QuerySet[Fact]
    index: Index
    queries: Sequence[ranking.Query]
    parts: ranking.Parts

    def order(self) -> list[int]:
        return ranking.best_first(ranking.total(self.parts))

    def matches(self, rows: Sequence[int]) -> list[Match]:
        """Fetch through the same filter, so that a fact deleted meanwhile is left out."""
        found = {fact.id: fact for fact in self.facts.filter(id__in=[self.index.ids[row] for row in rows])}
        matches = []
        for row in rows:
            if fact := found.get(self.index.ids[row]):
                parts = {name: float(scores[row]) for name, scores in self.parts.items()}
                matches.append(Match(fact, sum(parts.values()), parts))
        return matches


def search(*, user: User, space: queries.Scope, query: str, limit: int, only: Q | None = None) -> list[Match]:
    """The best active facts, best first. `only` narrows them before they are ranked."""
    return best(
        user=user, facts=queries.recallable(user, space).filter(only or Q()), query=query, limit=limit
    )


def best(*, user: User, facts: QuerySet[Fact], query: str, limit: int) -> list[Match]:
    """The best of some facts. Without vectors to compare, only those the query's words reach."""
    if not query.strip():
        return []
    ranked = rank(user=user, facts=facts, queries=[(query, 1.0)])
    if ranked is None:
        return []
    reached = ranked.index.embedded | (
        ranked.parts["keywords"] + ranked.parts["date"] + ranked.parts["links"] > 0
    )
    return ranked.matches([row for row in ranked.order() if reached[row]][:limit])


def search_among(*, user: User, facts: QuerySet[Fact], query: str, limit: int) -> list[Match]:
    """Search as you type: facts with a word that starts like one of the query's, or with a close meaning."""
    if not query.strip():
        return []
    ranked = rank(user=user, facts=facts.filter(user=user), queries=[(query, 1.0)])
    if ranked is None:
        return []
    index, [asked], parts = ranked.index, ranked.queries, ranked.parts
    parts["keywords"] += _TYPED_WORD * ranking.prefixes(index, asked.text)
    related = ranking.related(index, asked, on_subject=profile.share_subject(asked.vector, index.vectors))
    relevant = (parts["keywords"] + parts["date"] > 0) | related
    return ranked.matches([row for row in ranked.order() if relevant[row]][:limit])


def start_embedding(user: User, texts: Sequence[str]) -> None:
    """Get a start on texts that `embedded` will be given in a moment."""
    recent_vectors.start(current_models.embedder(), user.pk, list(map(_searched, texts)))


def embedded(queries: Sequence[tuple[str, float]], *, user: User | None = None) -> list[ranking.Query]:
    """Weighted texts with their vectors, from one call to the embedder. They have none while it is down."""
    embedder = current_models.embedder()
    if isinstance(embedder, RemoteEmbedder):
        release_connection()
    texts = [_searched(text) for text, _weight in queries]
    try:
        vectors = list(recent_vectors.embed(embedder, user.pk, texts) if user else embedder.embed(texts))
    except ModelError:
        vectors = [None] * len(texts)
    return [
        ranking.Query(text, vector, weight)
        for text, vector, (_text, weight) in zip(texts, vectors, queries, strict=True)
    ]


def rank(
    *,
    user: User,
    facts: QuerySet[Fact],
    queries: Sequence[tuple[str, float]] = (),
    asked: Sequence[ranking.Query] | Callable[[], Sequence[ranking.Query]] = (),
) -> Ranked | None:
    """Score facts against weighted texts, the question first. None when there are no facts.

    A caller that has `embedded` the texts already gives them as `asked`, and one that has only started
    gives a function that waits for them.
    """
    seen = index_cache.snapshot(facts)
    if not seen.count:
        return None
    embedder = current_models.embedder().name
    if callable(asked):
        index_cache.refresh(user=user, facts=facts, seen=seen, embedder=embedder)
        asked = asked()
    asked = asked or embedded(queries, user=user)
    size = 0 if asked[0].vector is None else len(asked[0].vector)
    index = index_cache.index_of(user=user, facts=facts, seen=seen, embedder=embedder, size=size)
    if not index.size:
        return None
    return Ranked(
        facts, index, asked, ranking.score(index, asked, now=timezone.localtime(timezone=user.zone))
    )


def _searched(text: str) -> str:
    return shortened(clean(text), MAX_QUERY_CHARS)
