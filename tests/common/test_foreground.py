from concurrent.futures import ThreadPoolExecutor

import pytest

from common import foreground


def test_a_job_waits_until_urgent_work_ends(monkeypatch):
    monkeypatch.setattr(foreground, "PATIENCE_SECONDS", 3600)
    process = foreground.Foreground()
    process.give_way()
    with ThreadPoolExecutor(1) as jobs:
        with process.urgent():
            job = jobs.submit(process.give_way)
            with pytest.raises(TimeoutError):
                job.result(0.05)
        assert job.result(30) is None


def test_urgent_work_that_never_ends_does_not_starve_jobs(monkeypatch):
    monkeypatch.setattr(foreground, "PATIENCE_SECONDS", 0.01)
    process = foreground.Foreground()
    with ThreadPoolExecutor(1) as jobs, process.urgent():
        assert jobs.submit(process.give_way).result(30) is None
