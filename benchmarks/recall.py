"""Recall@k of the ranking on a recall set, and the time that a turn spends on recall."""

import argparse
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import numpy as np

from benchmarks import harness

if TYPE_CHECKING:
    from accounts.models import User
    from memories.recall.memory_block import Recalled

DEPTHS = (4, 10)
HALVES = {"all": slice(None), "tuning": slice(0, None, 2), "held-out": slice(1, None, 2)}
RANKING, WARM, AFTER_WRITE = "Souvenir, ranking alone", "Souvenir, a turn", "Souvenir, after a write"
COSINE = "Plain cosine"

Row = dict[str, Any]
# From a query to the labels that each of the best facts covers.
Search = Callable[[str], list[set[str]]]


@dataclass(frozen=True)
class Turn:
    """A chat turn's call to memory, with the configured chat model's budget. No chat model is called."""

    user: "User"
    after_write: bool = False

    def timed(self, query: str) -> tuple[float, "Recalled"]:
        from accounts.model_service import current_models
        from memories.facts import spaces
        from memories.recall import budget, memory_block, recent_vectors

        if self.after_write:
            self._write()
        model, space, conversation_id = current_models.chat_model(), spaces.default(self.user), uuid4()
        # Every timed call embeds its query.
        recent_vectors.clear()
        started = time.perf_counter()
        recalled = memory_block.recall(
            user=self.user,
            space=space,
            query=query,
            conversation_id=conversation_id,
            budget=budget.memory_budget(model),
            small=model.small,
        )
        return time.perf_counter() - started, recalled

    def _write(self) -> None:
        """Change a fact and change it back, which outdates the index and leaves the ranking as it was."""
        from memories.facts import editing, spaces
        from memories.models import Revision
        from memories.store import queries
        from memories.store.contents import FactContent

        fact = queries.active(self.user, spaces.default(self.user)).earliest("id")
        original = FactContent.from_document(fact.document)
        for content in (replace(original, text="I am being benchmarked"), original):
            editing.replace(fact=fact, content=content, actor=Revision.Actor.LEARNING)


@dataclass
class Tally:
    recalls: dict[int, list[float]] = field(default_factory=lambda: defaultdict(list))
    seconds: list[float] = field(default_factory=list)

    def ask(self, side: Search | Turn, query: Row) -> None:
        # A prompt lists facts by section and age, so it has no top k to score.
        if isinstance(side, Turn):
            self.seconds.append(side.timed(query["text"])[0])
            return
        from memories.recall import recent_vectors

        recent_vectors.clear()
        started = time.perf_counter()
        covers = side(query["text"])
        self.seconds.append(time.perf_counter() - started)
        for depth in DEPTHS:
            self.recalls[depth].append(recall_at(depth, covers, query["needs"]))

    def figures(self) -> dict[str, float]:
        return {
            **{f"recall_at_{k}": round(statistics.mean(shares), 4) for k, shares in self.recalls.items()},
            **{f"p{percent}_ms": harness.percentile_ms(self.seconds, percent) for percent in (50, 95)},
        }


def describe_budget() -> str:
    from accounts.model_service import current_models
    from memories.recall.budget import memory_budget

    model = current_models.chat_model()
    return f"A turn has {memory_budget(model)} tokens for memory, as with {model.name}"


def recall_at(depth: int, covers: Sequence[set[str]], needs: Sequence[str]) -> float:
    return len(set(needs) & set().union(*covers[:depth])) / len(set(needs))


