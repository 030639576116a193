"""Finding the passages that bear on a message, by meaning, words and date. Often there are none."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from uuid import UUID

import numpy as np
from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts.model_service import current_models
from accounts.models import User
from memories.models import Passage
from memories.past_chats import candidates, intents, passages, relevance, scoring, stretches
from memories.past_chats.candidates import Candidate, Source
from memories.past_chats.intents import Intent
from memories.recall import intents as fact_intents
from memories.recall.keywords import Scores
from memories.recall.ranking import Query, best_first
from memories.text import dates, words

# How many candidates each way of finding them gives.
_BY_MEANING, _BY_WORDS, _BY_DATE = 100, 60, 40
_SAMPLE = 96
# Of a message and its context. Each costs a look in the index.
_MOST_STEMS = 24
# The best matches have the messages around them scored too, and the very best more of those.
_WITH_NEIGHBOURS, _FOLLOWED = 30, 5
# Of what the user said on some days or about them, the closest come before each conversation's opening.
_TOLD = 3
_LAST_TIME = 3.0
_SEQUEL_CHATS, _SEQUELS = 2, 4
# For this long, "now shorten it" in a new chat is taken to be about the latest one.
_STILL_IN_MIND = timedelta(hours=12)


@dataclass(frozen=True)
class Hit:
    passage: Candidate
    score: float
    # False for one that is there because it stands near a match.
    matches: bool


@dataclass(frozen=True)
class Found:
    # Best first.
    hits: list[Hit] = field(default_factory=list)
    # The last turns of the conversation that the user wants to take up again, the most needed first.
    ending: list[Candidate] = field(default_factory=list)
    # What the user opened each conversation with, in a period that they ask about as a whole, or their plans.
    openings: list[Candidate] = field(default_factory=list)
    # What may help beside the hits. It gets only the room that is left over.
    asides: list[Candidate] = field(default_factory=list)

    @property
    def matches(self) -> list[Hit]:
        return [hit for hit in self.hits if hit.matches]

    def passages(self) -> list[Candidate]:
        return [*self.ending, *self.openings, *(hit.passage for hit in self.hits), *self.asides]

    def without(self, texts: Iterable[str]) -> "Found":
        """Less the messages that the model reads anyway."""
        read = {text.strip() for text in texts}
        return replace(self, hits=[hit for hit in self.hits if hit.passage.text not in read])


@dataclass(frozen=True)
class _Matched:
    hits: list[Hit] = field(default_factory=list)
    # The one that "last time" or "where we left off" means, if the message gives its subject.
    conversation_id: UUID | None = None
    # For a question about some days: what the user said on them or of them, and whether anything matches.
    told: list[Candidate] = field(default_factory=list)
    answered: bool = False


def find(
    *,
    user: User,
    among: QuerySet[Passage],
    asked: Sequence[Query],
    conversation_id: UUID | None = None,
    visible_from: int = 0,
    turns: int | None = None,
) -> Found:
    """Search passages from `passages.recallable`, less a conversation's own from a position on.

    `turns` counts the messages before this one, if it is said in a conversation. Once there are more than an
    exchange, "where were we?" is about that conversation.
    """
    message = asked[0]
    source, scanned = _source(among, message, conversation_id, visible_from)
    examples = intents.examples(source.size) if source.size else None
    intent = examples.intent(message.vector) if examples and message.vector is not None else Intent()
    if intent.courtesy:
        return Found()
    periods = dates.past_periods(message.text, today=timezone.localdate(timezone=user.zone))
    goes_back = intent.recaps or (intent.resumes and (turns or 0) <= 2)
    if not intent.has_subject:
        # "Yes, please" is about whatever was offered just before.
        asked = [] if goes_back else [replace(query, weight=1) for query in asked[1:]]

    matched = _Matched()
    if asked:
        question, pool = _gather(user, source, scanned, asked, periods)
        matched = _match(source, question, pool, examples, intent, conversation_id) if pool else matched

    others = source.passages.exclude(conversation_id=conversation_id) if conversation_id else source.passages
    dated = others.filter(candidates.said_in(periods, user.zone)) if periods else others
    if periods and not intent.resumes and (intent.recaps or intent.looks_back):
        openings = [*matched.told, *stretches.openings(source, dated)]
        return (
            Found(matched.hits, asides=openings)
            if matched.answered
            else Found(matched.hits, openings=openings)
        )
    if goes_back and (chat := matched.conversation_id or stretches.latest(dated) or stretches.latest(others)):
        return Found(matched.hits, ending=stretches.ending(source, chat))
    found, now = Found(matched.hits), timezone.now()
    if fact_intents.asks_for(fact_intents.Intent.AHEAD, message):
        found = replace(found, openings=stretches.plans(source, now=now, zone=user.zone))
    asides: list[Candidate] = []
    in_mind = others.filter(said_at__gte=now - _STILL_IN_MIND)
    if intent.leans_back and turns == 0 and (chat := stretches.latest(in_mind)):
        asides += stretches.ending(source, chat)
    wants_history = intent.looks_back or fact_intents.asks_for(fact_intents.Intent.CHANGE, message)
    if examples and found.matches and wants_history:
        asides += _sequels(user, source, scanned, found.matches, examples)
    return replace(found, asides=asides)


def by_meaning(*, user: User, among: QuerySet[Passage], asked: Query) -> list[Candidate]:
    """The passages whose meaning alone is close to a text's, closest first."""
    source, scanned = _source(among, asked, None, 0)
    if not (source.size and (examples := intents.examples(source.size))):
        return []
    pool = source.by_id(_nearest(user, source, scanned, asked, _BY_MEANING))
    likeness = relevance.likeness([asked], pool, examples)
    return [pool[row] for row in best_first(likeness) if likeness[row] >= relevance.CLOSE]


