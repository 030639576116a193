"""Chat, attach, import and forget while processes are killed and the model fails, then count harm."""

import argparse
import sys
from pathlib import Path

from benchmarks import services

MODEL_TIMEOUT = 3
# An abandoned reply is ended within 80 s, and a digest that has failed four times waits 405 s.
SETTLING_SECONDS = 480


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.faults", description=__doc__)
    parser.add_argument("--faults", type=int, default=56, help="over all seeds (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="orders faults and messages (default: 0)")
    parser.add_argument("--seeds", type=int, default=1, help="how many, counting from --seed (default: 1)")
    parser.add_argument(
        "--settle",
        type=float,
        default=SETTLING_SECONDS,
        metavar="SECONDS",
        help="what is unfinished this long after the last fault is stuck (default: %(default)s)",
    )
    parser.add_argument("--log", type=Path, help="keep the output of the web processes and the workers here")
    options = parser.parse_args()
    if options.faults < 1:
        parser.error("--faults must be at least 1")
    if not 1 <= options.seeds <= options.faults:
        parser.error("--seeds must be at least 1, and at most --faults")
    # Each restart of a worker would load the judge, which has nothing to say of made-up words.
    environment = {"SOUVENIR_MODEL_TIMEOUT": str(MODEL_TIMEOUT), "SOUVENIR_JUDGE_BASE": "off"}
    with services.scripted_souvenir(real_embedder=False, **environment) as model:
        from benchmarks.faults import run

        seeds = range(options.seed, options.seed + options.seeds)
        if not run.passes(
            model=model, count=options.faults, seeds=seeds, settle=options.settle, log=options.log
        ):
            sys.exit(1)


if __name__ == "__main__":
    main()
