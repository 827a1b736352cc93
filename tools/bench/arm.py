"""Count the aarch64 instructions of each stage and of the peer, under qemu as a Pi 4's Cortex-A72.

It needs qemu-user, debootstrap, a C compiler and uv.
"""

import itertools
import os
import re
import subprocess
from argparse import Namespace
from pathlib import Path

from tools.bench import peers, recordings
from tools.data import face_sets
from tools.harness.tables import table

_CHECKOUT = Path(__file__).parents[2]
_CORE = """processor\t: {}
Features\t: fp asimd evtstrm crc32 cpuid
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x0
CPU part\t: 0xd08
CPU revision\t: 3

"""


def _run(*command: object) -> str:
    return subprocess.run(
        list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def _unpack_debian(root: Path) -> None:
    """Nothing is configured, so nothing of it has to run."""
    _run(
        *("debootstrap", "--download-only", "--arch=arm64", "--variant=minbase"),
        *("--include=python3", "bookworm", root),
    )
    for package in root.glob("var/cache/apt/archives/*.deb"):
        _run("dpkg-deb", "--extract", package, root)
    _run(
        *("uv", "pip", "install", "--target", root / "wheels", "--python-version", "3.11"),
        *("--python-platform", "aarch64-manylinux_2_36", "-r", _CHECKOUT / "pyproject.toml"),
    )


def _build_plugin(plugin: Path) -> None:
    major = int(re.findall(r"\d+", _run("qemu-aarch64", "--version").partition("version")[2])[0])
    source, version = Path(__file__).with_name("instruction_counter.c"), 1 if major < 9 else 2
    _run("cc", "-O2", "-shared", "-fPIC", f"-DAPI_VERSION={version}", "-o", plugin, source)


def _on_arm(args: Namespace, *arguments: object) -> str:
    root, plugin = args.work / "arm64", args.work / "instruction_counter.so"
    if not (root / "wheels").exists():
        _unpack_debian(root)
    # onnxruntime would else read the host's, and crash.
    (root / "proc").mkdir(exist_ok=True)
    (root / "proc/cpuinfo").write_text("".join(map(_CORE.format, range(os.cpu_count() or 1))))
    _build_plugin(plugin)
    path = os.pathsep.join(map(str, (_CHECKOUT, root / "wheels")))
    return _run(
        *("qemu-aarch64", "-cpu", "cortex-a72", "-L", root, "-plugin", plugin.absolute()),
        *("-E", f"PYTHONPATH={path}", root / "usr/bin/python3.11", "-m", "tools.bench.arm_jobs"),
        *arguments,
    )


def main() -> None:
    args = face_sets.parser_for(__doc__).parse_args()
    recording, folder = recordings.signers(args), args.work / "arm-gallery"
    if not folder.exists():
        recording.gallery(args, folder, with_sface=True)
    lines = _on_arm(args, folder, recording.path, args.data, peers.plain_sface(args)).splitlines()
    # A count before and after each part of a job, then the job's name and its repeats.
    rows, counts = [], []
    for is_count, group in itertools.groupby(lines, str.isdigit):
        if is_count:
            counts = list(map(int, group))
        else:
            name, repeats = next(group).split("\t")
            millions = (sum(counts[1::2]) - sum(counts[::2])) / int(repeats) / 1e6
            rows.append([name, f"{millions:.3g}"])
    table("On aarch64", ["Work", "Million instructions"], rows)


if __name__ == "__main__":
    main()
