"""Facts arranged for ranking. Building an index touches no database and no model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from functools import cached_property
from itertools import compress
from typing import Any
from uuid import UUID

import numpy as np

from memories.recall.contrast import Contrast
from memories.recall.keywords import Keywords
from memories.recall.upcoming import Schedule
from memories.store import ratings
from memories.text import dates, names, words
from providers.embedding import Vectors

# In one process, at about 10 kB each with the default embedder.
MOST_CACHED_FACTS = 10_000


@dataclass(frozen=True)
class Entry:
    """A fact as an index reads it. After a write, the next index takes over those that are unchanged."""

    id: UUID
    document: dict[str, Any]
    pinned: bool = False
    # None until the embedder in use has seen the fact.
    vector: Vectors | None = None
    checksum: int = 0
    _read: dict[tzinfo, "_Reading"] = field(default_factory=dict, compare=False, repr=False)

    def reading(self, zone: tzinfo) -> "_Reading":
        if zone not in self._read:
            self._read[zone] = _Reading(self, zone)
        return self._read[zone]


class Index:
    """Row `n` of every attribute describes the same fact. Threads share an index, so it never changes."""

    def __init__(self, entries: Sequence[Entry], *, zone: tzinfo) -> None:
        self.entries, self.size = entries, len(entries)
        self.ids = [entry.id for entry in entries]
        self._readings = read = [entry.reading(zone) for entry in entries]
        self.weights = [one.weight for one in read]
        self.standing = [one.is_standing for one in read]
        self.said_at = np.array([one.said_at for one in read])
        self.said_on = np.array([one.said_on for one in read])
        # Facts that were said together share a number.
        self.occasions = np.unique([one.occasion for one in read], return_inverse=True)[1]

        self.embedded = np.array([entry.vector is not None for entry in entries], bool)
        self.vectors: Vectors = np.array([e.vector for e in entries if e.vector is not None], np.float32)
        self.contrast = Contrast(self.vectors) if len(self.vectors) else None

        self.words = [one.words for one in read]
        self.keywords = Keywords([one.terms for one in read])
        self._names = set[names.Name]().union(*(one.names for one in read))

    def names_in(self, row: int) -> set[names.Name]:
        """The names that a fact holds, of those that any fact gives as a name."""
        return names.mentions([self.words[row]], self._names)[0]

    def holders(self, name: names.Name) -> list[int]:
        rows = [row for row, text in enumerate(self.words) if name[0] in text]
        return list(compress(rows, names.mentions([self.words[row] for row in rows], [name])))

    @cached_property
    def schedules(self) -> list[Schedule]:
        """Read on first use, since only a prompt needs them."""
        return [one.schedule for one in self._readings]


class _Reading:
    """What is worked out from one fact alone."""

    def __init__(self, entry: Entry, zone: tzinfo) -> None:
        self._document = document = entry.document
        self._zone = zone
        importance = document.get("importance", ratings.UNRATED)
        self.weight = ratings.weight(importance)
        self.is_standing = entry.pinned or document["kind"] != "fact" or importance == "vital"
        said = datetime.fromisoformat(document["said_at"])
        self.said_at, self.said_on = said.timestamp(), dates.local_day(said, zone).toordinal()
        self.occasion = document["conversation_id"] or document["said_at"]

        text = document["text"]
        self.words, terms = words.words(text), words.search_terms(text)
        # A relation may be worded otherwise than the text: "sister of" for "ma sœur".
        related = {term for one in document["relations"] for term in words.search_terms(one["relation"])}
        self.terms = Counter([*terms, *related.difference(terms)])
        guessed = (key for name in names.find(text) if (key := names.key(name)))
        self.names = {*names.declared(document), *guessed}

    @cached_property
    def schedule(self) -> Schedule:
        return Schedule.of(self._document, self._zone)
