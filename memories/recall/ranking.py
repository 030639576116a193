"""Scoring facts against a query: pure functions of an index, a query and a clock."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from memories.recall.index import Index
from memories.recall.keywords import Scores
from memories.text import dates, words
from providers.embedding import Vectors

# Weights count in spreads: standard deviations of the query's cosines with the user's facts. That keeps the
# balance the same for any embedder and any set of facts.
KEYWORDS = 1.5
# For a fact without a vector, whose words must also stand in for its meaning.
KEYWORDS_ALONE = 5.0
DATE = 2.0
OCCASION = 1.0
# A linked fact gains this share of its distance to the match that leads to it.
HOP = 0.5
# In cosine, like the score.
RECENCY = 0.002
_LEAST_SPREAD = 0.05
_RECENCY_HALF_LIFE = 90 * 86_400
# Earlier turns are searched for the one name that the question leaves out, so their length is no matter.
_CONTEXT = 0.5
_HOP_SEEDS = 3
_CLEAR_SPREADS = 2
# People mostly tell of a thing in the days after it.
_HALF_LIFE_BEFORE, _HALF_LIFE_AFTER = 1, 5

# Below this plain cosine, the default embedder's matches are mostly chance.
_RELATED = 0.35
_RELATED_ON_SUBJECT = 0.15

USUAL_MATCHES = 10
MOST_MATCHES = 30

Parts = dict[str, Scores]


@dataclass(frozen=True)
class Query:
    text: str
    # None when the embedder is down.
    vector: Vectors | None = None
    weight: float = 1.0


def score(index: Index, queries: Sequence[Query], *, now: datetime) -> Parts:
    """Each part of every fact's score. The first query is the question, and any other is its context."""
    weights = np.array([query.weight for query in queries], np.float32)
    weights /= weights.sum()
    similar = weights @ np.array([meaning(index, query.vector) for query in queries])
    question, *context = (words.search_terms(query.text) for query in queries)
    worded = weights @ np.array(
        [index.keywords.share(question), *(_CONTEXT * index.keywords.score(terms) for terms in context)]
    )
    unit = spread(similar)
    parts = {
        "meaning": similar,
        "keywords": unit * worded * np.where(index.embedded, KEYWORDS, KEYWORDS_ALONE),
        "date": unit * DATE * date(index, dates.period(queries[0].text, today=now.date())),
    }
    direct = total(parts)
    # A hop from a doubtful match only spreads the doubt.
    clear = (worded > 0) | (similar >= max(similar.max(), similar.mean() + _CLEAR_SPREADS * unit))
    parts["links"] = hops(index, direct, seeds=clear, question=queries[0].text)
    if similar.any():
        parts["links"] += unit * OCCASION * said_together(index, direct / unit)
    parts["recency"] = RECENCY * recency(index, now)
    return parts


def spread(scores: Scores) -> float:
    return max(_LEAST_SPREAD, float(scores.std()))


def total(parts: Parts) -> Scores:
    return np.asarray(sum(parts.values()), np.float32)


def best_first(scores: Scores) -> list[int]:
    return list(np.argsort(-scores, kind="stable").tolist())


def relevant(parts: Parts, rows: Sequence[int]) -> set[int]:
    """Which of the rows, given best first, deserve room in a prompt.

    The first few always do, so that a small memory is known whole. So does the best keyword match, which an
    embedder may miss altogether. Others must stand out from the average.
    """
    scores, worded = total(parts), parts["keywords"]
    bar = scores.mean() + spread(scores)
    chosen = {*rows[:USUAL_MATCHES], *(row for row in rows[:MOST_MATCHES] if scores[row] > bar)}
    if rows and worded[best := rows[int(worded[list(rows)].argmax())]]:
        chosen.add(best)
    return chosen


