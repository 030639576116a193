"""Speed and memory of a real web process, with a scripted model and the real embedder and judge."""

import argparse
import asyncio
import io
import os
import signal
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from pathlib import Path

import django

from benchmarks import harness
from benchmarks.load import capacity, latency
from benchmarks.load.latency import Figures
from benchmarks.load.site import Person, Site, running
from config.web.open_files import raise_limit
from tests.support.processes import ROOT

PARTS = ("overhead", "history", "dashboard", "rendering", "throughput", "burst", "memory", "streams")
# These end within five minutes on two cores.
QUICK = ("overhead", "dashboard", "streams")
BURST = 200
THROUGHPUT_TURNS = 200
# With --against, each of these is also given as this release's figure over the other's.
COMPARED = ("overhead_p50_ms", "history_p50_ms", "dashboard_p50_ms", "turns_per_second", "dashboard_worst_ms")


async def measure(
    part: str, sites: Sequence[Site], crowds: Sequence[list[Person]], options: argparse.Namespace
) -> list[Figures]:
    """Figures for each site, or for the first alone."""
    each = list(zip(sites, crowds, strict=True))
    match part:
        case "overhead":
            return await latency.overhead(sites, samples=options.samples)
        case "history":
            return await latency.history(sites, samples=options.samples)
        case "dashboard":
            return await latency.dashboard(sites, [crowd[0] for crowd in crowds], samples=options.samples)
        case "throughput":
            return await capacity.throughput_of_each(each, turns=THROUGHPUT_TURNS)
        case "burst":
            return [await _burst(*one) for one in each]
        case "memory":
            return [await capacity.memory(*each[0], turns=options.turns, seconds=options.seconds)]
        case "streams":
            return [await capacity.streams(*each[0], count=options.streams, overfill=True, look_every=1)]
    return [_rendering()]


async def run(sources: dict[str, Path], options: argparse.Namespace) -> int:
    """Returns the number of errors."""
    async with AsyncExitStack() as stack:
        sites = [await stack.enter_async_context(running(*source)) for source in sources.items()]
        crowds = await asyncio.gather(*(site.people([[]] * capacity.CHATTERS) for site in sites))
        for site, crowd in zip(sites, crowds, strict=True):
            # The first turns wait for imports, templates and the sorters' examples.
            await capacity.throughput(site, crowd, turns=capacity.CHATTERS)
        figures: Figures = {}
        for part in (name for name in PARTS if name in options.only):
            ours, *theirs = await measure(part, sites, crowds, options)
            figures |= ours if part != "burst" else {}
            against = {options.against: theirs[0], "ratios": _ratios(ours, theirs[0])} if theirs else {}
            harness.finish(part=part, **ours, **against, load_average=round(os.getloadavg()[0], 1))
        if options.log:
            options.log.write_text(sites[0].web.output)
    for site in sites:
        for error in site.errors:
            print(f"{site.name}: {error}", file=sys.stderr)
    errors = len(sites[0].errors)
    harness.finish(
        overhead_p50_ms=figures.get("overhead_p50_ms"), streams=figures.get("streams"), errors=errors
    )
    return errors


async def _burst(site: Site, crowd: list[Person]) -> Figures:
    figures = await capacity.streams(site, crowd, count=BURST)
    await site.caught_up()
    return figures


def _ratios(ours: Figures, theirs: Figures) -> dict[str, float]:
    pairs = {name: (ours.get(name), theirs.get(name)) for name in COMPARED}
    return {
        name: round(own / other, 2)
        for name, (own, other) in pairs.items()
        if isinstance(own, int | float) and isinstance(other, int | float) and other
    }


def _rendering() -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(DJANGO_SETTINGS_MODULE="config.settings", SOUVENIR_DATA_DIR=folder)
        django.setup()
        from benchmarks.load import rendering

        return rendering.growth()


def _unpack(commit: str, folder: Path) -> Path:
    archive = subprocess.run(["git", "-C", ROOT, "archive", "--", commit], capture_output=True)
    if archive.returncode:
        sys.exit(f"Cannot read commit {commit}: {archive.stderr.decode().strip()}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


def positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise ValueError(text)
    return number


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.load", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=QUICK, help=f"default: {' '.join(QUICK)}")
    parser.add_argument("--against", metavar="COMMIT", help="also measure this commit, in the same run")
    for name, default, meaning in (
        ("--samples", 24, "behind each median"),
        ("--streams", 1000, "open at once"),
        ("--turns", 5000, "over which memory is watched"),
        ("--seconds", 3600, "after which no more of those turns are started"),
    ):
        parser.add_argument(name, type=positive, default=default, help=f"{meaning} (default: {default})")
    parser.add_argument("--log", type=Path, help="keep the output of the web process here")
    options = parser.parse_args()
    raise_limit()
    # Stopping a benchmark must stop its children too.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    with tempfile.TemporaryDirectory() as folder, suppress(KeyboardInterrupt):
        sources = {"Souvenir": ROOT}
        if options.against:
            sources[options.against] = _unpack(options.against, Path(folder))
        sys.exit(1 if asyncio.run(run(sources, options)) else 0)
    sys.exit(130)


if __name__ == "__main__":
    main()
