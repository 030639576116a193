"""What a conversation has to refer to: its attachments, and long messages, which are often pastes."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from django.contrib.postgres.fields import ArrayField
from django.db.models import BinaryField, Case, Exists, F, Func, OuterRef, TextField, Value, When
from django.db.models.functions import Left

from chat.attachments import vectors
from chat.attachments.readers import passages as cutting
from chat.attachments.readers.results import Passage
from chat.models import IS_LONG, Attachment, Conversation
from common.reused_sql import fixed
from memories.models import Passage as PastPassage
from providers.embedding import Vectors
from providers.tokens import count_tokens

# These bound a turn's work. The latest come first.
MOST_ATTACHMENTS = 50
MOST_LONG_MESSAGES = 4
_LONG_MESSAGE_CHARS = 32_000
_POSITION, _IS_LONG = fixed(F("message__position")), fixed(IS_LONG)
_OPENING = fixed(Left("text", _LONG_MESSAGE_CHARS))
_IS_ALL_KEPT = fixed(
    ~Exists(PastPassage.objects.filter(message_id=OuterRef("id")).exclude(state=PastPassage.State.KEPT))
)


@dataclass(frozen=True)
class Entry:
    """A passage as a search sees it."""

    number: int
    place: int
    tokens: int
    # Only those that the question has too.
    terms: list[str]
    vector: Vectors | None = None


@dataclass(eq=False)
class Attached:
    attachment: Attachment
    # Of its message.
    position: int
    small: bool

    @property
    def name(self) -> str:
        return self.attachment.name

    @property
    def unit(self) -> str:
        """What the places of its passages count."""
        return "page" if self.attachment.pages else "line" if self.attachment.kind == "text" else ""

    @property
    def tokens(self) -> int:
        return self.attachment.small_tokens if self.small else self.attachment.tokens

    @property
    def count(self) -> int:
        return self.attachment.passage_count

    def texts(self, numbers: Collection[int] | None = None) -> list[tuple[int, int, str]]:
        """The number, place and text of some passages, or of all."""
        rows = self.attachment.passages.order_by("number")
        chosen = rows if numbers is None else rows.filter(number__in=numbers)
        return list(chosen.values_list("number", "place", "text"))

    def entries(self, terms: Collection[str], *, embedder: str | None) -> list[Entry]:
        """With the vectors of that embedder, if one is named. Those that are missing are asked for."""
        own = When(embedder=embedder or "", then="vector")
        rows = self.attachment.passages.order_by("number").values_list(
            "number",
            "place",
            "small_tokens" if self.small else "tokens",
            _SharedTerms("terms", Value(list(terms), ArrayField(TextField()))),
            Case(own, output_field=BinaryField()),
        )
        found = [
            Entry(number, place, tokens, shared, vectors.decoded(vector) if vector else None)
            for number, place, tokens, shared, vector in rows
        ]
        if embedder and any(row[-1] is None for row in rows):
            vectors.request(self.attachment)
        return found


@dataclass(eq=False)
class LongMessage:
    text: str
    position: int
    small: bool
    name = "An earlier message from the user"
    unit = ""

    @cached_property
    def tokens(self) -> int:
        return count_tokens(self.text, small=self.small)

    @property
    def count(self) -> int:
        return len(self._passages)

    def texts(self, numbers: Collection[int] | None = None) -> list[tuple[int, int, str]]:
        if numbers is None:
            return [(0, 0, self.text)]
        return [(number, 0, self._passages[number].text) for number in sorted(numbers)]

    def entries(self, terms: Collection[str], *, embedder: str | None) -> list[Entry]:
        return [
            Entry(
                number,
                0,
                one.small_tokens if self.small else one.tokens,
                [t for t in one.terms if t in terms],
            )
            for number, one in enumerate(self._passages)
        ]

    @cached_property
    def _passages(self) -> list[Passage]:
        return cutting.of_text(self.text)


Document = Attached | LongMessage


class _SharedTerms(Func):
    """The terms of the first array that are in the second, each as often as it occurs."""

    template = "ARRAY(SELECT term FROM unnest(%(expressions)s))"
    arg_joiner = ") AS term WHERE term = ANY("
    output_field = ArrayField(TextField())


def attached(conversation: Conversation, *, before: int, small: bool) -> list[Attached]:
    """The latest first."""
    sent = conversation.attachments.filter(message__position__lt=before).annotate(position=_POSITION)
    latest = sent.order_by("-position", "-created_at")[:MOST_ATTACHMENTS]
    return [Attached(one, one.position, small) for one in latest]


def long_messages(conversation: Conversation, *, before: int, small: bool) -> list[LongMessage]:
    """The latest first. One that the user has excluded, or had forgotten, is not brought back."""
    found = conversation.messages.filter(_IS_LONG, _IS_ALL_KEPT, position__lt=before).order_by("-position")
    rows = found.values_list(_OPENING, "position")[:MOST_LONG_MESSAGES]
    return [LongMessage(text, position, small) for text, position in rows]
