"""A browser tab, reduced to the requests that Souvenir's pages make."""

import json
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID, uuid4

import requests

_CSRF_TOKEN = "t" * 32
_HEADERS = {"X-CSRFToken": _CSRF_TOKEN, "HX-Request": "true"}
_PATIENCE = 60


@dataclass(frozen=True)
class Sent:
    conversation: str
    message: str
    reply: str


class Tab:
    """Every method raises a `requests.RequestException` for an error status or a broken connection."""

    def __init__(self, url: str, session: str = "") -> None:
        self._url = url
        self._http = requests.Session()
        self._http.trust_env = False
        self._cookies = {"csrftoken": _CSRF_TOKEN, "sessionid": session}

    def get(self, path: str, *, stream: bool = False) -> requests.Response:
        return self._request("GET", path, stream=stream)

    def post(self, path: str, **fields: object) -> requests.Response:
        return self._request("POST", path, data=fields, headers=_HEADERS)

    def upload(self, path: str, *, name: str, content: str) -> requests.Response:
        return self._request("POST", path, files={"file": (name, content)}, headers=_HEADERS)

    def send(
        self,
        text: str,
        *,
        conversation: str | None = None,
        key: UUID | None = None,
        files: Sequence[str] = (),
    ) -> Sent:
        """Send a message. Like the composer, use the same `key` to try again after a failure."""
        path = f"/c/{conversation or 'new'}/{'send/' if conversation else ''}"
        html = self.post(path, text=text, key=key or uuid4(), attachment=files).text
        message, reply = re.findall(r'<article id="m-([^"]+)"', html)
        return Sent(re.findall(r'data-conversation="([^"]+)"', html)[0], message, reply)

    def follow(self, reply: str, *, within: float = 3 * _PATIENCE) -> Iterator[str]:
        """Yield the text or HTML of each piece of a reply, until its stream ends."""
        # The server keeps a stuck reply's connection alive, so no read ever times out.
        deadline = time.monotonic() + within
        with self.get(f"/m/{reply}/stream/", stream=True) as response:
            for line in response.iter_lines():
                if time.monotonic() > deadline:
                    raise requests.Timeout(f"Reply {reply} has not ended.")
                if line.startswith(b"data: ") and (update := json.loads(line.removeprefix(b"data: "))):
                    yield "".join(update.values())

    def show(self, message: str) -> str:
        return self.get(f"/m/{message}/show/").text

    def _request(self, method: str, path: str, **options: Any) -> requests.Response:
        # Given anew each time, so that no token the server sets replaces the one in our header.
        self._http.cookies.clear()
        response = self._http.request(
            method,
            self._url + path,
            cookies=self._cookies,
            timeout=_PATIENCE,
            allow_redirects=False,
            **options,
        )
        response.raise_for_status()
        return response
