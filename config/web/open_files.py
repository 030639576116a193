"""The limit on open files. Each open reply takes two, and a process often starts with room for 1,024."""

import resource
from contextlib import suppress

# macOS refuses more than this, whatever it gives as the hard limit.
_WANTED = (65_536, 10_240)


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
