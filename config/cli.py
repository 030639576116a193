"""The `souvenir` command: Django's management commands, with the database up and `serve` as the default."""

import contextlib
import gc
import io
import os
import signal
import sys
import threading
from collections.abc import Iterator
from typing import cast

import django
from django.conf import settings
from django.core.management import execute_from_command_line, get_commands
from django.db import connection

from config import memory_use
from config.database import checks, upgrade
from config.database.base import DatabaseWrapper
from config.errors import SetupError
from config.postgres import launcher

WITHOUT_DATABASE = {"check", "compilemessages", "diffsettings", "findstatic", "makemessages"}
# These need the schema as it is, or bring it up to date themselves.
WITHOUT_UPGRADE = {"backup", "makemigrations", "migrate", "restore", "serve", "showmigrations", "sqlmigrate"}
SERVICES = {"mcp", "serve", "worker"}
EXIT_PATIENCE = 3


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    arguments = with_default_command(sys.argv[1:])
    memory_use.tune()
    _treat_signals_as_ctrl_c()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # A pipe or a log file gets the address at once.
    try:
        django.setup()
        # What is imported stays for good, so no collection need walk it.
        gc.freeze()
        with _database_for(arguments):
            execute_from_command_line(["souvenir", *arguments])
    except SetupError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
    if arguments[0] in SERVICES:
        # Python waits for its threads at exit, and one may be deep in a download or a model call.
        deadline = threading.Timer(EXIT_PATIENCE, os._exit, args=[0])
        deadline.daemon = True
        deadline.start()


def with_default_command(arguments: list[str]) -> list[str]:
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ("-h", "--help", "--version")):
        return ["serve", *arguments]
    return arguments


@contextlib.contextmanager
def _database_for(arguments: list[str]) -> Iterator[None]:
    command = arguments[0]
    if command not in get_commands() or command in WITHOUT_DATABASE or {"-h", "--help"} & set(arguments):
        yield
        return
    with contextlib.nullcontext() if settings.DATABASE_URL else launcher.running(settings.DATA_DIR):
        try:
            if command in WITHOUT_UPGRADE:
                checks.require_server()
            else:
                upgrade.make_ready()
            yield
        finally:
            connection.close()
            cast(DatabaseWrapper, connection).pool.close(timeout=1)


def _treat_signals_as_ctrl_c() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell ignores it for background jobs.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As it is under nohup.
        signal.signal(signal.SIGHUP, signal.default_int_handler)
