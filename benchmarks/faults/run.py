"""One run: a round of faults for each seed, time to settle, then the audit."""

import random
import sys
import threading
import time
import traceback
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from benchmarks import harness, services
from benchmarks.faults import audit as audit
from benchmarks.faults import failing_model, processes, races, recollection, schedule, users, work
from tests.support.scripted import ScriptedServer


class Run:
    def __init__(self, site: processes.Site, script: failing_model.Script) -> None:
        self._site, self._script = site, script
        self._ledger = users.Ledger()
        self._people: list[users.Person] = []
        self._threads: list[threading.Thread] = []
        self._struck: Counter[str] = Counter()
        self._over_limit: set[str] = set()
        self._gave_up: list[str] = []

    def round(self, *, seed: int, count: int) -> None:
        """New users and a new order of faults. What earlier rounds left undone is struck too."""
        people = users.create(urls=self._site.urls, seed=seed, ledger=self._ledger)
        self._people += people
        rng, over = random.Random(seed), threading.Event()
        kinds = schedule.faults(self._site, self._script, random.Random(f"{seed}:webs"))
        for person in people:
            self._threads.append(threading.Thread(target=self._live, args=(person, over), daemon=True))
            self._threads[-1].start()
        try:
            self._struck += schedule.strike(
                schedule.deal(kinds, count=count, rng=rng),
                rng=rng,
                after_each=lambda: self._over_limit.update(work.look(audit.over_limit)),
            )
        finally:
            over.set()

    def unsettled_after(self, seconds: float) -> list[str]:
        """Wait until nothing is under way, and return what still is."""
        left: list[str] = []

        def is_settled() -> bool:
            busy = ["a user still waits" for thread in self._threads if thread.is_alive()]
            for person in [] if busy else self._people:
                person.retry_failed_learning()
            left[:] = [*busy, *work.look(audit.stuck)]
            return not left

        services.comes_true(is_settled, within=seconds, every=1)
        return left

    def report(self, *, count: int, unsettled: list[str], seconds: dict[str, int]) -> bool:
        """Print the figures. False if there was harm, or the run has not shown what it set out to."""
        ledger, prompts = self._ledger, list(self._script.prompts)
        forgotten = {marker.word for marker in ledger.markers if marker.forget}
        controls = recollection.controls(ledger.markers, prompts)
        harm = {
            "lost": [
                *audit.lost(ledger.messages, facts=ledger.imported_facts, forgotten=forgotten),
                *audit.lost_files(ledger.attachments),
                *(f"not recalled: {word}" for word, is_recalled in controls.items() if not is_recalled),
            ],
            "duplicated": audit.duplicated(),
            "stuck": [*unsettled, *self._gave_up, *self._site.exits(), *audit.crashed(self._site.output)],
            "remembered": recollection.remembered(ledger.markers, prompts),
        }
        over_limit = sorted(self._over_limit.union(audit.over_limit()))
        needed = {"every fault": self._struck.total() == count, "a forget": forgotten, "a control": controls}
        missing = [name for name, has_happened in needed.items() if not has_happened]
        for kind, cases in (harm | {"over_limit": over_limit, "the run lacks": missing}).items():
            for case in cases:
                print(f"{kind}: {case}", file=sys.stderr)
        harness.finish(
            kinds=dict(sorted(self._struck.items())),
            worker_killed_during=self._site.interrupted,
            forgets=len(forgotten),
            forgets_raced=recollection.raced(ledger.markers),
            controls=len(controls),
            controls_recalled=sum(controls.values()),
            accepted=len(ledger.messages),
            attachments=len(ledger.attachments),
            imports=ledger.imports,
            prompts=len(prompts),
            seen_by_users=sum((person.browser.seen for person in self._people), Counter()),
            replies=audit.reply_endings(),
            failed_starts=self._site.failed_starts,
            seconds=seconds,
            over_limit=len(over_limit),
        )
        harness.finish(faults=self._struck.total(), **{kind: len(cases) for kind, cases in harm.items()})
        return not (any(harm.values()) or over_limit or missing)

    def _live(self, person: users.Person, over: threading.Event) -> None:
        try:
            (partial(races.live, person) if person.forgets else person.chat)(until=over)
        except Exception as error:
            traceback.print_exc()
            self._gave_up.append(f"{person.user.email} could not go on: {error!r}")


def passes(
    *, model: ScriptedServer, count: int, seeds: Sequence[int], settle: float, log: Path | None
) -> bool:
    script = failing_model.Script(model)
    users.create_plans()
    with processes.running() as site:
        run, began = Run(site, script), time.monotonic()
        try:
            for number, seed in enumerate(seeds):
                run.round(seed=seed, count=len(range(number, count, len(seeds))))
                print(f"Seed {seed} ended after {time.monotonic() - began:.0f} s.", file=sys.stderr)
            struck = time.monotonic()
            unsettled = run.unsettled_after(settle)
            seconds = {"faults": round(struck - began), "settling": round(time.monotonic() - struck)}
            return run.report(count=count, unsettled=unsettled, seconds=seconds)
        finally:
            if log:
                log.write_text(site.output)
