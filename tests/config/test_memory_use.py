import os
import platform
import subprocess
import sys

import pytest

ALLOCATE_IN_THREADS = """
import ctypes, threading
from config import memory_use

memory_use.tune()
together = threading.Barrier(6)
threads = [threading.Thread(target=lambda: (bytearray(10_000), together.wait())) for _ in range(6)]
[thread.start() for thread in threads]
[thread.join() for thread in threads]
ctypes.CDLL(None).malloc_stats()
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Only glibc has arenas.")
@pytest.mark.parametrize(("chosen", "arenas"), [({}, 2), ({"MALLOC_ARENA_MAX": "4"}, 4)])
def test_threads_share_two_arenas_unless_the_owner_chose_otherwise(settings, chosen, arenas):
    env = {name: value for name, value in os.environ.items() if name != "MALLOC_ARENA_MAX"} | chosen
    command = [sys.executable, "-c", ALLOCATE_IN_THREADS]
    report = subprocess.run(command, env=env, cwd=settings.BASE_DIR, capture_output=True, text=True).stderr
    assert report.count("Arena ") == arenas, report
