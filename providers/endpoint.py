"""Connections to one OpenAI-compatible server. Plain dicts go in and come out.

Nothing is retried here. Jobs retry with back-off and people press Retry, and hidden retries only delay both.
"""

import asyncio
import json
import os
import ssl
import weakref
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import suppress
from functools import cache, cached_property
from typing import Any

import httpx2

from providers.base import Json, ModelError
from providers.failures import raise_if_error, raise_if_refused, translated

OPENAI_URL = "https://api.openai.com/v1"
_CONNECT_SECONDS = 5.0
# A connection serves again only once its response has been read to the end.
_DRAIN_SECONDS = 0.1
# An event may hold a whole image.
_MOST_EVENT_BYTES = 64 * 2**20
# Callers set their own limit. One here would make a reply wait for a connection without a word.
_LIMITS = httpx2.Limits(max_connections=None, max_keepalive_connections=100)


class Endpoint:
    """`socket_path` reaches a server on a Unix socket, whatever host `base_url` names.

    `workspace` is for an Anthropic key that belongs to no single workspace.
    """

    def __init__(
        self,
        *,
        base_url: str,
        api_key: str = "",
        timeout: float,
        socket_path: str | None = None,
        workspace: str = "",
    ) -> None:
        self.base_url = base_url
        self.timeout = timeout
        self._api_key = api_key
        self._socket_path = socket_path
        self._workspace = workspace
        self._async_clients: dict[
            asyncio.AbstractEventLoop, tuple[httpx2.AsyncClient, AsyncGenerator[None, None]]
        ] = {}

    def get(
        self, path: str, *, timeout: float, key_header: str = "", headers: dict[str, str] | None = None
    ) -> object:
        """`key_header` carries the key in place of Authorization, as a service's own API may want."""
        with translated():
            request = self._client.build_request("GET", path, headers=headers, timeout=_timeout(timeout))
            if key_header:
                del request.headers["Authorization"]
                request.headers[key_header] = self._api_key
            # A redirect to another host would take a key in any header but Authorization with it.
            answer = self._read(self._client.send(request, follow_redirects=not key_header))
        raise_if_error(answer, api_key=self._api_key)
        return answer

    def post(self, path: str, body: Json, *, timeout: float | None = None) -> Json:
        with translated():
            response = self._client.post(path, json=body, timeout=_timeout(timeout or self.timeout))
            return self._checked(self._read(response))

    async def apost(self, path: str, body: Json) -> Json:
        with translated():
            client = await self._async_client()
            return self._checked(self._read(await client.post(path, json=body)))

    async def stream(self, path: str, body: Json) -> AsyncGenerator[Json, None]:
        """Yield each event. Closing the generator hangs up, which stops the model."""
        with translated():
            client = await self._async_client()
            response = await client.send(client.build_request("POST", path, json=body), stream=True)
        try:
            with translated():
                await self._require_stream(response)
                events = aiter(httpx2.EventSource(response, max_event_size=_MOST_EVENT_BYTES))
                async for event in events:
                    if event.data.startswith("[DONE]"):
                        await _drain(events)
                        return
                    if event.data:
                        yield self._checked(json.loads(event.data))
        except ModelError as error:
            if error.code == "unreachable":
                raise ModelError("cut", "the connection broke") from None
            raise
        finally:
            with suppress(httpx2.HTTPError, OSError):
                await response.aclose()

    async def _require_stream(self, response: httpx2.Response) -> None:
        if not response.is_success or response.headers.get("content-type", "").startswith("application/json"):
            await response.aread()
            with suppress(ValueError):
                raise_if_error(self._read(response), api_key=self._api_key)
        # Some servers label their events wrongly. They are UTF-8 whatever the label.
        response.headers["content-type"] = "text/event-stream"

    def _read(self, response: httpx2.Response) -> object:
        raise_if_refused(response, api_key=self._api_key)
        return response.json()

    def _checked(self, answer: object) -> Json:
        if not isinstance(answer, dict):
            raise ModelError("server", "the answer is not a JSON object")
        raise_if_error(answer, api_key=self._api_key)
        return answer

    @cached_property
    def _client(self) -> httpx2.Client:
        transport = httpx2.HTTPTransport(uds=self._socket_path) if self._socket_path else None
        client = httpx2.Client(transport=transport, **self._client_options())
        weakref.finalize(self, client.close)
        return client

    async def _async_client(self) -> httpx2.AsyncClient:
        # Connections belong to the event loop that opened them.
        loop = asyncio.get_running_loop()
        if loop not in self._async_clients:
            path = self._socket_path
            transport = httpx2.AsyncHTTPTransport(uds=path) if path else None
            client = httpx2.AsyncClient(transport=transport, **self._client_options())
            closer = self._close_with_loop(loop, client)
            self._async_clients[loop] = client, closer
            await anext(closer)
        return self._async_clients[loop][0]

    async def _close_with_loop(
        self, loop: asyncio.AbstractEventLoop, client: httpx2.AsyncClient
    ) -> AsyncGenerator[None, None]:
        """A loop has no shutdown hook, but it does finish its suspended generators."""
        try:
            yield
        finally:
            del self._async_clients[loop]
            await client.aclose()

    def _client_options(self) -> dict[str, Any]:
        if not (self._api_key.isascii() and self._api_key.isprintable()):
            raise ModelError("bad_key", "the key holds characters that no key has")
        headers = httpx2.Headers(
            {
                "Accept": "application/json",
                "User-Agent": "Souvenir",
                # Servers that need no key ignore it, and some refuse an empty one.
                "Authorization": f"Bearer {self._api_key or 'none'}",
            }
        )
        headers.update(_headers_from_environment())
        if self._workspace:
            headers["anthropic-workspace-id"] = self._workspace
        return {
            "base_url": self.base_url,
            "headers": headers,
            "timeout": _timeout(self.timeout),
            "limits": _LIMITS,
            "follow_redirects": True,
            "verify": _tls_context(),
        }


def _headers_from_environment() -> dict[str, str]:
    """The variables that OpenAI's own client reads."""
    named = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
    headers = {header: value for header, name in named.items() if (value := os.environ.get(name))}
    lines = (line.partition(":") for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n"))
    return headers | {name.strip(): value.strip() for name, colon, value in lines if colon}


async def _drain(events: AsyncIterator[object]) -> None:
    with suppress(TimeoutError, httpx2.HTTPError):
        async with asyncio.timeout(_DRAIN_SECONDS):
            async for _event in events:
                pass


@cache
def _tls_context() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


def _timeout(seconds: float) -> httpx2.Timeout:
    return httpx2.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS))
