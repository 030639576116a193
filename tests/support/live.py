"""The real ASGI application and a worker, on threads of the test process."""

import contextlib
import time
from dataclasses import dataclass

from django.test import override_settings

from config.web import http_server


@dataclass(frozen=True)
class Site:
    url: str


def wait_until(condition, *, timeout=60):
    """Return the condition's first true value. The timeout only keeps a failing test from hanging."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return value


@contextlib.contextmanager
def live_site():
    # It needs Django set up, which `wait_until` does not.
    from config.worker.runner import Worker

    listener = http_server.listen("127.0.0.1", 0)
    worker = Worker(threads=2, poll=0.1, grace=5, periodic=False)
    with override_settings(SERVES_ALONE=True), worker, http_server.serving(listener):
        yield Site(f"http://127.0.0.1:{listener.getsockname()[1]}")
