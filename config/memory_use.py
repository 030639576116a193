"""How Python's collector and the C library's allocator are set for a process that runs for months."""

import ctypes
import gc
import os
import platform

# Python's own 700 would collect several times in each request, and hundreds of times in a start.
OBJECTS_BETWEEN_COLLECTIONS = 20_000
# glibc gives threads up to eight pools a core, and each keeps the most that it ever held.
MOST_ARENAS = 2
_M_ARENA_MAX = -8


def tune() -> None:
    """Call it before any thread starts."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    if platform.libc_ver()[0] == "glibc" and "MALLOC_ARENA_MAX" not in os.environ:
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, MOST_ARENAS)
