"""The words of the fault benchmark. They are made up, so that no two facts resemble each other."""

import random
import re
from dataclasses import dataclass, field
from datetime import datetime

# In lower case. Python and PostgreSQL both read it.
PATTERN = "qx[a-z]{8}k"
# Opens the line of an attached file that holds a marker.
FILED = "Filed under "
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmprtvz" for vowel in "aiou"]
_FACT = re.compile(r"I collect \w+ \w+ \w+|My \w+ \w+ is \w+")


@dataclass(frozen=True)
class Forget:
    """The request that the server acknowledged."""

    sent_at: datetime
    acknowledged_at: datetime
    # False if it found that an earlier request, whose answer was lost, had done the work.
    erased: bool = True


@dataclass
class Marker:
    """A word that one user's fact holds. One that is never forgotten is a control."""

    user_id: int
    word: str
    # The fact's other words, by which a question finds it.
    subject: str
    # The messages that asked for it, once it was learned.
    questions: list[str] = field(default_factory=list)
    forget: Forget | None = None

    @property
    def fact(self) -> str:
        return f"My {self.subject} is {self.word}"


def word(rng: random.Random) -> str:
    return "".join(rng.choices(_SYLLABLES, k=4))


def new(user_id: int, rng: random.Random) -> Marker:
    return Marker(user_id, f"Qx{word(rng)}k", f"{word(rng)} {word(rng)}")


def plain_fact(rng: random.Random) -> str:
    return f"I collect {word(rng)} {word(rng)} {word(rng)}"


def fact_in(message: str) -> str:
    """The fact that a message opens with, or nothing."""
    return found[0] if (found := _FACT.match(message)) else ""


def found_in(text: str) -> set[str]:
    return {found.capitalize() for found in re.findall(PATTERN, text.lower())}
