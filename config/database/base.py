"""Django's PostgreSQL backend, made to recover promptly when the server restarts."""

import selectors
import time
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

import psycopg
from django.db.backends.postgresql import base, operations
from psycopg_pool import ConnectionPool

_TIMESTAMPTZ = psycopg.adapters.types["timestamptz"].oid
_FAST_LOADER = psycopg.adapters.get_loader(_TIMESTAMPTZ, psycopg.pq.Format.TEXT)
# After this long, a connection may have been lost with no word from the other end.
_TRUSTED_SECONDS = 5
_MOST_PREPARED = 300

_last_taken: WeakKeyDictionary[psycopg.Connection[Any], float] = WeakKeyDictionary()


class _NeverPrepared(psycopg.Cursor[Any]):
    def execute(self, query: Any, params: Any = None, **options: Any) -> Any:
        return super().execute(query, params, prepare=False)


class _Operations(operations.DatabaseOperations):
    def last_executed_query(self, cursor: Any, sql: str, params: Any) -> Any:
        """For Django's query log, which only knows cursors that fill in the values themselves."""
        if not hasattr(cursor, "mogrify"):
            return self.compose_sql(sql, params)
        return super().last_executed_query(cursor, sql, params)


class DatabaseWrapper(base.DatabaseWrapper):
    ops_class = _Operations

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        # The pool's own check sleeps twice as long after each dead connection: ten of them outlast its
        # timeout. When one is dead they all are, so they are replaced together.
        connection = super().get_new_connection(conn_params)
        if self.pool and not _is_alive(connection):
            self.pool.putconn(connection)
            self.pool.drain()
            connection = super().get_new_connection(conn_params)
        connection.prepared_max = _MOST_PREPARED
        return connection

    def _close(self) -> None:
        super()._close()  # type: ignore[misc]
        # The pool offers no way to hand out the last connection first, whose server process is the warmest.
        pool: Any = self.pool
        with suppress(AttributeError), pool._lock:
            pool._pool.rotate(1)

    def create_cursor(self, name: str | None = None) -> Any:
        return self._with_fast_dates(super().create_cursor(name))

    def binding_cursor(self, *, may_prepare: bool) -> Any:
        """For `common.reused_sql`. It sends values apart from the SQL, so the server can keep its plan."""
        self.ensure_connection()
        with self.wrap_database_errors:
            cursor = (psycopg.Cursor if may_prepare else _NeverPrepared)(self.connection)
            return self._prepare_cursor(self._with_fast_dates(cursor))  # type: ignore[attr-defined]

    def answers_within(self, seconds: float) -> bool:
        assert self.pool
        self.pool.open()
        try:
            with self.pool.connection(timeout=seconds) as connection:
                connection.execute("SELECT 1")
        except psycopg.Error:
            self.pool.check()
            return False
        return True

    def _with_fast_dates(self, cursor: Any) -> Any:
        # Django's own loader is written in Python, and a turn reads hundreds of dates.
        if self.connection.pgconn.parameter_status(b"TimeZone") == b"UTC":
            cursor.adapters.register_loader(_TIMESTAMPTZ, _FAST_LOADER)
        return cursor


def _is_alive(connection: psycopg.Connection[Any]) -> bool:
    """A server that hangs up makes the socket readable, so a quiet one in recent use needs no round trip."""
    now, before = time.monotonic(), _last_taken.get(connection)
    _last_taken[connection] = now
    try:
        with selectors.PollSelector() as selector:
            selector.register(connection.fileno(), selectors.EVENT_READ)
            if before is None or now - before > _TRUSTED_SECONDS or selector.select(0):
                ConnectionPool.check_connection(connection)
    except psycopg.Error:
        return False
    return True
