"""What one user waits for: the first token of a reply, and the dashboard. The releases take turns."""

import asyncio
import statistics
from collections import defaultdict
from collections.abc import Sequence

from benchmarks import harness
from benchmarks.load.site import Person, Site

LONG_TURNS = 1000
SHORT_TURNS = 5
PAST_CHATS, PAST_TURNS = 100, 10

Figures = dict[str, object]


class _Chatter:
    def __init__(self, site: Site, person: Person) -> None:
        self.site, self.person, self.tab = site, person, site.tab(person)
        self.timings: dict[str, list[float]] = defaultdict(list)
        self.chat: str | None = None
        self.with_excerpts = 0

    async def time(self, name: str, conversation: str | None, text: str = "") -> str | None:
        if turn := await self.site.turn(self.tab, conversation, text):
            self.timings[name].append(turn.first_token)
            self.with_excerpts += "<excerpts>" in self.site.model.last_prompt
        return turn.conversation if turn else conversation

    async def short_chat(self, name: str) -> None:
        self.chat = await self.time("opening", None)
        for _ in range(SHORT_TURNS - 1):
            await self.time(name, self.chat)

    def medians(self, *names: str) -> Figures:
        return {f"{name}_p50_ms": harness.percentile_ms(self.timings[name], 50) for name in names}


async def overhead(sites: Sequence[Site], *, samples: int) -> list[Figures]:
    """From Send to the first token. The model answers at once, so all of the time is counted as ours.

    A person reads and types between messages, so background work gets time to catch up after every few.
    "Hurried" turns follow each other with no such pause.
    """
    people = await asyncio.gather(*(site.people([[site.texts.long_chat(LONG_TURNS)]]) for site in sites))
    chatters = [_Chatter(site, person) for site, [person] in zip(sites, people, strict=True)]
    for number in range(0, samples, SHORT_TURNS - 1):
        for one in chatters:
            await one.short_chat("overhead")
            # Recall embeds the turns before such a message too.
            await one.time("follow_up", one.chat, f"And what about {number} of them?")
            for _ in range(2):
                await one.time("long", one.person.chats[0])
            await one.site.caught_up()
    for one in chatters:
        for _ in range(samples // 2 + 1):
            await one.time("hurried", one.chat)
        await one.site.caught_up()
    return [
        {
            **one.medians("overhead", "opening", "follow_up", "hurried", "long"),
            "overhead_p95_ms": harness.percentile_ms(one.timings["overhead"], 95),
            "long_ratio": round(
                statistics.median(one.timings["long"]) / statistics.median(one.timings["overhead"]), 2
            ),
        }
        if not one.site.errors
        else {}
        for one in chatters
    ]


async def history(sites: Sequence[Site], *, samples: int) -> list[Figures]:
    """The same, for someone who has many past chats. A release that cannot recall those just holds them."""
    chatters = []
    for site in sites:
        [person] = await site.people([[site.texts.past_chat(PAST_TURNS) for _ in range(PAST_CHATS)]])
        chatters.append(_Chatter(site, person))
        if site.value("SELECT to_regclass('memories_passage')"):
            await chatters[-1].tab.post("/c/past/")
            await site.caught_up()
        # Autovacuum does this within a minute of so many new rows.
        site.database.execute("VACUUM ANALYZE")
    for _ in range(0, samples, SHORT_TURNS - 1):
        for one in chatters:
            await one.short_chat("history")
            await one.site.caught_up()
    return [
        {
            "past_messages": 2 * PAST_CHATS * PAST_TURNS,
            **one.medians("history"),
            "history_p95_ms": harness.percentile_ms(one.timings["history"], 95),
            "with_excerpts": round(one.with_excerpts / sum(map(len, one.timings.values())), 2),
        }
        if not one.site.errors
        else {}
        for one in chatters
    ]


async def dashboard(sites: Sequence[Site], people: Sequence[Person], *, samples: int) -> list[Figures]:
    tabs = [(site, site.tab(person)) for site, person in zip(sites, people, strict=True)]
    rounds = [[await site.time_dashboard(tab) for site, tab in tabs] for _ in range(samples + 1)][1:]
    return [
        {f"dashboard_p{percent}_ms": harness.percentile_ms(seconds, percent) for percent in (50, 95)}
        for seconds in zip(*rounds, strict=True)
    ]
