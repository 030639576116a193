"""A browser tab on the event loop, light enough for a thousand to share two cores with the server."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Mapping
from urllib.parse import urlencode
from uuid import uuid4

import h11

_CSRF_TOKEN = "t" * 32
_PATIENCE = 240


class Failed(Exception):
    """An error status, a broken connection, or no answer in time."""


class Client:
    """One request at a time, over a connection that is kept."""

    def __init__(self, port: int, *, session: str = "", key: str = "") -> None:
        self._port = port
        self._headers = [
            ("Host", f"127.0.0.1:{port}"),
            ("Cookie", f"csrftoken={_CSRF_TOKEN}; sessionid={session}"),
            ("X-CSRFToken", _CSRF_TOKEN),
            *([("Authorization", f"Bearer {key}")] if key else []),
        ]
        self._link: tuple[asyncio.StreamReader, asyncio.StreamWriter, h11.Connection] | None = None
        self._last_used = 0.0

    async def get(self, path: str) -> str:
        return await self._whole("GET", path)

    async def post(self, path: str, **fields: object) -> str:
        headers = {"Content-Type": "application/x-www-form-urlencoded", "HX-Request": "true"}
        return await self._whole("POST", path, urlencode(fields).encode(), headers)

    async def post_json(self, path: str, **fields: object) -> str:
        headers = {"Content-Type": "application/json"}
        return await self._whole("POST", path, json.dumps(fields).encode(), headers)

    async def send(self, text: str, conversation: str | None) -> tuple[str, str]:
        """The ids of the conversation and of the reply."""
        path = f"/c/{conversation}/send/" if conversation else "/c/new/"
        html = await self.post(path, text=text, key=uuid4())
        return re.findall(r'data-conversation="([^"]+)"', html)[0], _last_message(html)

    async def retry(self, reply: str) -> str:
        return _last_message(await self.post(f"/m/{reply}/retry/"))

    async def follow(self, reply: str) -> AsyncIterator[str]:
        """The text or HTML of each piece of a reply, until its stream ends."""
        rest = b""
        async for chunk in self._chunks("GET", f"/m/{reply}/stream/", b"", {}):
            *lines, rest = (rest + chunk).split(b"\n")
            for line in lines:
                if line.startswith(b"data: ") and (update := json.loads(line.removeprefix(b"data: "))):
                    yield "".join(update.values())

    def close(self) -> None:
        if self._link:
            self._link[1].close()
        self._link = None

    async def _whole(
        self, method: str, path: str, body: bytes = b"", headers: Mapping[str, str] | None = None
    ) -> str:
        return b"".join([chunk async for chunk in self._chunks(method, path, body, headers or {})]).decode()

    async def _chunks(
        self, method: str, path: str, body: bytes, headers: Mapping[str, str]
    ) -> AsyncIterator[bytes]:
        loop = asyncio.get_running_loop()
        deadline = loop.time() + _PATIENCE
        # The server closes a connection that has been idle for five seconds.
        if loop.time() - self._last_used > 2:
            self.close()
        try:
            if self._link is None:
                self._link = (
                    *await asyncio.open_connection("127.0.0.1", self._port),
                    h11.Connection(h11.CLIENT),
                )
            reader, writer, http = self._link
            sent = [*self._headers, *headers.items(), ("Content-Length", str(len(body)))]
            request = (
                h11.Request(method=method, target=path, headers=sent),
                h11.Data(body),
                h11.EndOfMessage(),
            )
            writer.write(b"".join(http.send(part) or b"" for part in request))
            while not isinstance(event := http.next_event(), h11.EndOfMessage):
                if event is h11.NEED_DATA:
                    async with asyncio.timeout_at(deadline):
                        http.receive_data(await reader.read(2**16))
                elif isinstance(event, h11.Response) and event.status_code >= 300:
                    raise Failed(f"{method} {path} answered {event.status_code}")
                elif isinstance(event, h11.Data):
                    yield event.data
            http.start_next_cycle()
            self._last_used = loop.time()
        except (OSError, h11.ProtocolError) as error:
            self.close()
            raise Failed(f"{method} {path}: {error!r}") from None
        except BaseException:
            self.close()
            raise


def _last_message(html: str) -> str:
    return str(re.findall(r'<article id="m-([^"]+)"', html)[-1])
