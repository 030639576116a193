"""A user's browser behind a load balancer with no sticky sessions: each request may go to any web process."""

import random
import time
from collections import Counter
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from typing import TypeVar
from uuid import uuid4

import requests

from benchmarks.tab import Sent, Tab

# Longer than any wait that Souvenir's recovery causes.
PATIENCE_SECONDS = 180
_READING_SECONDS = 25

T = TypeVar("T")


class Browser:
    def __init__(self, urls: Sequence[str], session: str, rng: random.Random) -> None:
        # What went wrong before the user's eyes.
        self.seen: Counter[str] = Counter()
        self._tabs, self._rng = [Tab(url, session) for url in urls], rng

    def insist(self, request: Callable[[Tab], T], *, refusals: Container[int] = ()) -> T | None:
        """Repeat a request until a server answers it. None if the answer is one of the `refusals`."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                return request(self._rng.choice(self._tabs))
            except requests.RequestException as error:
                status = 0 if error.response is None else error.response.status_code
                self.seen[f"request {status or 'broken'}"] += 1
                if status in refusals:
                    return None
                if 400 <= status < 500 or time.monotonic() > deadline:
                    raise
                time.sleep(0.5)

    def get(self, path: str) -> requests.Response:
        response = self.insist(lambda tab: tab.get(path))
        assert response is not None
        return response

    def post(self, path: str, **fields: object) -> None:
        self.insist(lambda tab: tab.post(path, **fields))

    def send(self, text: str, *, conversation: str | None = None, files: Sequence[str] = ()) -> Sent | None:
        """The server may have saved the message without saying so. None if the plan's limit refuses it."""
        key = uuid4()
        return self.insist(
            lambda tab: tab.send(text, conversation=conversation, key=key, files=files), refusals=(429,)
        )

    def read(self, reply: str, *, patient: bool) -> bool:
        """Whether the reply was seen to end. When it breaks off, the patient wait and the others leave."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with suppress(requests.RequestException):
                list(self._rng.choice(self._tabs).follow(reply, within=_READING_SECONDS))
                if "data-stream-url" not in self._rng.choice(self._tabs).show(reply):
                    return True
            self.seen["stream broken"] += 1
            if not patient:
                return False
            time.sleep(1)
        raise TimeoutError(f"Reply {reply} never ended.")

    def glance(self, reply: str) -> None:
        """Leave after the first words. The server writes on."""
        self.insist(lambda tab: next(tab.follow(reply, within=_READING_SECONDS), None))
