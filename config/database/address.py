"""Turning DATABASE_URL, or the data folder, into Django's database settings."""

from pathlib import Path
from typing import Any

import dj_database_url

from config.errors import SetupError
from config.postgres.cluster import DATABASE, PORT, ROLE, Cluster

# Hints for other clients, found in the strings that Supabase hands out. libpq refuses them.
FOREIGN_OPTIONS = ("pgbouncer", "supa", "connection_limit", "pool_timeout")


def default_pool_size(url: str) -> int:
    """Supabase's session pooler may allow 15 clients in all, which must do for a server and a worker."""
    address = _parse(url) if url else {}
    is_session_pooler = (
        str(address.get("HOST")).endswith(".pooler.supabase.com") and int(address["PORT"] or 5432) == 5432
    )
    return 7 if is_session_pooler else 10


def database_settings(*, url: str, data_dir: Path, pool_size: int) -> dict[str, Any]:
    address = _parse(url) if url else _embedded(data_dir)
    options = {
        name: value for name, value in address.get("OPTIONS", {}).items() if name not in FOREIGN_OPTIONS
    }
    return {
        **address,
        "ENGINE": "config.database",
        # A transaction pooler gives each transaction another session, so nothing may outlive one.
        # Only the embedded server is known to have no pooler.
        "DISABLE_SERVER_SIDE_CURSORS": True,
        "OPTIONS": {
            "application_name": "souvenir",
            "connect_timeout": 10,
            **options,
            "prepare_threshold": None if url else 1,
            "pool": {
                "min_size": 2,
                "max_size": pool_size,
                # During an outage, start the back-off afresh every few seconds so it never grows long.
                "reconnect_timeout": 3,
                "reconnect_failed": lambda pool: pool.check(),
            },
        },
    }


def _embedded(data_dir: Path) -> dict[str, Any]:
    return {"HOST": str(Cluster(data_dir).socket_dir), "PORT": PORT, "USER": ROLE, "NAME": DATABASE}


def _parse(url: str) -> dict[str, Any]:
    try:
        address = dict(dj_database_url.parse(url))
    except ValueError:
        address = {}
    if address.get("ENGINE") != "django.db.backends.postgresql" or not address["NAME"]:
        raise SetupError(
            "DATABASE_URL must look like postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with any special "
            "character in the password percent-encoded."
        )
    return address
