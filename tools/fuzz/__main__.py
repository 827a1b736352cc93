"""Feed damaged input to edgeface's own parsers, for a bounded time and under a memory cap."""

import argparse
import faulthandler
import itertools
import logging
import random
import resource
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

from edgeface import EdgefaceError
from tools.fuzz.targets import TARGETS
from tools.harness.tables import table

MOST_DATA_BYTES = 512 * 2**20
_HANG_S = 20


def outcomes(name, folder, seeds):
    """For each seed: "accepted", "refused", or the traceback of a failure."""
    with TARGETS[name](folder) as attempt:
        for seed in seeds:
            try:
                attempt(random.Random(seed))
            except EdgefaceError:
                yield "refused"
            except Exception:
                yield f"{name}, seed {seed}:\n{traceback.format_exc(-3, chain=False)}"
            else:
                yield "accepted"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--seconds", type=float, default=60, help="for each target")
    parser.add_argument("--seed", type=int, default=0, help="the first")
    args = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_DATA_BYTES, MOST_DATA_BYTES))
    logging.disable()
    rows, failures = [], {}
    for name in args.only:
        counts, end_s = Counter(), time.monotonic() + args.seconds
        seeds = itertools.takewhile(
            lambda _, end_s=end_s: time.monotonic() < end_s, itertools.count(args.seed)
        )
        with tempfile.TemporaryDirectory() as folder:
            for outcome in outcomes(name, Path(folder), seeds):
                faulthandler.dump_traceback_later(_HANG_S, exit=True)
                counts[outcome if outcome in ("accepted", "refused") else "failed"] += 1
                if places := [line for line in outcome.splitlines() if line.startswith("  File")]:
                    failures.setdefault(tuple(places), outcome)
        rows.append([name, *(f"{counts[kind]:,}" for kind in ("accepted", "refused", "failed"))])
    print(*failures.values(), sep="\n")
    table("Fuzzing", ["Input", "Accepted", "Refused", "Failed"], rows)
    raise SystemExit(bool(failures))


if __name__ == "__main__":
    main()
