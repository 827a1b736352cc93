"""A booted root with a network of its own. All that it writes is thrown away."""

import contextlib
import json
import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from tools.boot.root import PATH

T = TypeVar("T")

_NAMESPACES = {"mount": "mnt"} | {name: name for name in ("pid", "net", "uts", "ipc", "cgroup")}
# In a mount namespace of its own, so nothing here outlasts it. It may not set the clock.
_BOOT = """
mount -t overlay overlay -o "lowerdir=$1,upperdir=$2/upper,workdir=$2/work" "$2/root"
mount -t tmpfs tmpfs /run
echo $$ > "$3/cgroup.procs"
mount -t cgroup2 cgroup2 /sys/fs/cgroup
SYSTEMD_NSPAWN_UNIFIED_HIERARCHY=1 exec systemd-nspawn -q -D "$2/root" -b --register=no --keep-unit \
    --private-network --hostname porch --link-journal=no --console=passive \
    --drop-capability=CAP_SYS_TIME
"""


class Machine:
    """Runs commands as root inside it."""

    def __init__(self, init: int) -> None:
        # Held open: were it to stop, its number could pass to a process of this machine's own.
        self._process = os.open(f"/proc/{init}", os.O_RDONLY)

    def attempt(self, script: str) -> subprocess.CompletedProcess[str]:
        process = f"/proc/{os.getpid()}/fd/{self._process}"
        spaces = [f"--{option}={process}/ns/{name}" for option, name in _NAMESPACES.items()]
        enter = ["nsenter", *spaces, "/usr/bin/env", "-i", f"PATH={PATH}"]
        return subprocess.run(
            [*enter, "LANG=C.UTF-8", "bash", "-ec", script],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=1200,
        )

    def run(self, script: str) -> str:
        done = self.attempt(script)
        assert done.returncode == 0, f"{script}\n{done.stdout}"
        return done.stdout.strip()

    def refused(self, script: str) -> str:
        done = self.attempt(script)
        assert done.returncode != 0, f"It should have failed: {script}\n{done.stdout}"
        return done.stdout

    def write(self, path: str, text: str) -> None:
        self.run(f"mkdir -p $(dirname {path}); printf %s {shlex.quote(text)} > {path}")

    def records(self, command: str) -> list[dict[str, Any]]:
        lines = self.attempt(f"edgeface {command} --json").stdout.splitlines()
        return [json.loads(line) for line in lines if line.startswith("{")]

    def service(self, name: str, unit: str = "edgeface") -> str:
        return self.run(f"systemctl show --value --property {name} {unit}")


def soon(check: Callable[[], T], patience_s: float = 120) -> T:
    deadline_s = time.monotonic() + patience_s
    while not (value := check()):
        assert time.monotonic() < deadline_s, f"never came true: {check.__code__}"
        time.sleep(1)
    return value


@contextlib.contextmanager
def booted(root: Path) -> Iterator[Machine]:
    mounts = (line.split() for line in Path("/proc/mounts").read_text().splitlines())
    group = Path(next(m[1] for m in mounts if m[2] == "cgroup2"), f"edgeface-boot-{os.getpid()}")
    with tempfile.TemporaryDirectory(dir=root.parent) as scratch:
        for folder in (group, *(Path(scratch, name) for name in ("upper", "work", "root"))):
            folder.mkdir()
        values = [root, scratch, group]
        command = ["unshare", "-m", "bash", "-ec", _BOOT, "-", *map(str, values)]
        boot = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        try:
            machine = Machine(soon(lambda: _init_of(boot)))
            soon(lambda: machine.attempt("systemctl is-active multi-user.target").returncode == 0)
            yield machine
        finally:
            boot.terminate()  # It shuts the machine down in good order.
            try:
                boot.wait(120)
            except subprocess.TimeoutExpired:
                (group / "cgroup.kill").write_text("1")
                boot.wait()
            for inner, _, _ in os.walk(group, topdown=False):
                Path(inner).rmdir()


def _init_of(boot: subprocess.Popen[bytes]) -> int:
    assert boot.poll() is None, "It did not boot."
    found = subprocess.run(["pgrep", "-x", "systemd", "-P", str(boot.pid)], capture_output=True)
    return int(found.stdout or 0)
