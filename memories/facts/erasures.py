"""Forgetting in past chats. The chats themselves are never touched, and the caller holds the user's lock."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from uuid import UUID

import numpy as np
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from accounts.models import User
from memories.facts import sieve, traces
from memories.models import Centre, Digest, Erasure, Passage, Space, Statement
from memories.store import contents, passage_rows
from memories.text import inflections, words
from providers.embedding import unit_rows

# The user's lock is held meanwhile, so meaning is compared for the likeliest sentences only.
_MOST_WORDINGS = 8
_CANDIDATES = 12
_MOST_SENTENCES = 120
_STEMS_AT_ONCE = 200
_READ = ("conversation_id", "turn_id", "space", "position", "index", "role", "said_at", "text", "fact_ids")


@dataclass(frozen=True)
class Taken:
    """How much of past chats went."""

    passages: int = 0
    digests: int = 0

    def __add__(self, other: "Taken") -> "Taken":
        return Taken(self.passages + other.passages, self.digests + other.digests)

    def __str__(self) -> str:
        """A sentence for the user, or nothing if nothing went."""
        passages = ngettext("%(count)d passage", "%(count)d passages", self.passages)
        digests = ngettext("%(count)d digest", "%(count)d digests", self.digests)
        counted = ((passages, self.passages), (digests, self.digests))
        parts = [text % {"count": count} for text, count in counted if count]
        return _("Taken out of past chats: %(what)s.") % {"what": ", ".join(parts)} if parts else ""

    def after(self, notice: str) -> str:
        return f"{notice} {self}".strip()


def forget(
    user: User, trace: traces.Trace, *, fact_ids: Iterable[UUID] = (), order: Statement | None = None
) -> Taken:
    """Erase the passages and digests that carry a trace, and keep later arrivals from bringing it back."""
    erasure = Erasure.objects.create(
        user=user,
        space_id=trace.space_id,
        marks=[sieve.marks(user.pk, text) for text in trace.texts],
        fact_ids=sorted(map(str, fact_ids)),
        message_ids=sorted(trace.message_ids),
        conversation_ids=sorted(trace.conversation_ids),
        until=order.said_at if order else timezone.now(),
        order_id=order.message_id if order else None,
    )
    standing = Passage.objects.filter(user=user).exclude(state=Passage.State.ERASED).only(*_READ)
    check = sieve.Sieve(user.pk, [erasure])
    candidates = _candidates(standing, trace)
    doomed = {passage for passage in candidates if check.catches(passage)}
    for passage in _by_meaning(user, standing.filter(trace.reach), trace, erasure, check, known=doomed):
        check.note(passage)
        doomed.add(passage)
    if doomed and user.plan.digests:
        erasure.since = min(passage.said_at for passage in doomed)
    turns = {*trace.message_ids, *(str(passage.turn_id) for passage in doomed)}
    check.note_given(Statement.objects.filter(user=user, message_id__in=turns).values_list("id", flat=True))
    # Again, for the replies that had one of those in their chat or their prompt.
    doomed |= {passage for passage in candidates if passage not in doomed and check.catches(passage)}
    check.save()

    digests = Digest.objects.filter(user=user)
    drawn_from = {*trace.conversation_ids, *(str(passage.conversation_id) for passage in doomed)}
    erasure.passages = passage_rows.erase(standing.filter(id__in=[passage.id for passage in doomed]))
    erasure.digests = digests.filter(conversation_id__in=drawn_from, edited=False).delete()[0]
    erasure.digests += traces.drop_digests(user, trace, on_doubt=True)
    erasure.save(update_fields=("passages", "digests", "since"))
    return Taken(erasure.passages, erasure.digests)


def sift_statements(user: User, statements: Sequence[Statement]) -> list[Statement]:
    """Unsaved statements of older chats, without what was forgotten after it was said. Empty ones go."""
    check = _sieve_of(user)
    for statement in statements:
        likeness = {text: _likeness(check, text, statement) for text in traces.texts_of([statement])}
        traces.scrub(statement, likeness)
    return [statement for statement in statements if words.WORD.search(statement.text)]


def sift_digests(user: User, digests: Iterable[Digest]) -> list[Digest]:
    """Those of some unsaved digests that mention nothing forgotten since their time."""
    check = _sieve_of(user)
    return [digest for digest in digests if not _likeness(check, digest.text, digest)]


def by_order(user: User, message_ids: Sequence[UUID | str]) -> dict[UUID, Taken]:
    """What each "forget that…" among some messages took out."""
    found: dict[UUID, Taken] = {}
    orders = Erasure.objects.filter(user=user, order_id__in=message_ids)
    for order_id, *counts in orders.values_list("order_id", "passages", "digests"):
        if order_id:
            found[order_id] = found.get(order_id, Taken()) + Taken(*counts)
    return found


def clear(user: User, space: Space | None = None) -> Taken:
    """Erase all that is kept of a user's chats, or of those in one space."""
    here = Q(user=user, space=space) if space else Q(user=user)
    passages = Passage.objects.filter(here)
    count = passages.exclude(state=Passage.State.ERASED).count()
    passages.delete()
    if space is None:
        for table in (Centre, Erasure):
            table.objects.filter(user=user).delete()
    Erasure.objects.create(user=user, space=space, everything=True)
    return Taken(count, Digest.objects.filter(here).delete()[0])


