"""What the benchmark's users say. Each release under test gets the same words."""

import itertools
import random

from benchmarks.load.scripted_model import ANSWER

FACTS = 50
TOWNS = ["Ghent", "Leeds", "Nantes", "Bergen", "Graz", "Split", "Cork", "Bilbao"]
_VERBS = ["keep", "rent", "share", "restore", "photograph", "collect", "design", "teach with"]
_THINGS = ["beehives", "canoes", "violins", "maps", "clocks", "kites", "looms", "telescopes", "radios"]
_PAST = [
    ("How do I clean {thing} that were stored in {town}?", "Dust the {thing} first, then use a damp cloth."),
    ("Is {number} euros too much for {thing}?", "In {town}, {thing} usually sell for less than {number}."),
    ("Plan a weekend in {town} for me.", "Take the {number} bus to the old town, and eat by the river."),
    ("My script fails on line {number}.", "Line {number} reads a file that is not there. Check its path."),
    ("What can I cook in {number} minutes?", "Fry an onion, add lentils and stock, and let it simmer."),
    ("Draft a note to my landlord in {town}.", "Dear landlord, the heating in flat {number} has broken."),
    ("Who first made {thing}?", "Nobody knows for sure, but {town} had a workshop by 1{number}."),
    ("My knee hurts after {number} steps.", "Rest it for a few days, and see a doctor if it swells."),
]


class Texts:
    def __init__(self) -> None:
        self._rng = random.Random(0)
        self._numbers = itertools.count()

    def facts(self) -> list[str]:
        chosen = self._rng.sample(list(itertools.product(_VERBS, _THINGS, TOWNS)), FACTS)
        return ["I {} {} in {}".format(*one) for one in chosen]

    def message(self) -> str:
        """Never the same twice, so no cache answers for the embedder. One in five holds a new fact."""
        number = next(self._numbers)
        verb, thing, town = map(self._rng.choice, (_VERBS, _THINGS, TOWNS))
        if number % 5 == 0:
            return f"I {verb} {number} {thing} in {town}."
        return f"What would be a fair price for {number} {thing} from {town}, delivery included?"

    def long_chat(self, turns: int) -> list[str]:
        return [text for _ in range(turns) for text in (self.message(), ANSWER)]

    def past_chat(self, turns: int) -> list[str]:
        """On several subjects, some of which later messages touch."""
        texts: list[str] = []
        for exchange in self._rng.choices(_PAST, k=turns):
            thing, town, number = (
                self._rng.choice(_THINGS),
                self._rng.choice(TOWNS),
                self._rng.randrange(100, 999),
            )
            texts += (text.format(thing=thing, town=town, number=number) for text in exchange)
        return texts
