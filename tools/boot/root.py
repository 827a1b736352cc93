"""Makes a Debian root, once, and in it the offline bundles that the installer is run from."""

import shutil
import ssl
import subprocess
import tarfile
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
RELEASED = "7c2325e"  # 0.2.0
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_BASE = "systemd,systemd-sysv,dbus,udev,python3,ca-certificates,sudo,kmod,libpam-systemd,iproute2"
_TRUST = "/etc/host-certificates.pem"
# Debian has libcamera from Trixie on. What only draws previews or writes raw files is left empty.
_PICAMERA2 = """
apt-get install -y -qq --no-install-recommends python3-libcamera python3-prctl python3-pip libarchive13t64
pip install -q --root-user-action ignore --target /opt/picamera2 --no-deps picamera2 videodev2
pip install -q --root-user-action ignore --target /opt/picamera2 --no-deps piexif simplejpeg OpenEXR
pip install -q --root-user-action ignore --target /opt/picamera2 jsonschema libarchive-c
cd /opt/picamera2 && mkdir -p pidng
echo 'from unittest.mock import Mock; __getattr__ = lambda name: Mock()' |
    tee pykms.py pidng/core.py pidng/camdefs.py >/dev/null
"""


def prepare(root: Path, suite: str, sface: Path) -> None:
    """Only this needs a network. The bundles are /old and /new, and only /new is made each time."""
    if not (root / "etc/debian_version").exists():
        subprocess.run(
            ["debootstrap", "--variant=minbase", f"--include={_BASE}", suite, root], check=True
        )
    shutil.copyfile("/etc/resolv.conf", root / "etc/resolv.conf")
    shutil.copyfile(ssl.get_default_verify_paths().cafile, root / _TRUST[1:])
    shutil.copyfile(sface, root / "sface.onnx")
    if not (root / "old/install.sh").exists():
        _export(RELEASED, root / "source")
        _inside(root, "/source/systemd/install.sh --make-bundle /old --sface /sface.onnx")
    if suite != "bookworm" and not (root / "opt/picamera2/pykms.py").exists():
        _inside(root, _PICAMERA2)
    _export(None, root / "source")
    for wheel in root.glob("new/wheels/edgeface-*"):
        wheel.unlink()
    _inside(root, "/source/systemd/install.sh --make-bundle /new --kiosk --sface /sface.onnx")


def _export(commit: str | None, target: Path) -> None:
    """Of that commit, or the tracked files as they are now."""
    git = ["git", "-C", str(CHECKOUT)]
    commit = commit or subprocess.check_output([*git, "stash", "create"], text=True).strip()
    shutil.rmtree(target, ignore_errors=True)
    with tempfile.NamedTemporaryFile(suffix=".tar") as archive:
        subprocess.run([*git, "archive", "-o", archive.name, commit or "HEAD"], check=True)
        with tarfile.open(archive.name) as files:
            files.extractall(target, filter="data")


def _inside(root: Path, script: str) -> None:
    settings = [
        f"PATH={PATH}",
        f"PIP_CERT={_TRUST}",
        "HOME=/root",
        "DEBIAN_FRONTEND=noninteractive",
    ]
    shell = ["/usr/bin/env", "-i", *settings, "bash", "-ec", f"mount -t proc proc /proc\n{script}"]
    subprocess.run(
        ["unshare", "-mpf", "chroot", root, *shell], check=True, stdout=subprocess.DEVNULL
    )
