"""Times each parser on each shape, and exits with status 1 if one grows faster than its input."""

import argparse
import os
import sys
import tempfile

import django

from benchmarks import harness
from benchmarks.parsers import growth


def main() -> None:
    options = argparse.ArgumentParser(prog="python -m benchmarks.parsers", description=__doc__)
    options.add_argument("names", nargs="*", help="only the parsers whose names start so")
    options.add_argument("--least-ms", type=float, default=4, help="the time of the smaller input")
    options.add_argument("--all", action="store_true", help="print every shape, and not only the worst")
    given = options.parse_args()
    with tempfile.TemporaryDirectory(prefix="souvenir-benchmark-") as folder:
        # No parser needs a database or a model.
        os.environ.update(
            DJANGO_SETTINGS_MODULE="config.settings",
            SOUVENIR_DATA_DIR=folder,
            DATABASE_URL="",
            SOUVENIR_JUDGE_BASE="off",
        )
        django.setup()
        from benchmarks.parsers import files, texts

        known = [*files.PARSERS, *texts.PARSERS]
        chosen = [parser for parser in known if parser.name.startswith(tuple(given.names) or "")]
        if not chosen:
            options.error(f"the parsers are {', '.join(parser.name for parser in known)}")
        with files.without_limits():
            rows = {parser.name: _run(parser, given.least_ms / 1000, show_all=given.all) for parser in chosen}
    faults = [
        f"{name}: {shape}" for name in rows for shape, row in rows[name].items() if row.is_worse_than_linear
    ]
    harness.finish(
        shapes=sum(map(len, rows.values())),
        most_ratio=growth.MOST_RATIO,
        worst_ratio={name: round(max(row.ratio for row in rows[name].values()), 1) for name in rows},
        faults=faults,
    )
    sys.exit(1 if faults else 0)


def _run(parser: growth.Parser, least: float, *, show_all: bool) -> dict[str, growth.Growth]:
    rows = {
        name: growth.measure(parser.parse, shape, least=least, smallest=parser.smallest)
        for name, shape in parser.shapes.items()
    }
    worst = max(row.ratio for row in rows.values())
    for name, row in rows.items():
        fault = "worse than linear" if row.is_worse_than_linear else ""
        if show_all or fault or row.ratio == worst:
            times = f"{1000 * row.small:6.1f} ms {1000 * row.large:7.1f} ms"
            line = f"{parser.name:20} {name:36} n={row.size:<7} {times}  x{row.ratio:<5.1f} {fault}"
            print(line.rstrip(), flush=True)
    return rows


if __name__ == "__main__":
    main()
