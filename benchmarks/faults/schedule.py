"""Which faults strike, and when."""

import random
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from benchmarks.faults import failing_model, work
from benchmarks.faults.processes import Site

# On average, from one fault to the next.
PAUSE_SECONDS = 0.72
_TRIES = 5


@dataclass(frozen=True)
class Fault:
    kind: str
    # Faults with different targets overlap. Those with the same one wait their turn.
    target: str
    # Its share of all faults, in fortieths.
    weight: int
    # Strikes once, and says whether it happened.
    strike: Callable[[], bool]


def faults(site: Site, script: failing_model.Script, rng: random.Random) -> list[Fault]:
    return [
        Fault("kill web", "web", 2, partial(site.kill_web, rng)),
        *(Fault("kill worker", "worker", 1, partial(site.kill_worker, name)) for name in work.ACTIVITIES),
        Fault("kill postgres", "postgres", 1, site.kill_postgres),
        Fault("drop connections", "postgres", 6, site.drop_connections),
        *(Fault(f"model {name}", "model", 5, partial(script.fail, name)) for name in failing_model.FAILURES),
        Fault("embedder 503", "embedder", 3, script.fail_embedder),
    ]


def deal(kinds: Sequence[Fault], *, count: int, rng: random.Random) -> list[Fault]:
    """So many faults, as near to their weights as that allows, in a seeded order."""
    claims = [((number + 0.5) / fault.weight, fault) for fault in kinds for number in range(count)]
    return rng.sample([fault for _claim, fault in sorted(claims, key=lambda pair: pair[0])[:count]], count)


def strike(
    dealt: Sequence[Fault],
    *,
    rng: random.Random,
    after_each: Callable[[], None],
    pause: float = PAUSE_SECONDS,
) -> Counter[str]:
    """Count the faults that happened, by kind. One that meets nothing is tried again, within a bound."""
    lanes = {target: ThreadPoolExecutor(1) for target in {fault.target for fault in dealt}}
    outcomes: list[tuple[str, Future[bool]]] = []
    due = time.monotonic()
    try:
        for fault in dealt:
            # By the clock, since `after_each` may have waited for the database.
            due += pause * rng.uniform(0.25, 1.75)
            time.sleep(max(0, due - time.monotonic()))
            outcomes.append((fault.kind, lanes[fault.target].submit(_insist, fault)))
            after_each()
        return Counter(kind for kind, outcome in outcomes if outcome.result())
    finally:
        for lane in lanes.values():
            lane.shutdown(cancel_futures=True)


def _insist(fault: Fault) -> bool:
    return any(fault.strike() for _ in range(_TRIES))
