"""Measurements that are too slow or too noisy for tests: docs/benchmarks.md."""

import os

# As `config.settings` does for a server. A benchmark may import NumPy before it reads those.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
