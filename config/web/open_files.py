"""The limit on open files. Each open reply takes two, and a process often starts with room for 1,024."""

import logging
import resource
from contextlib import suppress

from django.conf import settings

logger = logging.getLogger(__name__)

# macOS refuses more than this, whatever it gives as the hard limit.
_WANTED = (65_536, 10_240)
# For pages, the database and the models.
_OTHER_FILES = 300


def fit_streams() -> None:
    """Lower the limit on open replies if the system has no room for it, so that "busy" comes first."""
    room = max(1, (raise_limit() - _OTHER_FILES) // 2)
    if room < settings.MAX_STREAMS:
        logger.warning("The limit on open files (ulimit -n) allows only %s replies at once.", room)
        settings.MAX_STREAMS = room


def raise_limit() -> int:
    """Take what the system allows, and return the limit that holds then."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY:
        return _WANTED[0]
    for wanted in _WANTED:
        allowed = max(soft, wanted if hard == resource.RLIM_INFINITY else min(wanted, hard))
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
            return allowed
    return soft
