"""How much of a prompt memory may take. Chat and "Try a question" must agree on it."""

from dataclasses import dataclass

from memories.recall.block_format import ACKNOWLEDGEMENT, SURE_ACKNOWLEDGEMENT
from providers.chat import ChatModel
from providers.tokens import count_tokens

MEMORY_SHARE = 0.3
# More facts than this distract a model, however large its window.
MOST_MEMORY_TOKENS = 2000
# Facts and excerpts together. Facts are served first.
WHOLE_SHARE = 0.5
EXCERPT_SHARE = 0.38
# A small model reads slowly, and loses the question in a long prompt.
SMALL_EXCERPT_SHARE = 0.2
# Excerpts grow no further in a prompt that has more tokens than this.
_LARGEST_BUDGET = 12_000
# In characters for each token of the prompt: the quoted messages, and all of memory.
_QUOTED, _WHOLE = 2 / 3, 1.49
# The roles and separators of the exchange in which a small model is given its memory.
_OPENING_TOKENS = 10


@dataclass(frozen=True)
class Room:
    tokens: float
    characters: float
    # The characters of the messages alone, without their dates and tags.
    quoted: float

    def __sub__(self, other: "Room") -> "Room":
        return Room(
            self.tokens - other.tokens, self.characters - other.characters, self.quoted - other.quoted
        )

    def __mul__(self, share: float) -> "Room":
        return Room(self.tokens * share, self.characters * share, self.quoted * share)

    def covers(self, other: "Room") -> bool:
        return (
            self.tokens >= other.tokens
            and self.characters >= other.characters
            and self.quoted >= other.quoted
        )


def memory_budget(model: ChatModel) -> int:
    """For facts, digests and the rules that go with them."""
    return min(int(model.prompt_budget * MEMORY_SHARE), MOST_MEMORY_TOKENS)


def whole_budget(model: ChatModel) -> int:
    """For all of memory, excerpts included."""
    return min(int(model.prompt_budget * WHOLE_SHARE), memory_budget(model) + _excerpt_tokens(model))


def excerpt_room(model: ChatModel, *, beside: str, most_tokens: int | None = None) -> Room:
    """What is left for excerpts `beside` the rest of memory."""
    whole = whole_budget(model) if most_tokens is None else min(whole_budget(model), most_tokens)
    if model.small:
        whole -= _OPENING_TOKENS
        told = beside.removesuffix(ACKNOWLEDGEMENT).removesuffix(SURE_ACKNOWLEDGEMENT)
        beside = f"{told}\n{SURE_ACKNOWLEDGEMENT}"
    size = min(model.prompt_budget, _LARGEST_BUDGET)
    return Room(
        tokens=min(_excerpt_tokens(model), whole - count_tokens(f"{beside}\n", small=model.small)),
        characters=size * _WHOLE - len(beside) - 1,
        quoted=size * _QUOTED,
    )


def _excerpt_tokens(model: ChatModel) -> int:
    share = SMALL_EXCERPT_SHARE if model.small else EXCERPT_SHARE
    return int(min(model.prompt_budget, _LARGEST_BUDGET) * share)
