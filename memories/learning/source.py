"""One message as the source of facts: which of its words are the user's own, and what they ask for."""

from dataclasses import dataclass
from functools import cached_property

from common import patterns
from memories.learning import commands, quotes
from memories.learning.opinion import Opinion
from memories.learning.quotes import Span
from memories.models import Statement
from memories.text import pastes, words
from memories.text.secrets import REDACTED
from providers.judge.marks import Mark

_THEN_A_SECRET = patterns.compile(rf"(?:[^\w,;.!?\n]+\w+){{0,2}}[^\w,;.!?\n]*{patterns.escape(REDACTED)}")


@dataclass(frozen=True)
class Source:
    """`opinion` is None while the judge is loading or missing."""

    statement: Statement
    opinion: Opinion | None

    @cached_property
    def orders(self) -> list[commands.Order]:
        return commands.orders_in(self.statement.text)

    @cached_property
    def marks(self) -> list[Mark]:
        return self.opinion.marks(self.statement) if self.opinion else []

    def words_at(self, span: Span) -> str:
        return self.statement.text[slice(*span)]

    def clause_around(self, span: Span, *, wording: str) -> Span:
        """What the judge marks around a quote, or an order names, if that has what the wording takes from it.

        Otherwise it is the whole sentence.
        """
        found = [mark.span for mark in self.marks if mark.overlaps(*span) and "leans_back" not in mark.flags]
        found = found or [order.span for order in self.orders if order.overlaps(*span)]
        taken = set(words.stems(wording)) & set(words.stems(self.words_at(span)))
        if found and taken <= set(words.stems(self.words_at(clause := (found[0][0], found[-1][1])))):
            return clause
        return quotes.sentence_around(span, self.statement.text)

    def command_at(self, span: Span) -> str:
        return next((order.command for order in self.orders if order.overlaps(*span)), "")

    def asks_to_forget(self, span: Span) -> bool:
        is_marked = any(mark.overlaps(*span) and "forget" in mark.flags for mark in self.marks)
        return is_marked or self.command_at(span) == "forget"

    @property
    def reads_as_order_to_forget(self) -> bool:
        """To the judge, whatever its words."""
        return any("forget" in mark.flags and not self.is_pasted(mark.span) for mark in self.marks)

    def to_remember(self) -> list[Span]:
        """The words that the user asks to have remembered."""
        ordered = [order.span for order in self.orders if order.command == "remember"]
        marked = [
            mark.span for mark in self.marks if mark.flags & {"remember", "needs_turns"} == {"remember"}
        ]
        return ordered or marked or (self.foreign_spans if self.statement.insisted else [])

    @cached_property
    def foreign_spans(self) -> list[Span]:
        """What is surely pasted, though nothing marks its end."""
        mail = pastes.mail(self.statement.text)
        judged = self.opinion.foreign_spans(self.statement) if self.opinion else []
        return [(mail.start, mail.stop)] if mail else judged

    def holds_secret(self, span: Span) -> bool:
        """What leads up to one, such as "my password is", counts too."""
        return REDACTED in self.words_at(span) or bool(_THEN_A_SECRET.match(self.statement.text, span[1]))

    def is_pasted(self, span: Span) -> bool:
        if self.statement.insisted:
            return False
        is_foreign = self.opinion is not None and self.opinion.is_foreign(self.statement, span)
        return is_foreign or span[0] in pastes.mail(self.statement.text)
