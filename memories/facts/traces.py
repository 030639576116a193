"""Finding and removing a fact's words from the other places in memory that may hold them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from functools import cached_property
from itertools import chain
from typing import Any
from uuid import UUID

import numpy as np
from django.db.models import Q

from accounts.models import User
from memories.facts import sieve
from memories.models import Digest, Revision, Statement
from memories.store import contents, queries, rows, statement_rows
from memories.store.queries import ALL_SPACES
from memories.text import sentences, words

GAP = "…"
# The cosine at which a sentence is on a fact's subject. It catches translations, which share no word.
NEAR_MEANING = 0.55
# The cosine at which it is taken to say the fact.
SAME_MEANING = 0.7
# The user's lock is held meanwhile, and a whole history may be waiting. Past this, only words are compared.
MOST_EMBEDDED = 300
_FIRST_PERSON = re.compile(r"^I (\w+)(?= )", re.IGNORECASE)
_CLAUSE_BREAK = re.compile(r"([,;:]?\s(?:and|but|et|mais)\s|[,;:]\s+)")
_GAPS = re.compile(rf"{GAP}(?:\W*{GAP})+")


class Likeness(IntEnum):
    NONE = 0
    NEAR = 1
    SAME = 2


@dataclass(frozen=True)
class Trace:
    """Every wording that some facts have had, and where they were said."""

    texts: tuple[str, ...]
    quotes: tuple[str, ...] = ()
    conversation_ids: frozenset[str] = frozenset()
    message_ids: frozenset[str] = frozenset()
    # None for Everywhere.
    space_id: UUID | None = None

    @property
    def reach(self) -> Q:
        """Selects the rows in the trace's space. The same words in another space are another fact."""
        return Q(space=self.space_id) if self.space_id else Q()

    @cached_property
    def wordings(self) -> dict[str, set[str]]:
        """The stems of each text."""
        return {text: set(words.stems(text)) for text in self.texts}

    @cached_property
    def stems(self) -> set[str]:
        return set().union(*self.wordings.values())

    def is_worded_in(self, text: str) -> bool:
        """Whether a text holds most of one of the wordings."""
        present = set(words.stems(text))
        return any(
            2 * len(own & present) > len(own) if own else words.fold(wording) in words.fold(text)
            for wording, own in self.wordings.items()
        )

    def stated_in(self, texts: Sequence[str], *, on_doubt: bool) -> set[str]:
        """The sentences that hold most of a wording or mean the same. On doubt, a telling word is enough."""
        telling = set().union(*map(sieve.telling_stems, self.texts)) if on_doubt else set()
        found = {text for text in texts if self.is_worded_in(text) or telling.intersection(words.stems(text))}
        bar = NEAR_MEANING if on_doubt else SAME_MEANING
        cosines = self._cosines(texts[:MOST_EMBEDDED])
        return found | {text for text, row in zip(texts, cosines, strict=False) if max(row) >= bar}

    def likeness(self, texts: Sequence[str]) -> list[Likeness]:
        """The one judge of what states the same fact. SAME gets a text erased, and NEAR gets it reviewed.

        So SAME takes proof: the fact's own words, all of them and in order. Shared words and close vectors
        also join "I am a nurse" to "She is not a nurse". Put the texts that matter most first.
        """
        # "Yes", or a sentence that gave two facts, is a quote but not a wording of the fact.
        full_quotes = [quote for quote in self.quotes if set(words.stems(quote)) in self.wordings.values()]
        own = {_claim(text) for text in (*self.texts, *full_quotes)}
        cosines = self._cosines(texts[:MOST_EMBEDDED])
        cosines += [[]] * (len(texts) - len(cosines))
        return [
            Likeness.SAME if _claim(text) in own else self._resemblance(text, row)
            for text, row in zip(texts, cosines, strict=True)
        ]

    def _resemblance(self, text: str, cosines: Sequence[float]) -> Likeness:
        shares_words = not self.stems.isdisjoint(words.stems(text)) or self.is_worded_in(text)
        return Likeness.NEAR if shares_words or max(cosines, default=0) >= NEAR_MEANING else Likeness.NONE

    def _cosines(self, texts: Sequence[str]) -> list[list[float]]:
        """Of each text to each wording, or nothing while the embedder is down."""
        embeddings = contents.embed([*self.wordings, *texts]) if texts and self.texts else []
        if not embeddings or embeddings[0].vector is None:
            return []
        vectors = np.array([embedding.vector for embedding in embeddings])
        own = len(self.wordings)
        return list((vectors[own:] @ vectors[:own].T).tolist())


def of(documents: Iterable[dict[str, Any]], *, space_id: UUID | None = None) -> Trace:
    known = list(documents)

    def values(key: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(document[key] for document in known if document[key]))

    sources = frozenset(values("conversation_id")), frozenset(values("message_id"))
    return Trace(values("text"), values("quote"), *sources, space_id)


