"""A clock and a USB stick, behind the three programs that edgeface runs to reach them."""

import json
import subprocess
from datetime import UTC, datetime
from types import SimpleNamespace

from edgeface.hardware import programs, usb_stick

SYSTEM_DISK = {
    "name": "/dev/sda",
    "size": 10**12,
    "tran": "usb",
    "children": [{"name": "/dev/sda1", "size": 10**12, "fstype": "ext4", "mountpoint": "/"}],
}


class Hardware:
    """No real program is run. It refuses as systemd does, and boots from a USB disk."""

    def __init__(self, patch, folder, move_time):
        self.stick, self.sticks, self.is_mounted, self.uses_ntp = folder / "STICK", 1, False, True
        self.refusal, self._move_time = None, move_time
        self.stick.mkdir()
        patch.setattr(usb_stick, "MEDIA_FOLDERS", (f"{folder}/",))
        fake = SimpleNamespace(run=self._run, TimeoutExpired=subprocess.TimeoutExpired)
        patch.setattr(programs, "subprocess", fake)

    def _run(self, command, **_):
        words = [word for word in command if not word.startswith("--")]
        output = getattr(self, f"_{words[0]}")(*words[1:])
        return subprocess.CompletedProcess(command, output is None, output, self.refusal or "No")

    def _lsblk(self):
        volume = {"name": "/dev/sdb2", "size": 8, "fstype": "exfat"}
        volume["mountpoint"] = str(self.stick) if self.is_mounted else None
        parts = [{"name": "/dev/sdb1", "size": 1, "fstype": "vfat"}, volume]
        stick = {"name": "/dev/sdb", "size": 9, "tran": "usb", "children": parts}
        return json.dumps({"blockdevices": [SYSTEM_DISK, *[stick] * self.sticks]})

    def _udisksctl(self, action, *device):
        if self.refusal or device != ("-b", "/dev/sdb2"):
            return None
        self.is_mounted = action == "mount"
        return ""

    def _timedatectl(self, action, value=None):
        if action == "set-ntp":
            self.uses_ntp = value == "true"
        elif action == "set-time":
            if self.uses_ntp or self.refusal:
                return None
            self._move_time(datetime.strptime(value, "%Y-%m-%d %H:%M:%S UTC").replace(tzinfo=UTC))
        return "yes\n" if self.uses_ntp else "no\n"