def move(space: Space, destination: Space, *, conversation_ids: Sequence[UUID]) -> None:
    """What was forgotten in a space follows its conversations."""
    cleared = Erasure.objects.filter(space=space, everything=True, conversation_ids=[])
    if conversation_ids:
        # It must not spread to the chats that are already there.
        cleared.update(conversation_ids=list(map(str, conversation_ids)))
    cleared.delete()
    Erasure.objects.filter(space=space).update(space=destination)


def _sieve_of(user: User) -> sieve.Sieve:
    return sieve.Sieve(user.pk, Erasure.objects.filter(user=user, everything=False))


def _likeness(check: sieve.Sieve, text: str, source: Statement | Digest) -> traces.Likeness:
    met = check.wordings_met(text, space_id=source.space_id, said_at=source.said_at)
    return traces.Likeness.SAME if any(met) else traces.Likeness.NEAR if met else traces.Likeness.NONE


def _candidates(standing: QuerySet[Passage], trace: traces.Trace) -> list[Passage]:
    found = set(standing.filter(turn_id__in=trace.message_ids))
    telling = {stem for text in trace.texts for stem in sieve.telling_stems(text)}
    # As passages are indexed.
    stems = sorted(set(map(inflections.root, telling)))
    for start in range(0, len(stems), _STEMS_AT_ONCE):
        found.update(passage_rows.with_any_stem(standing, stems[start : start + _STEMS_AT_ONCE]))
    return sorted(found, key=lambda passage: (passage.said_at, passage.position, passage.index))


def _by_meaning(
    user: User,
    reached: QuerySet[Passage],
    trace: traces.Trace,
    erasure: Erasure,
    check: sieve.Sieve,
    *,
    known: set[Passage],
) -> set[Passage]:
    """The passages that say it in other words or another language. None while the embedder is down."""
    rest = reached.exclude(id__in=[passage.id for passage in known]).order_by("-said_at")
    wordings = contents.embed(trace.texts[:_MOST_WORDINGS]) if rest.exists() else []
    if not wordings or wordings[0].vector is None:
        return set()
    embedder, own = wordings[0].model, np.array([one.vector for one in wordings], np.float32)
    centre = passage_rows.centre(user, embedder, own.shape[1])
    echoes = Q(fact_ids__has_any_keys=erasure.fact_ids) | Q(conversation_id__in=erasure.conversation_ids)
    groups = [
        *(passage_rows.nearest(rest, embedder=embedder, centred=vector - centre) for vector in own),
        rest.filter(echoes, role=Passage.Role.ASSISTANT),
        rest.exclude(embedder=embedder),
    ]
    ranked = [(rank, one) for group in groups for rank, one in enumerate(group[:_CANDIDATES])]
    likeliest = dict.fromkeys(passage for _rank, passage in sorted(ranked, key=lambda pair: pair[0]))
    said = [
        (passage, sentence)
        for passage in likeliest
        if passage.said_at <= erasure.until or check.is_echo(passage)
        for sentence in dict.fromkeys(traces.parts_of(passage.text))
        if words.stems(sentence)
    ][:_MOST_SENTENCES]
    embedded = contents.embed([sentence for _passage, sentence in said])
    if not embedded or embedded[0].vector is None:
        return set()
    closeness = (_unit([one.vector for one in embedded], centre) @ _unit(own, centre).T).max(axis=1)
    return {
        passage
        for (passage, _sentence), cosine in zip(said, closeness, strict=True)
        if cosine >= (traces.NEAR_MEANING if check.is_echo(passage) else traces.SAME_MEANING)
    }


def _unit(vectors: object, centre: passage_rows.Vector) -> passage_rows.Vector:
    return unit_rows(np.asarray(vectors, np.float32) - centre)
