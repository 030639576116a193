"""Everything memory says to the model before a reply, within a budget."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from itertools import compress
from uuid import UUID

from django.db import transaction
from django.db.models import BooleanField
from django.db.models.expressions import RawSQL
from django.utils import timezone

from accounts.models import User
from common.reused_sql import subquery
from memories.models import Fact, Importance, Kind, MemorySettings, Space
from memories.recall import (
    block_format,
    earlier,
    followups,
    given,
    intents,
    just_said,
    ranking,
    search,
    upcoming,
)
from memories.recall.block_format import Block, Line, Section
from memories.recall.index import Index
from memories.recall.intents import Intent
from memories.recall.search import Match
from memories.store import eviction, queries, user_settings
from memories.text import dates
from providers.base import Message
from providers.tokens import count_tokens

_BEST_MATCHES = 3
_BEST_WITH_HISTORY = 5
# More than any budget has room for.
_MOST_FACTS = 300
_LENGTHS = {
    "short": "Keep replies short.",
    "medium": "Give replies of medium length.",
    "detailed": "Give detailed replies.",
}


@dataclass(frozen=True)
class Recalled:
    # All that the model reads. It is sent as `system`, and for a small model as `opening` too.
    prompt: str
    tokens: int
    system: str
    opening: list[Message]
    # Exactly the facts in the prompt: those always included, then the rest, each best first.
    matches: list[Match] = field(default_factory=list)
    # The other things in the prompt.
    just_said: list[str] = field(default_factory=list)
    digests: list[str] = field(default_factory=list)
    # Where the sentences of `just_said` came from.
    spans: list[given.Span] = field(default_factory=list)

    @property
    def fact_ids(self) -> list[UUID]:
        return [match.fact.id for match in self.matches]


def recall(
    *,
    user: User,
    space: Space,
    query: str,
    recent_turns: Sequence[Message] = (),
    conversation_id: UUID | None = None,
    budget: int,
    small: bool,
    asked: Sequence[ranking.Query] = (),
) -> Recalled:
    """Build the memory block for a message. `recent_turns` are those before it, oldest first.

    A caller that searches for the message too passes what `ask` gave it, so that it is embedded once.
    """
    settings = user_settings.of(user)
    if not settings.enabled:
        return without_memory(budget=budget, small=small)
    if not asked:
        expect(user=user, query=query, recent_turns=recent_turns)
    allowance = eviction.allowance(user)
    block = Block(budget=budget, small=small)
    block.instruct(block_format.RULES.pick(small))
    if not block.instructions:
        # Facts never go to a model without the rules for reading them.
        return _finish(block)
    for sentence in _instructions(settings, allowance, small):
        block.instruct(sentence)

    # Read before the facts: a job that ends in between then shows its words twice, rather than not at all.
    said = []
    if settings.mode == MemorySettings.Mode.AUTOMATIC:
        said = just_said.recallable(user=user, space=space, query=query, conversation_id=conversation_id)
    spans = given.locate(user=user, space=space, sentences=said, conversation_id=conversation_id)
    topics = []
    if allowance.plan.digests and settings.past_chats_on:
        topics = queries.digests(user=user, space=space, conversation_id=conversation_id)
    matches = []
    if allowance.pinned + allowance.unpinned:
        # Whatever needs no vector is read while the embedder works.
        news = _news_by_doubted(user, space)
        waiting = asked or partial(ask, user=user, query=query, recent_turns=recent_turns)
        if ranked := search.rank(user=user, facts=queries.recallable(user, space), asked=waiting):
            asked, matches = ranked.queries, _candidates(user, ranked, news, small=small)

    _fill(
        block,
        facts=[_fact_line(match, user, small) for match in matches],
        replaced=_earlier_lines(matches, asked, user),
        said=[Line(Section.JUST_SAID, sentence) for sentence in said],
        topics=[Line(Section.DIGESTS, d.text, "" if small else _day(d.said_at, user)) for d in topics],
    )
    if any(match.is_related for match in matches):
        block.acknowledgement = block_format.SURE_ACKNOWLEDGEMENT
    if not (matches or said or topics):
        block.instruct(block_format.NOTHING.pick(small))
    recalled = _finish(block, matches)
    return dataclasses.replace(recalled, spans=[spans[one] for one in recalled.just_said if one in spans])


def ask(*, user: User, query: str, recent_turns: Sequence[Message] = ()) -> list[ranking.Query]:
    """What to search for, embedded: the message, then its context if it cannot stand alone."""
    return search.embedded(followups.queries(user=user, query=query, recent_turns=recent_turns), user=user)


def expect(*, user: User, query: str, recent_turns: Sequence[Message]) -> None:
    """Start on what `ask` will need for a message, and return at once."""
    search.start_embedding(user, [text for text, _weight in followups.as_written(query, recent_turns)])


def without_memory(*, budget: int, small: bool) -> Recalled:
    """For a conversation that reads and writes no memory."""
    block = Block(budget=budget, small=small)
    block.instruct(block_format.OFF.pick(small))
    if not block.instructions:
        block.instruct(block_format.OFF.short)
    return _finish(block)


def mark_used(*, user: User, fact_ids: Sequence[UUID]) -> None:
    """Note that facts went into a prompt. Rows being written are passed over, so no reply waits."""
    if fact_ids:
        with transaction.atomic(savepoint=False):
            free = Fact.objects.filter(user=user, id__in=fact_ids).select_for_update(
                skip_locked=True, no_key=True
            )
            Fact.objects.filter(id__in=subquery(free.values("id"))).update(last_used_at=timezone.now())


def _instructions(settings: MemorySettings, allowance: eviction.Allowance, small: bool) -> list[str]:
    sentences = []
    if allowance.blocked:
        sentences.append(block_format.FULL.pick(small))
    elif allowance.room <= 0:
        sentences.append(block_format.AT_LIMIT.pick(small))
    if settings.mode == MemorySettings.Mode.REVIEW:
        sentences.append(block_format.REVIEW.pick(small))
    if settings.reply_language:
        sentences.append(f'Reply in this language: "{block_format.escaped(settings.reply_language)}".')
    if settings.tone:
        sentences.append(f'Use this tone: "{block_format.escaped(settings.tone)}".')
    if settings.length:
        sentences.append(_LENGTHS[settings.length])
    return sentences


def _candidates(
    user: User, ranked: search.Ranked, news: dict[UUID, list[UUID]], *, small: bool
) -> list[Match]:
    """Facts that always apply and those that the question calls for, in the order in which they get room."""
    index, order, asked, ids = ranked.index, ranked.order(), ranked.queries, ranked.index.ids
    others = [row for row in order if not index.standing[row]]
    chosen = ranking.relevant(ranked.parts, others) | ranking.closest(index, asked[0], others)
    chosen |= {row for row in order if index.standing[row]}
    # The best match keeps its place, in case the question has been misread.
    best, *rest = order
    if len(chosen) < index.size and intents.asks_for(Intent.EVERYTHING, asked[0]):
        order = [best, *sorted(rest, key=lambda row: -index.weights[row])]
        chosen.update(order[:_MOST_FACTS])
    elif ahead := _ahead(user, index, asked[0]):
        order = list(dict.fromkeys([best, *ahead, *rest]))
        chosen.update(ahead)
    newer = {fact_id for row in chosen for fact_id in news.get(ids[row], ())}
    related = set(compress(ids, ranking.related(index, asked[0]))) if small else set()
    matches = ranked.matches([row for row in order if row in chosen or (newer and ids[row] in newer)])
    return [
        dataclasses.replace(
            match,
            always=_why_always(match.fact),
            doubted=match.fact.id in news,
            casts_doubt=match.fact.id in newer,
            is_related=match.fact.id in related,
        )
        for match in matches
    ]


def _ahead(user: User, index: Index, question: ranking.Query) -> list[int]:
    """The rows of facts about the days that a question names, or about any to come if it asks for those."""
    today = timezone.localdate(timezone=user.zone)
    dated = upcoming.soonest_first(index.schedules, today=today)
    if not dated:
        return []
    named = upcoming.asked_about(question.text, today=today)
    rows = [row for row in dated if any(index.schedules[row].touches(period) for period in named)]
    if intents.asks_for(Intent.AHEAD, question):
        rows += [row for row in dated if row not in rows]
    return rows[: ranking.MOST_MATCHES]


def _earlier_lines(
    matches: Sequence[Match], asked: Sequence[ranking.Query], user: User
) -> dict[UUID, list[Line]]:
    """What the best matches replaced, if the question is about a change. The first value gets room first."""
    best = [match.fact for match in sorted(matches, key=lambda match: -match.score)[:_BEST_WITH_HISTORY]]
    if not any(fact.version > 1 for fact in best) or not intents.asks_for(Intent.CHANGE, asked[0]):
        return {}
    values = earlier.values(best)
    return {
        fact.id: [
            Line(Section.EARLIER, value.text, f"said {_day(value.said_at, user)}", value.said_at.timestamp())
            for value in (own[0], *reversed(own[1:]))
        ]
        for fact in best
        if (own := values.get(fact.id))
    }


def _news_by_doubted(user: User, space: Space) -> dict[UUID, list[UUID]]:
    """For each fact that may be outdated, the facts that were learned from the words that say so."""
    doubts = dict(queries.doubts(user, space).values_list("target_id", "document__quote"))
    if not doubts:
        return {}
    is_quoted = RawSQL("document ->> 'quote' = ANY(%s)", [list(doubts.values())], BooleanField())
    news = list(queries.active(user, space).filter(is_quoted).values_list("id", "document__quote"))
    return {target: [new for new, said in news if said == quote] for target, quote in doubts.items()}


def _why_always(fact: Fact) -> str:
    if fact.kind != Kind.FACT:
        return fact.kind.value
    if fact.pinned:
        return "pinned"
    return "vital" if fact.importance == Importance.VITAL else ""


def _fact_line(match: Match, user: User, small: bool) -> Line:
    fact, notes = match.fact, []
    if not small and fact.kind != Kind.FACT:
        notes.append(fact.kind.value)
    if not small or match.parts["date"] or match.doubted or match.casts_doubt:
        notes.append(f"said {_day(fact.said_at, user)}")
    if match.doubted:
        notes.append("possibly outdated")
    if last_day := fact.last_day(user.zone):
        notes.append(f"until {last_day.isoformat()}")
    # By age, so that lines keep their place from one question to the next and a prefix cache can reuse them.
    # The built-in model depends on that cache for all its facts.
    position = fact.created_at.timestamp() if small or match.always else 0
    section = Section.STANDING if match.always else Section.FACTS
    return Line(section, fact.text, ", ".join(notes), position, fact.id, urgent=fact.kind != Kind.FACT)


def _fill(
    block: Block, *, facts: list[Line], replaced: dict[UUID, list[Line]], said: list[Line], topics: list[Line]
) -> None:
    standing = [line for line in facts if line.section is Section.STANDING]
    if block.cost(standing) <= block.room:
        block.offer(standing)
    else:
        block.offer(facts[:1])
        block.offer(sorted(standing, key=lambda line: not line.urgent), share=2 / 3)
    others = [line for line in facts if line not in block.lines]
    block.offer(others[:1])
    block.offer(said[:1])
    block.offer(said, share=1 / 3)
    block.offer([*others[:_BEST_MATCHES], *(line for line in others if line.fact_id in replaced)])
    shown = {line.fact_id for line in block.lines}
    for fact_id, lines in replaced.items():
        # An old value without the present one would pass for it.
        if fact_id in shown:
            block.offer(lines, share=1 / 2)
    block.offer(topics[:1])
    block.offer(others, share=3 / 4)
    block.offer([*topics, *said, *others])


def _finish(block: Block, candidates: Sequence[Match] = ()) -> Recalled:
    text, shown = block.render(), block.shown()
    used = {line.fact_id for line in shown}
    return Recalled(
        text,
        count_tokens(text, small=block.small),
        system=block.system(),
        opening=block.opening(),
        matches=sorted((m for m in candidates if m.fact.id in used), key=lambda match: not match.always),
        just_said=[line.text for line in shown if line.section is Section.JUST_SAID],
        digests=[line.text for line in shown if line.section is Section.DIGESTS],
    )


def _day(moment: datetime, user: User) -> str:
    return dates.local_day(moment, user.zone).isoformat()
