"""Django's PostgreSQL backend, made to recover promptly when the server restarts."""

from typing import Any

import psycopg
from django.db.backends.postgresql import base
from psycopg_pool import ConnectionPool

_TIMESTAMPTZ = psycopg.adapters.types["timestamptz"].oid
_FAST_LOADER = psycopg.adapters.get_loader(_TIMESTAMPTZ, psycopg.pq.Format.TEXT)


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        # The pool's own check sleeps twice as long after each dead connection: ten of them outlast its
        # timeout. When one is dead they all are, so they are replaced together.
        connection = super().get_new_connection(conn_params)
        if not self.pool:
            return connection
        try:
            ConnectionPool.check_connection(connection)
        except psycopg.Error:
            self.pool.putconn(connection)
            self.pool.drain()
            return super().get_new_connection(conn_params)
        return connection

    def create_cursor(self, name: str | None = None) -> Any:
        cursor = super().create_cursor(name)
        # Django's own loader is written in Python, and a turn reads hundreds of dates.
        if self.connection.pgconn.parameter_status(b"TimeZone") == b"UTC":
            cursor.adapters.register_loader(_TIMESTAMPTZ, _FAST_LOADER)
        return cursor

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
