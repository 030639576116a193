"""What one web process can carry: many turns in a row, and many streams at once."""

import asyncio
import itertools
import statistics
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

from benchmarks import harness
from benchmarks.load.client import Client
from benchmarks.load.latency import Figures
from benchmarks.load.scripted_model import ANSWER, LAST_WORD
from benchmarks.load.site import Person, Site

CHATTERS = 5
TURNS_PER_CONVERSATION = 50
CHECKPOINTS = 10
GATHERING_SECONDS = 190
HELD_SECONDS = 5
# Sent while all the streams are open.
ONE_TOO_MANY = 10
_STORED = "SELECT pg_database_size(current_database())"


class _Chats:
    """Several people, each of whom sends the next message as soon as a reply ends."""

    def __init__(self, site: Site, people: Sequence[Person]) -> None:
        self._site = site
        self._tabs = [site.tab(person) for person in people[:CHATTERS]]
        self._chats: dict[Client, str | None] = dict.fromkeys(self._tabs)
        self._said = dict.fromkeys(self._tabs, 0)

    async def go_on(self, turns: int, *, deadline: float = float("inf")) -> int:
        """Returns how many were answered, once their background work is done too."""
        numbers = iter(range(turns))
        done = await asyncio.gather(*(self._chat(tab, numbers, deadline) for tab in self._tabs))
        await self._site.caught_up()
        return sum(done)

    async def _chat(self, tab: Client, numbers: Iterator[int], deadline: float) -> int:
        done = 0
        while time.monotonic() < deadline and next(numbers, None) is not None:
            is_fresh = self._said[tab] % TURNS_PER_CONVERSATION == 0
            self._said[tab] += 1
            if turn := await self._site.turn(tab, None if is_fresh else self._chats[tab]):
                self._chats[tab], done = turn.conversation, done + 1
        return done


async def throughput(site: Site, people: Sequence[Person], *, turns: int) -> dict[str, float]:
    def learned() -> int:
        return int(site.value("SELECT count(*) FROM memories_revision WHERE actor = 'learning'"))

    chats = _Chats(site, people)
    await chats.go_on(2 * CHATTERS)
    before, started = learned(), time.perf_counter()
    done = await chats.go_on(turns)
    return {
        "turns_per_second": round(done / (time.perf_counter() - started), 1),
        "learned": learned() - before,
    }


async def throughput_of_each(each: Sequence[tuple[Site, Sequence[Person]]], *, turns: int) -> list[Figures]:
    """In two halves, the second in reverse order, so that a machine that slows down favours no one."""
    first = [await throughput(*one, turns=turns // 2) for one in each]
    second = [await throughput(*one, turns=turns // 2) for one in reversed(each)][::-1]
    return [
        {
            "turns_per_second": round(statistics.harmonic_mean(one["turns_per_second"] for one in both), 1),
            "learned": sum(one["learned"] for one in both),
        }
        for both in zip(first, second, strict=True)
    ]


async def memory(site: Site, people: Sequence[Person], *, turns: int, seconds: float) -> Figures:
    """Resident memory of the web process, with its worker and models, after each tenth of the turns."""
    chats, deadline, done, sizes = _Chats(site, people), time.monotonic() + seconds, 0, []
    mapped = []
    started, stored = time.monotonic(), site.value(_STORED)
    bounds = sorted({turns * step // CHECKPOINTS for step in range(CHECKPOINTS + 1)})
    for start, end in itertools.pairwise(bounds):
        if time.monotonic() < deadline:
            done += await chats.go_on(end - start, deadline=deadline)
            now = site.process.memory_info()
            sizes.append(round(now.rss / 1e6))
            # Linux alone tells them apart.
            mapped.append(round(getattr(now, "shared", 0) / 1e6))
    return {
        "turns": done,
        "turns_per_second": round(done / (time.monotonic() - started), 1),
        "database_kb_per_turn": round((site.value(_STORED) - stored) / 1000 / max(done, 1), 1),
        "resident_mb": sizes,
        "of_which_mapped_files_mb": mapped,
        "second_half_growth_mb": sizes[-1] - sizes[(len(sizes) - 1) // 2],
    }


async def streams(
    site: Site, people: Sequence[Person], *, count: int, overfill: bool = False, look_every: float = 0.1
) -> Figures:
    """Send every message at once. The model holds each reply after its first word until all are open."""
    tabs = [site.tab(person) for person in itertools.islice(itertools.cycle(people), count)]
    watcher, model = site.tab(people[0]), site.model
    arriving, held, flowing = [await site.time_dashboard(watcher)], [], []
    model.flowing.clear()
    model.seconds_per_word, started = 0.1, time.monotonic()
    turns = asyncio.gather(*(site.turn(tab) for tab in tabs))

    async def look(timings: list[float]) -> None:
        timings.append(await site.time_dashboard(watcher))
        await asyncio.sleep(look_every)

    while model.waiting < count and time.monotonic() - started < GATHERING_SECONDS and not turns.done():
        await look(arriving)
    opened, gathered = model.waiting, time.monotonic()
    if opened < count:
        site.errors.append(f"Only {opened} of {count} streams were open at once.")
    extra = [await _one_more(site, people[0]) for _ in range(ONE_TOO_MANY if overfill else 0)]
    while not held or time.monotonic() - gathered < HELD_SECONDS:
        await look(held)
    resident = site.process.memory_info().rss
    model.flowing.set()
    while not (flowing and turns.done()):
        await look(flowing)
    model.seconds_per_word = 0

    read = [turn.reply for turn in await turns if turn]
    read += [await _read_out(site, people[0], reply, is_busy=bool(waited)) for reply, waited in extra]
    whole = "SELECT count(*) FROM chat_message WHERE id = ANY(%s::uuid[]) AND status = 'done' AND text = %s"
    if unsaved := len(read) - site.value(whole, read, ANSWER):
        site.errors.append(f"{unsaved} replies were streamed but not saved whole.")
    for tab in tabs:
        tab.close()
    refusals = [waited for _reply, waited in extra if waited]
    return {
        "streams": opened,
        "all_open_after_s": round(gathered - started, 1),
        "resident_mb": round(resident / 1e6),
        "dashboard_while_open_p50_ms": harness.percentile_ms(held, 50),
        "dashboard_while_flowing_p50_ms": harness.percentile_ms(flowing, 50),
        "dashboard_worst_ms": round(1000 * max(*arriving, *held, *flowing)),
        **(
            {"busy": len(refusals), "busy_p50_ms": round(1000 * statistics.median(refusals))}
            if refusals
            else {}
        ),
    }


async def _one_more(site: Site, person: Person) -> tuple[str, float]:
    """The reply, and how long it took to be refused as busy, or 0 if it was started."""
    tab, started = site.tab(person), time.perf_counter()
    _chat, reply = await tab.send(site.texts.message(), None)
    with suppress(StopAsyncIteration):
        await anext(tab.follow(reply))
    seconds = time.perf_counter() - started
    tab.close()
    return reply, seconds if site.value(
        "SELECT error FROM chat_message WHERE id = %s", reply
    ) == "busy" else 0


async def _read_out(site: Site, person: Person, reply: str, *, is_busy: bool) -> str:
    """Press Retry if need be, which works only if the message was kept."""
    tab = site.tab(person)
    with site.noting_errors():
        reply = await tab.retry(reply) if is_busy else reply
        if LAST_WORD not in "".join([piece async for piece in tab.follow(reply)]):
            site.errors.append(f"Reply {reply} ended early.")
    tab.close()
    return reply
