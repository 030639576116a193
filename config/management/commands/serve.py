import contextlib
import ipaddress
import os
import socket
import sys
import threading
import time
import webbrowser
from argparse import ArgumentParser
from typing import Any

import psutil
from django.conf import settings
from django.core.management.base import BaseCommand
from django.db import connections

from accounts import owner
from config import lifetime
from config.database import upgrade
from config.errors import SetupError
from config.web import http_server, open_files
from config.worker.runner import Worker
from memories.recall import examples


class Command(BaseCommand):
    help = "Serve Souvenir, with the job worker inside. This is the default command."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
        parser.add_argument("--port", type=int, default=8000, help="default: %(default)s; 0 picks a free one")
        parser.add_argument("--no-browser", action="store_true", help="don't open the address in a browser")
        parser.add_argument("--no-worker", action="store_true", help="leave jobs to `souvenir worker`")

    def handle(self, *, host: str, port: int, no_browser: bool, no_worker: bool, **options: Any) -> None:
        # First, so that a busy port is reported at once and alone.
        listener = http_server.listen(host, port)
        upgrade.make_ready()
        open_files.fit_streams()
        address = _address(listener)
        if not settings.PUBLIC_URL:
            settings.ALLOWED_HOSTS += _own_names(listener, host)
        settings.SERVES_ALONE = not (no_worker or settings.DATABASE_URL)
        worker = contextlib.nullcontext() if no_worker else Worker(threads=settings.WORKER_THREADS)
        with lifetime.service(learns=not no_worker), worker, http_server.serving(listener) as web:
            # Not a daemon: one that is inside ONNX Runtime when Python exits can abort the process.
            threading.Thread(target=examples.fit_all, name="examples").start()
            first_page = self._announce(address)
            if not no_browser and _has_desktop():
                threading.Thread(target=webbrowser.open, args=[first_page], daemon=True).start()
            # A join that a signal interrupts marks the thread as ended, so this waits by other means.
            while web.is_alive():
                time.sleep(0.5)
            raise SetupError("The web server stopped unexpectedly. The log above has the cause.")

    def _announce(self, address: str) -> str:
        """Say where things are, and return the page to open first."""
        setup_path = owner.setup_path()
        connections.close_all()
        public = settings.PUBLIC_URL or address
        lines = [f"Souvenir is running at {address}/"]
        if settings.PUBLIC_URL:
            lines.append(f"Public address: {public}/")
        if not settings.DATABASE_URL:
            lines.append(f"Data folder: {settings.DATA_DIR}")
        if settings.ENV_FILE:
            lines.append(f"Settings file: {settings.ENV_FILE.resolve()}")
        if setup_path:
            lines.append(f"Create the owner's account with this one-time link: {public}{setup_path}")
        self.stdout.write("\n".join([*lines, "Press Ctrl-C to stop."]))
        return f"{public}{setup_path or '/'}"


def _address(listener: socket.socket) -> str:
    bound, port = listener.getsockname()[:2]
    loopback = {"0.0.0.0": "127.0.0.1", "::": "::1"}
    return f"http://{_as_host(loopback.get(bound, bound))}:{port}"


def _own_names(listener: socket.socket, host: str) -> list[str]:
    """The names by which others can reach this socket. Allowing any name would open it to DNS rebinding."""
    bound = listener.getsockname()[0]
    names = [host, bound]
    if not ipaddress.ip_address(bound).is_loopback:
        machine = socket.gethostname()
        names += [machine, f"{machine}.local"]
        cards = psutil.net_if_addrs().values()
        names += [entry.address for card in cards for entry in card if entry.family == listener.family]
    return [_as_host(name) for name in names]


def _as_host(name: str) -> str:
    return f"[{name}]" if ":" in name else name


def _has_desktop() -> bool:
    # Without a display, Python would start a text browser in this very terminal.
    display = sys.platform == "darwin" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return bool(display) and sys.stdout.isatty()
