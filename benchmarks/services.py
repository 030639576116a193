"""Souvenir's own commands as child processes, talking to a scripted model."""

import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from benchmarks import harness
from tests.support.scripted import ScriptedServer

if TYPE_CHECKING:
    from accounts.models import User

_MANAGE = Path(__file__).parents[1] / "manage.py"
_STARTS = 10


class Service:
    """`souvenir serve` or `souvenir worker`, on the database of `harness.souvenir`."""

    def __init__(self, *arguments: str) -> None:
        self._command = [sys.executable, _MANAGE, *arguments]
        self._earlier_output = ""
        self.failed_starts = 0
        self._start()

    @property
    def output(self) -> str:
        return f"{self._earlier_output}{self.process.output}"

    def kill_and_restart(self) -> None:
        """Like a supervisor, try again if it exits as it starts, which it does when its database fails."""
        self.process.kill()
        for left in reversed(range(_STARTS)):
            self._earlier_output = self.output
            try:
                return self._start()
            except AssertionError:
                self.failed_starts += 1
                if not left:
                    raise

    def close(self) -> None:
        self.process.ctrl_c()

    def _start(self) -> None:
        from tests.support.processes import Process

        self.process = Process(self._command, os.environ)
        try:
            self.process.wait_for("Press Ctrl-C")
        except BaseException:
            self.process.kill()
            raise


@contextmanager
def scripted_souvenir(*, real_embedder: bool, **environment: str) -> Iterator[ScriptedServer]:
    """`harness.souvenir`, with nothing in the caller's settings able to lead it to another server."""
    # Stopping a benchmark must stop its children too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    model = ScriptedServer().start()
    scripted = {
        "OPENAI_BASE_URL": model.url,
        "OPENAI_API_KEY": "",
        "OPENAI_MODEL": "scripted",
        "SOUVENIR_LEARNING_MODEL": "",
        "SOUVENIR_PUBLIC_URL": "",
        "SOUVENIR_EMBEDDING_BASE_URL": "" if real_embedder else model.url,
        "SOUVENIR_EMBEDDING_API_KEY": "",
    }
    try:
        with harness.souvenir(**scripted, **environment):
            yield model
    finally:
        model.stop()


def web(*options: str) -> closing[Service]:
    """A web process on a port that it keeps across restarts."""
    from tests.support.processes import free_port

    return closing(Service("serve", "--no-browser", "--port", str(free_port()), *options))


def worker() -> closing[Service]:
    return closing(Service("worker"))


def sign_in(user: "User") -> str:
    """The key of a new session."""
    from django.test import Client

    client = Client()
    client.force_login(user)
    return client.cookies["sessionid"].value


def comes_true(condition: Callable[[], object], *, within: float, every: float = 0.1) -> bool:
    deadline = time.monotonic() + within
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(every)
    return True