def load(name: str, rows: Sequence[Row]) -> dict[str, Search | Turn]:
    """Store one user's facts, and return the ways to recall them."""
    from accounts.model_service import current_models
    from common.errors import Invalid
    from memories.facts import editing, spaces
    from memories.recall import search
    from memories.store import queries, vectors
    from memories.store.contents import FactContent

    user = harness.new_user(name)
    space, covers = spaces.default(user), defaultdict(set)
    for row in rows:
        said_at = datetime.fromisoformat(row["said_at"]) if row.get("said_at") else datetime.now(UTC)
        content = FactContent(
            text=row["text"], said_at=said_at if said_at.tzinfo else said_at.replace(tzinfo=UTC)
        )
        try:
            covers[editing.add(user=user, space=space, content=content).fact.id].update(row["covers"])
        except Invalid as refusal:
            print(f"A fact of {name} was refused, and counts as missed: {refusal.message}")

    def ranking(query: str) -> list[set[str]]:
        matches = search.search(user=user, space=space, query=query, limit=max(DEPTHS))
        return [covers[match.fact.id] for match in matches]

    stored = vectors.of(list(queries.active(user, space)))
    ids, matrix = list(stored), np.array(list(stored.values()))

    def cosine(query: str) -> list[set[str]]:
        [vector] = current_models.embedder().embed([query])
        return [covers[ids[row]] for row in np.argsort(-(matrix @ vector))[: max(DEPTHS)]]

    # The first builds the index that the others find warm.
    return {AFTER_WRITE: Turn(user, after_write=True), WARM: Turn(user), RANKING: ranking, COSINE: cosine}


def measure(users: Sequence[Row], *, folder: Path, with_peer: bool) -> dict[str, Tally]:
    from django.db import connection

    from accounts.model_service import current_models
    from benchmarks import recall_mem0

    current_models.embedder().wait_ready()
    tallies: dict[str, Tally] = defaultdict(Tally)
    with ExitStack() as stack:
        peers = {}
        if with_peer:
            peers["mem0"] = stack.enter_context(recall_mem0.running(folder, depth=max(DEPTHS)))
            # A date in the text can help or hurt, so mem0 is measured both ways.
            if any(fact.get("said_at") for user in users for fact in user["facts"]):
                dated = recall_mem0.running(folder, depth=max(DEPTHS), date_in_text=True)
                peers["mem0, date in the text"] = stack.enter_context(dated)
        loaded = []
        for number, user in enumerate(users):
            name, facts = f"user-{number}", user["facts"]
            loaded.append({**load(name, facts), **{side: peer(name, facts) for side, peer in peers.items()}})
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")
        for user, sides in zip(users, loaded, strict=True):
            queries = [query for query in user["queries"] if query["needs"]]
            # Sides take turns, so that a busy machine slows them alike, but never on the same query.
            for turn in range(len(queries)):
                for offset, (label, side) in enumerate(sides.items()):
                    tallies[label].ask(side, queries[(turn + offset) % len(queries)])
    return tallies


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.recall", description=__doc__)
    parser.add_argument("file", type=Path, help="JSON Lines, one user a line: see docs/benchmarks.md")
    parser.add_argument("--peer", choices=["mem0"], help="also measure this system, in the same run")
    parser.add_argument("--users", choices=HALVES, default="all", help="every user, or every second one")
    parser.add_argument("--server", default="", metavar="URL", help="a PostgreSQL to make a database on")
    options = parser.parse_args()
    users = harness.read_lines(options.file)[HALVES[options.users]]
    if not users or not all(isinstance(u, dict) and u.get("facts") and u.get("queries") for u in users):
        sys.exit(f"{options.file} needs one user a line, each with facts and queries.")

    # Importance takes no part in the ranking, and rating each fact would double the time to load them.
    with harness.souvenir(server=options.server, SOUVENIR_JUDGE_BASE="off") as folder:
        tallies = measure(users, folder=folder, with_peer=bool(options.peer))
        print(describe_budget())
    results = {side: tally.figures() for side, tally in tallies.items()}
    headline = results[RANKING] | results[WARM]
    print(f"{len(users)} users, {len(tallies[WARM].seconds)} queries")
    print(f"{'':24}", *(f"{name:>13}" for name in headline))
    for side, figures in results.items():
        print(f"{side:24}", *(f"{figures.get(name, ''):13}" for name in headline))
    if options.peer:
        for side in (WARM, AFTER_WRITE):
            print(f"mem0's p50 is {results['mem0']['p50_ms'] / results[side]['p50_ms']:.2f}× that of {side}")
    harness.finish(**headline)


if __name__ == "__main__":
    main()