def _source(
    among: QuerySet[Passage], query: Query, conversation_id: UUID | None, visible_from: int
) -> tuple[Source, QuerySet[Passage]]:
    """Also the same passages under a filter that the index of signs can answer without reading rows."""
    size = 0 if query.vector is None else len(query.vector)
    embedder = current_models.embedder().name
    if conversation_id is None:
        return Source(among, embedder, size), among
    visible = Q(conversation_id=conversation_id, position__gte=visible_from)
    scanned = among.exclude(id__in=list(among.filter(visible).values_list("id", flat=True)))
    return Source(among.exclude(visible), embedder, size), scanned


def _gather(
    user: User,
    source: Source,
    scanned: QuerySet[Passage],
    asked: Sequence[Query],
    periods: Sequence[dates.Period],
) -> tuple[scoring.Question, list[Candidate]]:
    weights: dict[str, float] = {}
    for query in asked:
        for stem in _telling(words.search_terms(query.text), _MOST_STEMS - len(weights)):
            weights.setdefault(stem, query.weight)
    # Ids are random, so the first are a fair sample, and the same from one turn to the next.
    sample = source.among(scanned.order_by("id").values_list("id", flat=True)[:_SAMPLE])
    total = max(2, scanned.count() if len(sample) == _SAMPLE else len(sample))
    if not sample:
        return scoring.Question(asked, {}, {}, periods, user.zone, sample, total), []
    holders, rarity = source.holders(list(weights)), {}
    for stem, own in holders.items():
        count: float = own.total
        if count == candidates.MOST_HOLDERS:
            count = max(count, sum(bool(one.times(stem)) for one in sample) / len(sample) * total)
        rarity[stem] = scoring.rarity(count, total)

    wanted = set(candidates.best_worded(holders, {s: rarity[s] * weights[s] for s in weights}, _BY_WORDS))
    for query in asked:
        wanted.update(_nearest(user, source, scanned, query, int(_BY_MEANING * query.weight)))
    if periods:
        for days in (0, scoring.DAYS_AFTER):
            dated = scanned.filter(candidates.said_in(periods, user.zone, days_after=days))
            wanted.update(_nearest(user, source, dated, asked[0], _BY_DATE))
    question = scoring.Question(asked, rarity, weights, periods, user.zone, sample, total)
    pool = [*(one for one in sample if one.id in wanted), *source.by_id(wanted - {one.id for one in sample})]
    return question, sorted(pool, key=_newest_first)


def _newest_first(passage: Candidate) -> tuple[float, int, int]:
    """The order that equal scores keep."""
    return -passage.said_at.timestamp(), -passage.position, passage.index


def _telling(stems: Sequence[str], count: int) -> list[str]:
    """Of too many stems the longest, which tend to be the rarest."""
    return sorted((s for s in dict.fromkeys(stems) if len(s) <= 100), key=len, reverse=True)[:count]


