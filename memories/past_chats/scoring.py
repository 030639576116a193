"""Scoring passages against a question: pure functions of the candidates and what is known of the rest."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import cached_property
from uuid import UUID

import numpy as np

from memories.past_chats.candidates import Candidate
from memories.recall.keywords import Scores
from memories.recall.ranking import Query
from memories.text import calendar_words, dates, names, words
from providers.embedding import Vectors, unit_rows

# Weights count in spreads: standard deviations of the question's cosines with a sample of the passages.
KEYWORDS = 2.0
DATE = 4.0
LENGTH = 0.5
# Shares of other passages' scores: the best of each message at these distances, and of the conversation.
NEIGHBOURS = {-2: 0.15, -1: 0.25, 1: 0.2, 2: 0.15}
CONVERSATION = 0.5

_LEAST_SPREAD = 0.05
# Fewer passages than this have no mean or spread worth the name.
_ENOUGH = 30
_USUAL_SPREAD = 0.12
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.5
# People tell of a thing in the days after it.
DAYS_AFTER = 7
_HALF_LIFE = 2


@dataclass(frozen=True)
class Question:
    """A question, and how it stands to the user's passages as a whole."""

    # The message, then its context if it cannot stand alone.
    asked: Sequence[Query]
    # For each of its stems, from 0 for one that every passage holds to 1 for one that a single one does.
    rarity: dict[str, float]
    # Less than 1 for the stems of its context.
    weights: dict[str, float]
    periods: Sequence[dates.Period]
    zone: tzinfo
    # Some of the passages, taken at random, and how many there are.
    sample: Sequence[Candidate]
    total: int
    # Reading a passage's dates is slow, and several steps ask for them.
    _dated: dict[UUID, float] = field(default_factory=dict, init=False)

    @cached_property
    def _sampled(self) -> Vectors:
        return np.array([one.vector for one in self.sample if one.vector is not None], np.float32)

    def meaning(self, pool: Sequence[Candidate]) -> Scores:
        """In spreads. A passage that waits for its vector competes as an average one, on its keywords."""
        scores = np.zeros(len(pool), np.float32)
        rows, vectors = embedded(pool)
        if not rows:
            return scores
        enough = len(self._sampled) >= _ENOUGH
        centre = self._sampled.mean(axis=0) if enough else 0
        asked = [query for query in self.asked if query.vector is not None]
        weights = np.array([query.weight for query in asked], np.float32)
        query = weights @ unit_rows(np.array([query.vector for query in asked]) - centre)
        query /= max(float(np.linalg.norm(query)), 1e-6)
        cosines = unit_rows(vectors - centre) @ query
        usual = unit_rows(self._sampled - centre) @ query if enough else cosines
        spread = max(float(usual.std()), _LEAST_SPREAD) if enough else _USUAL_SPREAD
        scores[rows] = (cosines - usual.mean()) / spread
        return scores

    def keywords(self, pool: Sequence[Candidate]) -> Scores:
        """BM25, in which a rare stem of a passage of the usual length counts for 1."""
        lengths = np.array([one.length for one in pool], np.float32)
        norms = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * lengths / self._usual_length)
        scores = np.zeros(len(pool), np.float32)
        for stem, weight in self.weights.items():
            times = np.array([one.times(stem) for one in pool], np.float32)
            scores += weight * self.rarity[stem] * times * (_SATURATION + 1) / (times + norms)
        return scores

    def coverage(self, pool: Sequence[Candidate]) -> Scores:
        """How much of the message's own wording each passage holds, with rare stems counting most."""
        own = {stem: self.rarity[stem] for stem, weight in self.weights.items() if weight == 1}
        held = [sum(rarity for stem, rarity in own.items() if one.times(stem)) for one in pool]
        return np.array(held, np.float32) / max(sum(own.values()), 1)

    def naming(self, pool: Sequence[Candidate]) -> Scores:
        """The rarity of the rarest of the message's names that each passage holds."""
        written = {word for name in names.find(self.asked[0].text) for word in words.words(name)}
        written = written.difference(calendar_words.all_months(), calendar_words.all_weekdays())
        named = {term for word in written for term in words.search_terms(word)}
        if not named:
            return np.zeros(len(pool), np.float32)
        held = ([self.rarity.get(stem, 0) for stem in named if one.times(stem)] for one in pool)
        return np.array([max(own, default=0) for own in held], np.float32)

    def date(self, pool: Sequence[Candidate]) -> Scores:
        """1 for what was said in a period or speaks of it, as "yesterday" does. Less for the days after."""
        if not self.periods:
            return np.zeros(len(pool), np.float32)
        self._dated.update({one.id: self._date(one) for one in pool if one.id not in self._dated})
        return np.array([self._dated[one.id] for one in pool], np.float32)

    def substance(self, pool: Sequence[Candidate]) -> Scores:
        """Below 0 for a passage shorter than most: "Nice, which one?" seldom answers anything."""
        lengths = np.array([one.length for one in pool], np.float32)
        return np.asarray(np.log((lengths + 1) / (self._usual_length + 1)).clip(-2, 0.5), np.float32)

    @cached_property
    def _usual_length(self) -> float:
        return max(1.0, sum(one.length for one in self.sample) / max(1, len(self.sample)))

    def _date(self, passage: Candidate) -> float:
        day = dates.local_day(passage.said_at, self.zone)
        days = ((day - one.last).days for one in self.periods if day >= one.first)
        if (late := min(days, default=math.inf)) <= 0:
            return 1
        if late > DAYS_AFTER:
            return 0
        told = dates.past_periods(passage.text, today=day) if passage.from_user else []
        if any(one.overlaps(period) for one in told for period in self.periods):
            return 1
        return float(0.5 ** (1 + (late - 1) / _HALF_LIFE))


def embedded(pool: Sequence[Candidate]) -> tuple[list[int], Vectors]:
    """The rows of the passages that have a vector, and those vectors."""
    rows = [row for row, one in enumerate(pool) if one.vector is not None]
    return rows, np.array([pool[row].vector for row in rows], np.float32)


def rarity(holders: float, total: int) -> float:
    """Inverse document frequency, scaled so that a stem of one passage weighs 1 in a history of any size."""
    return math.log((total + 1) / (min(max(holders, 1), total) + 0.5)) / math.log((total + 1) / 1.5)


def in_context(pool: Sequence[Candidate], own: Scores) -> Scores:
    """Add to each score a share of those around it: an answer seldom repeats the words of its question."""
    # Numbers, because hashing a UUID is slow.
    places = [(one.conversation_id.int, one.position) for one in pool]
    by_message = defaultdict[tuple[int, int], float](float)
    by_conversation = defaultdict[int, float](float)
    for (chat, position), score in zip(places, own.tolist(), strict=True):
        by_message[chat, position] = max(by_message[chat, position], score)
        by_conversation[chat] = max(by_conversation[chat], score)
    around = [
        sum(share * by_message[chat, position + at] for at, share in NEIGHBOURS.items())
        + CONVERSATION * by_conversation[chat]
        for chat, position in places
    ]
    return own + np.array(around, np.float32)
