"""A door in a process of its own, with its broker, a subscriber, and the means to trouble them."""

import contextlib
import json
import os
import queue
import re
import resource
import subprocess
import sys
import threading
import time
from collections import Counter
from pathlib import Path

from edgeface import Edgeface, load_config
from edgeface.demo.scene import photo_path
from edgeface.matchers.install import install_sface
from tools.bench.timing import memory_mb
from tools.harness.broker import Cable, Mosquitto, Subscriber
from tools.harness.waiting import eventually

MEMBERS = (5, 6, 10)
_PATIENCE_S = 60


class Site:
    def __init__(self, folder, data_dir, sface=None, camera=None):
        self.events, self.counts, self._answers = [], Counter(), queue.Queue()
        self._broker = Mosquitto(folder / "broker")
        self._cable = Cable(self._broker.port)
        self._subscriber = Subscriber(self._broker)
        self.config_file, self._ballast = folder / "config.toml", data_dir / "ballast"
        self.config_file.write_text(
            f'device = "soak"\n[mqtt]\nurl = "mqtt://127.0.0.1:{self._cable.port}"\n'
            "[door]\nliveness = false\n"  # The script's faces cannot follow cues.
            '[web]\nlisten = "127.0.0.1:0"\n'
            + (f'[camera]\nsource = "{camera}"\n' if camera else "")
        )
        self.config = load_config(self.config_file).changed(data_dir=data_dir)
        if sface:
            install_sface(data_dir, sface)
        with Edgeface(self.config) as app:
            for member in MEMBERS:
                for photo in range(1, 6):
                    app.enroll(str(member), photo_path(member, photo))

    def start(self, hour_s):
        line = [sys.executable, "-m", "tools.soak.door", self.config_file, str(hour_s)]
        self._door = subprocess.Popen(
            line,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"EDGEFACE_DATA_DIR": str(self.config.data_dir)},
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        self.order("visits", 0)
        eventually(lambda: self._subscriber.on("soak/status"))

    def _read(self):
        for line in self._door.stdout:
            if line.strip():
                self.events.append(event := json.loads(line))
                self.counts[event["type"], event.get("reason")] += 1
            else:
                self._answers.put(None)

    def order(self, what, amount=0):
        self._door.stdin.write(f"{what} {amount}\n".encode())
        self._door.stdin.flush()
        self._answers.get(timeout=_PATIENCE_S)

    def interrupt(self, part, cause):
        """Cause one fault, and wait until the door has got over it."""
        before = self.counts["recovered", part]
        cause()
        eventually(lambda: self.counts["recovered", part] > before, _PATIENCE_S)

    def drop_broker(self):
        self.interrupt("broker", self._cable.drop)

    def fill_disk(self, truly):
        """Truly only on a small disk of its own. Otherwise the kernel refuses the door's writes."""
        if truly:
            with contextlib.suppress(OSError), self._ballast.open("wb", buffering=0) as file:
                while True:
                    file.write(bytes(4096))
        else:
            resource.prlimit(self._door.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))

    def free_disk(self):
        self._ballast.unlink(missing_ok=True)
        resource.prlimit(self._door.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)

    def vitals(self):
        """Resident MB, threads and open files: the least of a few readings, to pass over a spike."""
        process = Path(f"/proc/{self._door.pid}")
        readings = []
        for _ in range(5):
            counts = (len(list((process / part).iterdir())) for part in ("task", "fd"))
            readings.append((round(memory_mb(self._door.pid)), *counts))
            time.sleep(0.1)
        return [min(column) for column in zip(*readings, strict=True)]

    def bytes_written(self):
        return int(re.search(r"wchar: (\d+)", Path(f"/proc/{self._door.pid}/io").read_text())[1])

    def stop(self):
        """Returns the ids of the events that reached the subscriber."""
        try:
            self._door.stdin.close()
            assert self._door.wait(_PATIENCE_S) == 0
            self._reader.join()
            heard = self._subscriber.settle().records(("soak/event", "soak/backlog"))
            return {record["id"] for record in heard}
        finally:
            self._door.kill()
            self._subscriber.close()
            self._cable.close()
            self._broker.stop()
