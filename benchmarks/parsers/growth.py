"""What an input ten times as long costs a parser: 10 times as much if it is linear, 100 if quadratic."""

import gc
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

FACTOR = 10
# Above 10, since a longer input fits the processor's caches less well.
MOST_RATIO = 25
# Under this, a limit or an early answer kept the parser from most of the input, so the row proves nothing.
LEAST_RATIO = 4
_SMALLEST, _LARGEST = 500, 256_000
_TRIES = 3

# Makes an input of about so many characters.
Shape = Callable[[int], Any]


@dataclass(frozen=True)
class Parser:
    name: str
    parse: Callable[[Any], object]
    shapes: Mapping[str, Shape]


@dataclass(frozen=True)
class Growth:
    size: int
    small: float
    large: float

    @property
    def ratio(self) -> float:
        return self.large / self.small

    @property
    def fault(self) -> str:
        if self.ratio > MOST_RATIO:
            return "worse than linear"
        return "does not read its input" if self.ratio < LEAST_RATIO else ""


def repeated(unit: str, before: str = "", after: str = "") -> Shape:
    return lambda size: before + unit * (size // len(unit)) + after


def measure(
    parse: Callable[[Any], object],
    shape: Shape,
    *,
    least: float,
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

    size = _SMALLEST
    # The first call compiles patterns and loads word lists.
    parse(shape(size))
    while (small := cost(shape(size))) < least and size < _LARGEST:
        size *= 2
    short, long = shape(size), shape(FACTOR * size)
    growth = Growth(size, min(small, cost(short)), cost(long))
    # Other work only ever adds to a reading, so the lowest is the truest.
    for _ in range(_TRIES - 1):
        if growth.fault:
            growth = Growth(size, min(growth.small, cost(short)), min(growth.large, cost(long)))
    return growth