def _nearest(user: User, source: Source, among: QuerySet[Passage], query: Query, count: int) -> list[UUID]:
    if query.vector is None:
        return []
    centred = query.vector - passages.centre(user, source.embedder, source.size)
    nearest = passages.nearest(among, embedder=source.embedder, centred=centred)
    return list(nearest.values_list("id", flat=True)[:count])


def _match(
    source: Source,
    question: scoring.Question,
    pool: list[Candidate],
    examples: intents.Examples | None,
    intent: Intent,
    current: UUID | None,
) -> _Matched:
    own, evidence = _own_scores(question, pool), relevance.evidence(question, pool, examples, intent)
    matching, meant = relevance.matching(question, pool, evidence, intent), None
    if intent.resumes or intent.recaps:
        meant = _latest_matching(pool, own, matching & (evidence >= relevance.CERTAIN), but=current)
    elif intent.last_time and not question.periods:
        meant = _latest_matching(pool, own, matching, but=current)
    on_the_day = question.date(pool) == 1
    return _Matched(
        _hits(source, question, pool, own, matching, favoured=meant),
        conversation_id=meant,
        told=[pool[row] for row in best_first(own) if on_the_day[row] and pool[row].from_user][:_TOLD],
        answered=bool((matching & on_the_day).any()),
    )


def _own_scores(question: scoring.Question, pool: Sequence[Candidate]) -> Scores:
    worded, dated = question.keywords(pool), question.date(pool)
    return np.asarray(question.meaning(pool) + scoring.KEYWORDS * worded + scoring.DATE * dated, np.float32)


def _hits(
    source: Source,
    question: scoring.Question,
    pool: list[Candidate],
    own: Scores,
    matching: relevance.Flags,
    favoured: UUID | None,
) -> list[Hit]:
    """The matches and the messages around them."""
    matches = [pool[row] for row in best_first(own) if matching[row]]
    if not matches:
        return []
    leading = sorted(matches, key=lambda one: one.conversation_id != favoured)[:_WITH_NEIGHBOURS]
    spans = [
        (one.conversation_id, one.position - 2, one.position + (5 if rank < _FOLLOWED else 2))
        for rank, one in enumerate(leading)
    ]
    if more := source.around(spans, known=pool):
        pool, own = [*pool, *more], np.concatenate([own, _own_scores(question, more)])
    scores = scoring.in_context(pool, own) + scoring.LENGTH * question.substance(pool)
    scores += _LAST_TIME * np.array([one.conversation_id == favoured for one in pool], np.float32)
    near = {(chat, position) for chat, first, last in spans for position in range(first, last + 1)}
    ids = {one.id for one in matches}
    return [
        Hit(one, float(scores[row]), one.id in ids)
        for row in best_first(scores)
        if (one := pool[row]).id in ids or (one.conversation_id, one.position) in near
    ]


def _latest_matching(
    pool: Sequence[Candidate], own: Scores, matching: relevance.Flags, *, but: UUID | None
) -> UUID | None:
    """The latest of the conversations that match about as well as the best."""
    rows = [row for row, one in enumerate(pool) if matching[row] and one.conversation_id != but]
    if not rows:
        return None
    best = float(own[rows].max())
    good = (pool[row] for row in rows if own[row] >= best - abs(best) / 3)
    return max(good, key=lambda one: one.said_at).conversation_id


def _sequels(
    user: User, source: Source, scanned: QuerySet[Passage], matches: Sequence[Hit], examples: intents.Examples
) -> list[Candidate]:
    """How the best matches went on: the rest of their chats, and other chats that are like the very best.

    Later news seldom repeats the words of a question, but it does repeat names from the first mention.
    """
    chats = list(dict.fromkeys(hit.passage.conversation_id for hit in matches))[:_SEQUEL_CHATS]
    endings = [stretches.ending(source, chat) for chat in chats]
    lead = next((hit.passage for hit in matches if hit.passage.from_user), matches[0].passage)
    question, pool = _gather(user, source, scanned, [Query(lead.text, lead.vector)], [])
    evidence = relevance.evidence(question, pool, examples, Intent())
    alike = [pool[row] for row in best_first(evidence) if evidence[row] >= relevance.CLOSE]
    elsewhere = [one for one in alike if one.conversation_id != lead.conversation_id][:_SEQUELS]
    return [*endings[0], *elsewhere, *(one for ending in endings[1:] for one in ending)]
