"""Connections to one OpenAI-compatible server. Plain dicts go in and come out."""

import asyncio
import ssl
import weakref
from collections.abc import AsyncGenerator
from contextlib import suppress
from functools import cache, cached_property
from typing import Any

import httpx2
import openai

from providers.base import Json, ModelError
from providers.failures import raise_if_error, translated

OPENAI_URL = "https://api.openai.com/v1"
_CONNECT_SECONDS = 5.0
# Callers set their own limit. The SDK's would make a reply wait for a connection without a word.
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
            asyncio.AbstractEventLoop, tuple[openai.AsyncOpenAI, AsyncGenerator[None, None]]
        ] = {}

    def get(
        self, path: str, *, timeout: float, key_header: str = "", headers: dict[str, str] | None = None
    ) -> object:
        """`key_header` carries the key in place of Authorization, as a service's own API may want."""
        sent: dict[str, str | openai.Omit] = {**(headers or {})}
        if key_header:
            sent |= {key_header: self._api_key, "Authorization": openai.Omit()}
        # A redirect to another host would take a key in any header but Authorization with it.
        options: openai.RequestOptions = {
            "timeout": _timeout(timeout),
            "headers": sent,
            "follow_redirects": not key_header,
        }
        with translated(api_key=self._api_key):
            answer = self._client.get(path, cast_to=object, options=options)
        raise_if_error(answer, api_key=self._api_key)
        return answer

    def post(self, path: str, body: Json, *, timeout: float | None = None) -> Json:
        options: openai.RequestOptions = {"timeout": _timeout(timeout or self.timeout)}
        with translated(api_key=self._api_key):
            return self._checked(self._client.post(path, body=body, cast_to=object, options=options))

    async def apost(self, path: str, body: Json) -> Json:
        with translated(api_key=self._api_key):
            client = await self._async_client()
            return self._checked(await client.post(path, body=body, cast_to=object))

    async def stream(self, path: str, body: Json) -> AsyncGenerator[Json, None]:
        """Yield each event. Closing the generator hangs up, which stops the model."""
        with translated(api_key=self._api_key):
            client = await self._async_client()
            events = await client.post(
                path, body=body, cast_to=object, stream=True, stream_cls=openai.AsyncStream[object]
            )
        try:
            with translated(api_key=self._api_key):
                async with events:
                    if events.response.headers.get("content-type", "").startswith("application/json"):
                        await events.response.aread()
                        with suppress(ValueError):
                            raise_if_error(events.response.json(), api_key=self._api_key)
                    async for event in events:
                        yield self._checked(event)
        except ModelError as error:
            if error.code == "unreachable":
                raise ModelError("cut", "the connection broke") from None
            raise

    def _checked(self, answer: object) -> Json:
        if not isinstance(answer, dict):
            raise ModelError("server", "the answer is not a JSON object")
        raise_if_error(answer, api_key=self._api_key)
        return answer

    @cached_property
    def _client(self) -> openai.OpenAI:
        transport = httpx2.HTTPTransport(uds=self._socket_path) if self._socket_path else None
        http = openai.DefaultHttpxClient(transport=transport, verify=_tls_context())
        weakref.finalize(self, http.close)
        return openai.OpenAI(http_client=http, **self._client_options())

    async def _async_client(self) -> openai.AsyncOpenAI:
        # Connections belong to the event loop that opened them.
        loop = asyncio.get_running_loop()
        if loop not in self._async_clients:
            path = self._socket_path
            transport = httpx2.AsyncHTTPTransport(uds=path) if path else None
            http = openai.DefaultAsyncHttpxClient(transport=transport, verify=_tls_context(), limits=_LIMITS)
            client = openai.AsyncOpenAI(http_client=http, **self._client_options())
            closer = self._close_with_loop(loop, client)
            self._async_clients[loop] = client, closer
            await anext(closer)
        return self._async_clients[loop][0]

    async def _close_with_loop(
        self, loop: asyncio.AbstractEventLoop, client: openai.AsyncOpenAI
    ) -> AsyncGenerator[None, None]:
        """A loop has no shutdown hook, but it does finish its suspended generators."""
        try:
            yield
        finally:
            del self._async_clients[loop]
            await client.close()

    def _client_options(self) -> dict[str, Any]:
        if not (self._api_key.isascii() and self._api_key.isprintable()):
            raise ModelError("bad_key", "the key holds characters that no key has")
        return {
            "base_url": self.base_url,
            # The SDK refuses an empty key, and servers that need none ignore it.
            "api_key": self._api_key or "none",
            "default_headers": {"anthropic-workspace-id": self._workspace} if self._workspace else None,
            "timeout": _timeout(self.timeout),
            # Jobs retry with back-off and people press Retry; hidden retries only delay both.
            "max_retries": 0,
        }


@cache
def _tls_context() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


def _timeout(seconds: float) -> httpx2.Timeout:
    return httpx2.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS))
