from django.db import InterfaceError, OperationalError, connection
from procrastinate.exceptions import ConnectorException

# What a lost connection raises. The last comes from queueing a job.
CONNECTION_ERRORS = (OperationalError, InterfaceError, ConnectorException)


def release_connection() -> None:
    """Give this thread's connection back to the pool before a long wait, unless a transaction needs it."""
    if not connection.in_atomic_block:
        connection.close()
