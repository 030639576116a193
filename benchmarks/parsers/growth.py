"""What an input ten times as long costs a parser: 10 times as much if it is linear, 100 if quadratic."""

import gc
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

FACTOR = 10
# Above 10, since a longer input fits the processor's caches less well.
MOST_RATIO = 25
# Any other ratio is taken again with a larger input. Fixed or linear costs can hide a faster growth, and a
# parser that reads in windows is linear only above the size of one.
_PLAINLY_LINEAR, _PLAINLY_WORSE = (5, 14), 50
_SMALLEST, _LARGEST = 500, 256_000
_TRIES = 3

# Makes an input of about so many characters.
Shape = Callable[[int], Any]


@dataclass(frozen=True)
class Parser:
    name: str
    parse: Callable[[Any], object]
    shapes: Mapping[str, Shape]
    smallest: int = _SMALLEST


@dataclass(frozen=True)
class Growth:
    size: int
    small: float
    large: float

    @property
    def ratio(self) -> float:
        return self.large / self.small

    @property
    def is_worse_than_linear(self) -> bool:
        return self.ratio > MOST_RATIO


def repeated(unit: str, before: str = "", after: str = "") -> Shape:
    return lambda size: before + unit * (size // len(unit)) + after


def measure(
    parse: Callable[[Any], object],
    shape: Shape,
    *,
    least: float,
    smallest: int = _SMALLEST,
    meter: Callable[[], float] = time.thread_time,
) -> Growth:
    """The size doubles until it costs `least` on the meter, so that fixed costs do not hide the growth."""

    def cost(given: Any) -> float:
        # A collection costs as much as all that is alive, which is no work of the parser.
        gc.disable()
        try:
            started = meter()
            parse(given)
            return meter() - started
        finally:
            gc.enable()

    def at(size: int) -> Growth:
        short, long = shape(size), shape(FACTOR * size)
        growth = Growth(size, min(cost(short), cost(short)), cost(long))
        # Other work only ever adds to a reading, so the lowest is the truest.
        for _ in range(_TRIES - 1):
            if growth.ratio > _PLAINLY_LINEAR[1]:
                growth = Growth(size, min(growth.small, cost(short)), min(growth.large, cost(long)))
        return growth

    size = smallest
    # The first call compiles patterns and loads word lists.
    parse(shape(size))
    while cost(shape(size)) < least and size < _LARGEST:
        size *= 2
    growth = at(size)
    is_clear = growth.ratio > _PLAINLY_WORSE or _PLAINLY_LINEAR[0] <= growth.ratio <= _PLAINLY_LINEAR[1]
    return growth if is_clear or size >= _LARGEST else at(min(4 * size, _LARGEST))