def closest(index: Index, query: Query, rows: Sequence[int]) -> set[int]:
    """Which of the rows plain cosine would put first. A prompt takes these too, so it never has less."""
    if query.vector is None or not len(index.vectors):
        return set()
    cosines = np.zeros(index.size, np.float32)
    cosines[index.embedded] = index.vectors @ query.vector
    return {rows[at] for at in best_first(cosines[list(rows)])[:USUAL_MATCHES] if cosines[rows[at]] > 0}


def meaning(index: Index, vector: Vectors | None) -> Scores:
    scores = np.zeros(index.size, np.float32)
    if vector is not None and index.contrast:
        cosines = index.contrast.cosines(vector)
        # A fact that waits for its vector competes as an average one, on its keywords.
        scores[:] = cosines.mean()
        scores[index.embedded] = cosines
    return scores


def date(index: Index, period: dates.Period | None) -> Scores:
    """1 for facts said in the period, fading to 0 around it."""
    if period is None:
        return np.zeros(index.size, np.float32)
    early = (period.first.toordinal() - index.said_on) / _HALF_LIFE_BEFORE
    late = (index.said_on - period.last.toordinal()) / _HALF_LIFE_AFTER
    halvings = np.maximum(early, late).clip(min=0)
    return np.where(halvings <= 3, 0.5**halvings, 0).astype(np.float32)


def hops(index: Index, scores: Scores, *, seeds: NDArray[np.bool_], question: str) -> Scores:
    """One step from the best matches, through a name they bring up, to other facts that hold it."""
    lift = np.zeros(index.size, np.float32)
    asked = set(words.words(question))
    for seed in best_first(scores)[:_HOP_SEEDS]:
        for name in index.names_in(seed) if seeds[seed] else ():
            if asked.isdisjoint(name):
                rows = index.holders(name)
                # Twice: a common name is weaker evidence, and it lifts more facts over the true matches.
                share = HOP * index.keywords.rarity(len(rows) - 1) ** 2
                lift[rows] = np.maximum(lift[rows], share * (scores[seed] - scores[rows]))
    return lift


def said_together(index: Index, spreads: Scores) -> Scores:
    """The chance that the answer is another fact of the same conversation, less where that tells little."""
    chances = np.exp(spreads - spreads.max())
    chances /= chances.sum()
    together = np.bincount(index.occasions, chances)[index.occasions] - chances
    telling = 1 - np.bincount(index.occasions)[index.occasions] / index.size
    return np.asarray(together * telling, np.float32)


def recency(index: Index, now: datetime) -> Scores:
    age = np.maximum(0, now.timestamp() - index.said_at)
    return np.asarray(0.5 ** (age / _RECENCY_HALF_LIFE), np.float32)


def related(index: Index, query: Query, *, on_subject: NDArray[np.bool_] | None = None) -> NDArray[np.bool_]:
    """Which facts are close enough in meaning to be listed with no word in common.

    Less is asked of those `on_subject`, which has an entry for each of the index's vectors.
    """
    close = np.zeros(index.size, bool)
    # The vector of "su" or "the" means nothing.
    has_word = any(len(stem) > 2 or not stem.isascii() for stem in words.stems(query.text))
    if has_word and query.vector is not None and len(index.vectors):
        cosines = index.vectors @ query.vector
        # Some embedders find any two texts close, which shows once there are enough facts to compare.
        usual = float(np.median(cosines)) + spread(cosines) if len(cosines) >= USUAL_MATCHES else 0
        bars = np.full(len(cosines), max(_RELATED, usual))
        if on_subject is not None:
            bars[on_subject] = _RELATED_ON_SUBJECT
        close[index.embedded] = cosines >= bars
    return close


def prefixes(index: Index, query: str) -> Scores:
    """How many typed words start a word of each fact. No stem matches a word that is still being typed."""
    # A last word such as "the" may be the start of "theatre", but beside others it would match too much.
    typed, meant = words.words(query), words.acronyms(query)
    starts = {word for word in typed if word not in words.FUNCTION_WORDS or word in meant} or set(typed[-1:])
    hits = [sum(any(word.startswith(start) for word in text) for start in starts) for text in index.words]
    return np.array(hits, np.float32)
