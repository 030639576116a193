"""One release of Souvenir, served from a new data folder and used only through HTTP and SQL."""

import asyncio
import json
import os
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psutil
import psycopg

from benchmarks.load.client import Client, Failed
from benchmarks.load.scripted_model import LAST_WORD, ScriptedModel
from benchmarks.load.texts import TOWNS, Texts
from config.postgres.cluster import DATABASE, PORT, ROLE, Cluster
from providers.judge import BASE_MODEL
from tests.support.processes import Souvenir

_SEED = Path(__file__).with_name("seed.py")
_DUE_JOBS = """
    SELECT count(*) FROM procrastinate_jobs
    WHERE status = 'doing' OR (status = 'todo' AND coalesce(scheduled_at, now()) <= now())
"""
_CATCHING_UP_SECONDS = 180
# A first run downloads the embedder.
_LOADING_SECONDS = 900


@dataclass(frozen=True)
class Person:
    session: str
    key: str
    chats: list[str]


@dataclass(frozen=True)
class Turn:
    conversation: str
    reply: str
    first_token: float


class Site:
    def __init__(self, name: str, souvenir: Souvenir, model: ScriptedModel) -> None:
        self.name, self.model, self.texts = name, model, Texts()
        self.errors: list[str] = []
        self._souvenir = souvenir
        self.web = souvenir.serve()
        self.process = psutil.Process(self.web.popen.pid)
        self._port = urlsplit(self.web.url).port or 0
        host = str(Cluster(souvenir.data_dir).socket_dir)
        self.database = psycopg.connect(host=host, port=PORT, user=ROLE, dbname=DATABASE, autocommit=True)

    async def people(self, chats_of_each: Sequence[Sequence[list[str]]]) -> list[Person]:
        """On Pro, with their allowance of facts full."""
        path = self._souvenir.data_dir / "seed.json"
        path.write_text(json.dumps(chats_of_each))
        code = f"import runpy; runpy.run_path({str(_SEED)!r})['seed']({str(path)!r})"
        made = [Person(**one) for one in json.loads(await asyncio.to_thread(self._souvenir.python, code))]

        async def add_facts(person: Person, facts: list[str]) -> None:
            api = Client(self._port, key=person.key)
            for text in facts:
                await api.post_json("/api/v1/memories", text=text)
            api.close()

        await asyncio.gather(*(add_facts(person, self.texts.facts()) for person in made))
        await self.until("SELECT count(*) FROM memories_fact WHERE vector IS NULL", within=_LOADING_SECONDS)
        return made

    def tab(self, person: Person) -> Client:
        return Client(self._port, session=person.session)

    async def turn(self, tab: Client, conversation: str | None = None, text: str = "") -> Turn | None:
        """Send a message and read its reply. None, and an error on record, unless all of it arrives."""
        with self.noting_errors():
            text, started = text or self.texts.message(), time.perf_counter()
            conversation, reply = await tab.send(text, conversation)
            pieces = [(time.perf_counter() - started, piece) async for piece in tab.follow(reply)]
            if LAST_WORD in "".join(piece for _, piece in pieces):
                return Turn(conversation, reply, first_token=pieces[0][0])
            self.errors.append(f"Reply {reply} ended early.")
        return None

    async def time_dashboard(self, tab: Client) -> float:
        started = time.perf_counter()
        with self.noting_errors():
            page = await tab.get("/memory/")
            if not any(town in page for town in TOWNS):
                self.errors.append("The dashboard listed no fact.")
        return time.perf_counter() - started

    def value(self, query: str, *parameters: object) -> Any:
        [(found,)] = self.database.execute(query, parameters or None)
        return found

    async def caught_up(self) -> None:
        """Wait for every job that is due: learning, indexing, summaries and digests."""
        await self.until(_DUE_JOBS, within=_CATCHING_UP_SECONDS)

    async def until(self, count_left: str, *, within: float) -> None:
        deadline = time.monotonic() + within
        while self.value(count_left):
            if time.monotonic() > deadline:
                self.errors.append("The background work did not catch up.")
                return
            await asyncio.sleep(0.05)

    @contextmanager
    def noting_errors(self) -> Iterator[None]:
        try:
            yield
        except Failed as error:
            self.errors.append(str(error))


@asynccontextmanager
async def running(name: str, source: Path) -> AsyncIterator[Site]:
    """Serve the release whose files are in `source`, with its worker and the real embedder and judge."""
    async with AsyncExitStack() as stack:
        model = ScriptedModel()
        await stack.enter_async_context(model.serving())
        souvenir = Souvenir(
            stack.enter_context(tempfile.TemporaryDirectory(prefix="souvenir-benchmark-")),
            model_url=model.url,
            command=(sys.executable, source / "manage.py"),
            SOUVENIR_EMBEDDING_BASE_URL="",
            SOUVENIR_EMBEDDING_MODEL=BASE_MODEL,
            SOUVENIR_JUDGE_BASE=BASE_MODEL,
            SOUVENIR_MODEL_CACHE=os.environ.get("SOUVENIR_MODEL_CACHE", ""),
        )
        stack.callback(souvenir.stop)
        site = await asyncio.to_thread(Site, name, souvenir, model)
        stack.callback(site.database.close)
        yield site
