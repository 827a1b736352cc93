"""Install 0.2.0 under real systemd, upgrade it to this checkout, and put it through a first boot's troubles.

It needs root, debootstrap, systemd-nspawn, and about 5 GB for each suite.
"""

import argparse
import sys
import time
import traceback
from pathlib import Path

from tools.boot.cases import CASES, NotHereError
from tools.boot.door import Door
from tools.boot.machine import booted
from tools.boot.root import prepare


def run_cases(root: Path, skipped: list[str]) -> int:
    """Returns how many failed."""
    failures = 0
    with booted(root) as machine:
        door = Door(machine)
        for case in (case for case in CASES if not any(word in case.__name__ for word in skipped)):
            started_s, outcome = time.monotonic(), "passed"
            try:
                case(door)
            except NotHereError:
                outcome = "not here"
            except AssertionError:
                outcome, failures = "FAILED", failures + 1
                print(traceback.format_exc(), door.said()[-2500:], file=sys.stderr, flush=True)
            name, seconds = case.__name__.replace("_", " "), time.monotonic() - started_s
            print(f"{root.parent.name}: {outcome:<8} {name} ({seconds:.0f} s)", flush=True)
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", type=Path, help="where the roots are made, and kept for next time"
    )
    parser.add_argument("--sface", type=Path, required=True, help="SFace's published ONNX file")
    parser.add_argument("--suite", action="append", choices=("bookworm", "trixie"))
    parser.add_argument("--skip", action="append", default=[], help="cases with this in their name")
    args, failures = parser.parse_args(), 0
    for suite in args.suite or ("bookworm", "trixie"):
        root = args.folder.absolute() / suite / "base"
        root.mkdir(parents=True, exist_ok=True)
        prepare(root, suite, args.sface)
        failures += run_cases(root, args.skip)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