def trim_quotes(user: User, trace: Trace) -> None:
    """Cut the trace's words from other facts' quotes of the same message, and from those that state it."""
    facts = queries.facts_of(user, ALL_SPACES)
    reached = set(facts.filter(trace.reach).values_list("id", flat=True))
    quoting = list(facts.exclude(document__quote=""))
    revisions = list(Revision.objects.filter(user=user, after__isnull=False))
    quotes = {fact.quote for fact in quoting}
    quotes |= {one["quote"] for revision in revisions for one in (revision.before, revision.after) if one}
    parts = {quote: parts_of(quote) for quote in quotes if trace.is_worded_in(quote)}
    likeness = _judged(trace, chain(*parts.values()))
    stating = {quote for quote in parts if any(likeness[part] is Likeness.SAME for part in parts[quote])}

    def trimmed(document: dict[str, Any], fact_id: UUID | None) -> dict[str, Any]:
        states_it = fact_id in reached and document["quote"] in stating
        return (
            _without(trace, document)
            if states_it or document["message_id"] in trace.message_ids
            else document
        )

    for fact in quoting:
        if (document := trimmed(fact.document, fact.id)) != fact.document:
            rows.change(fact, document=document)
    for revision in revisions:
        old = (revision.before, revision.after)
        new = tuple(document and trimmed(document, revision.fact_id) for document in old)
        if new != old:
            revision.before, revision.after = new
            revision.save(update_fields=("before", "after"))


def drop_digests(user: User, trace: Trace, *, on_doubt: bool = False) -> int:
    """Delete the digests that state the trace, and count them. With `on_doubt`, also those that may."""
    digests = Digest.objects.filter(trace.reach, user=user)
    lines = [
        (one.id, line)
        for one in digests
        for text in (one.text, *one.pending)
        for line in sentences.split(text)
    ]
    stating = trace.stated_in([line for _id, line in lines], on_doubt=on_doubt)
    return digests.filter(id__in=[digest_id for digest_id, line in lines if line in stating]).delete()[0]


def scrub_statements(user: User, trace: Trace, *, before: datetime | None = None) -> None:
    """Cut the trace out of text that waits to be learned, so that no job can bring it back.

    The rest of each statement is still learned. If it merely resembles the trace, it goes through review.
    With `before`, what was said later is left alone: saying it again counts.
    """
    waiting = Statement.objects.filter(trace.reach, user=user, status__in=Statement.OPEN).order_by("-said_at")
    statements = list(waiting.filter(said_at__lt=before) if before else waiting)
    likeness = _judged(trace, texts_of(statements))

    for statement in statements:
        earlier = (statement.text, statement.context, statement.needs_review)
        scrub(statement, likeness)
        if not words.WORD.search(statement.text):
            statement_rows.drop(Statement.objects.filter(id=statement.id))
        elif (statement.text, statement.context, statement.needs_review) != earlier:
            statement.save(update_fields=("text", "context", "needs_review"))


def texts_of(statements: Sequence[Statement]) -> list[str]:
    """All that `scrub` needs the likeness of, the statements' own words first."""
    turns = (turn["content"] for statement in statements for turn in statement.context)
    return list(chain(*(parts_of(statement.text) for statement in statements), turns))


def scrub(statement: Statement, likeness: dict[str, Likeness]) -> None:
    """Cut what states a fact, mark for review what resembles it, and drop such context. Nothing is saved."""
    rest, statement.text = statement.text, ""
    for sentence in sentences.split(rest):
        gap, _sentence, rest = rest.partition(sentence)
        kept = _other_clauses(sentence, likeness)
        statement.text += gap + kept
        statement.needs_review |= any(likeness[part] for part in parts_of(sentence) if part in kept)
    statement.text += rest
    statement.context = [turn for turn in statement.context if not likeness[turn["content"]]]


def _claim(text: str) -> str:
    """Equal for "I collect orchids." and "Collects orchids", the two ways in which a fact is worded."""
    return words.fingerprint(_FIRST_PERSON.sub(r"\1s", text.strip()))


def _judged(trace: Trace, texts: Iterable[str]) -> dict[str, Likeness]:
    distinct = list(dict.fromkeys(texts))
    return dict(zip(distinct, trace.likeness(distinct), strict=True))


def _clauses(sentence: str) -> list[str]:
    return _CLAUSE_BREAK.split(sentence)[::2]


def parts_of(text: str) -> list[str]:
    """Each sentence, and each of its clauses."""
    return [part for sentence in sentences.split(text) for part in (sentence, *_clauses(sentence)) if part]


def _other_clauses(sentence: str, likeness: dict[str, Likeness]) -> str:
    """A sentence without the clauses that state the fact. It is left whole if nothing can be cut."""
    if likeness[sentence] is Likeness.SAME:
        return ""
    clauses, breaks = _clauses(sentence), ["", *_CLAUSE_BREAK.findall(sentence)]
    kept = ""
    for before, clause, following in zip(breaks, clauses, [*clauses[1:], clauses[-1]], strict=True):
        # In "I have a cat and a dog", the second clause means nothing without the first.
        is_needed = words.words(clause)[:1] != words.words(following)[:1]
        if is_needed or likeness.get(clause) is not Likeness.SAME:
            kept += (before if kept else "") + clause
    return kept and kept.rstrip(".!?") + sentence[len(sentence.rstrip(".!?")) :]


def _without(trace: Trace, document: dict[str, Any]) -> dict[str, Any]:
    quote = document["quote"]
    # A quote that both facts share whole says nothing about which words were whose.
    narrower = [own for own in trace.quotes if own != quote and own in quote]
    unwanted = trace.stems.union(*map(words.stems, narrower)) - set(words.stems(document["text"]))
    quote = words.WORD.sub(lambda word: GAP if unwanted & set(words.stems(word[0])) else word[0], quote)
    return {**document, "quote": _GAPS.sub(GAP, quote)}
