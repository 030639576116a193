"""Telling which passages carry something forgotten, from an `Erasure` that holds none of its words."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cache
from uuid import UUID

from django.utils.crypto import salted_hmac

from memories.models import Erasure, Passage
from memories.text import names, sentences, words

# Long words are rarely common ones, in any language.
_LONG_STEM = 6
# Longer than a year.
_LONG_NUMBER = 5


def marks(user_id: int, wording: str) -> dict[str, list[str]]:
    """A wording as `Erasure.marks` keeps it: all its stems, and those that tell it from a look-alike."""
    return {
        "stems": sorted({_mark(user_id, stem) for stem in words.stems(wording)}),
        "telling": sorted(_mark(user_id, stem) for stem in telling_stems(wording)),
        "named": sorted(_mark(user_id, stem) for stem in _named_stems(wording)),
    }


def telling_stems(wording: str) -> set[str]:
    """Names, numbers, long words and the last word: "Miso" and not "called" in "Has a cat called Miso"."""
    stems = words.stems(wording)
    return {*_named_stems(wording), *(stem for stem in stems if len(stem) >= _LONG_STEM), *stems[-1:]}


def _named_stems(wording: str) -> set[str]:
    coded = {stem for stem in words.stems(wording) if len(stem) >= _LONG_NUMBER and not stem.isalpha()}
    return coded.union(*map(words.stems, names.find(wording)))


class Sieve:
    """Checks one user's passages, which must come in the order of their conversation."""

    def __init__(self, user_id: int, erasures: Iterable[Erasure]) -> None:
        self._mark = cache(lambda stem: _mark(user_id, stem))
        self._checks = [_Check(erasure) for erasure in erasures]

    def catches(self, passage: Passage, *, arrived_at: datetime | None = None) -> bool:
        """`arrived_at` is when its conversation was started or imported."""
        if not self._checks:
            return False
        parts = [{*map(self._mark, words.stems(part))} for part in sentences.split(passage.text)]
        whole = set().union(*parts)
        # Every check runs, since each notes the conversations that show its fact.
        verdicts = [check.catches(passage, whole, parts, arrived_at) for check in self._checks]
        return any(verdicts)

    def wordings_met(self, text: str, *, space_id: UUID | None, said_at: datetime) -> list[bool]:
        """For text that is no passage: one entry for each wording forgotten since that shares a telling word.

        It is True if the two have the very same stems.
        """
        whole = {*map(self._mark, words.stems(text))}
        return [
            own == whole
            for check in self._checks
            if said_at <= check.erasure.until and check.erasure.space_id in (None, space_id)
            for mark in whole
            for own in check.by_telling_mark.get(mark, ())
        ]

    def is_echo(self, passage: Passage) -> bool:
        return any(check.is_echo(passage) for check in self._checks)

    def note(self, passage: Passage) -> None:
        """A passage that was found by other means carries it too."""
        for check in self._checks:
            check.note(passage)

    def note_given(self, ids: Iterable[UUID]) -> None:
        """A reply that was given one of these had the fact before its eyes."""
        held = set(map(str, ids))
        for check in self._checks:
            check.given |= held

    def save(self) -> None:
        for check in self._checks:
            check.save()


class _Check:
    def __init__(self, erasure: Erasure) -> None:
        self.erasure = erasure
        self.sources = set(erasure.message_ids)
        self.given = set(erasure.fact_ids)
        self.showing = set(erasure.conversation_ids)
        self.named = {mark for wording in erasure.marks for mark in wording["named"]}
        self.by_telling_mark: dict[str, list[set[str]]] = defaultdict(list)
        for wording in erasure.marks:
            for mark in wording["telling"]:
                self.by_telling_mark[mark].append(set(wording["stems"]))

    def catches(
        self, passage: Passage, whole: set[str], parts: Sequence[set[str]], arrived_at: datetime | None
    ) -> bool:
        if self.erasure.everything:
            return self._was_cleared(passage, arrived_at or passage.said_at)
        caught = str(passage.turn_id) in self.sources or self._states(passage, whole, parts)
        if caught:
            self.note(passage)
        return caught

    def is_echo(self, passage: Passage) -> bool:
        """Whether it is a reply that had the fact before its eyes, from memory or from its own chat."""
        # A reply that is given it later shows that the user has restored it.
        was_given = passage.said_at <= self.erasure.created_at and not self.given.isdisjoint(passage.fact_ids)
        return passage.role == Passage.Role.ASSISTANT and (
            was_given or str(passage.conversation_id) in self.showing
        )

    def note(self, passage: Passage) -> None:
        self.showing.add(str(passage.conversation_id))
        if not passage._state.adding:
            self.given.add(str(passage.id))

    def save(self) -> None:
        erasure = self.erasure
        if self.showing != set(erasure.conversation_ids) or self.given != set(erasure.fact_ids):
            erasure.conversation_ids, erasure.fact_ids = sorted(self.showing), sorted(self.given)
            erasure.save(update_fields=("conversation_ids", "fact_ids"))

    def _states(self, passage: Passage, whole: set[str], parts: Sequence[set[str]]) -> bool:
        telling = [mark for mark in whole if mark in self.by_telling_mark]
        if telling and self.is_echo(passage):
            return True
        if self._may_echo_a_digest(passage) and not self.named.isdisjoint(whole):
            return True
        if passage.said_at > self.erasure.until or not self._reaches(passage):
            return False
        return any(
            own <= whole or any(mark in part and 2 * len(own & part) > len(own) for part in parts)
            for mark in telling
            for own in self.by_telling_mark[mark]
        )

    def _may_echo_a_digest(self, passage: Passage) -> bool:
        since, is_reply = self.erasure.since, passage.role == Passage.Role.ASSISTANT
        is_in_time = since is not None and since <= passage.said_at <= self.erasure.created_at
        return is_reply and is_in_time and self._reaches(passage)

    def _was_cleared(self, passage: Passage, arrived_at: datetime) -> bool:
        until = self.erasure.until
        is_meant = not self.showing or str(passage.conversation_id) in self.showing
        # A later reply has the cleared turns in its prompt, and may repeat any of them.
        is_old = passage.said_at <= until or passage.role == Passage.Role.ASSISTANT
        return self._reaches(passage) and is_meant and arrived_at <= until and is_old

    def _reaches(self, passage: Passage) -> bool:
        return self.erasure.space_id in (None, passage.space_id)


def _mark(user_id: int, stem: str) -> str:
    # Keyed, so that a guess at a forgotten word cannot be checked against the database alone.
    return salted_hmac(__name__, f"{user_id}:{stem}", algorithm="sha256").hexdigest()[:12]
