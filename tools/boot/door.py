"""The installed door, as its owner and its visitors meet it."""

import time

from tools.boot.machine import Machine, soon

STATE, SETTINGS = "/var/lib/edgeface", "/etc/edgeface"
FACES = "/source/edgeface/demo/faces"
PYTHON = "/opt/edgeface/current/bin/python"
DROP_IN = "/etc/systemd/system/edgeface.service.d/case.conf"
MEMBER, SUSPENDED, ERASED = 5, 6, 10  # ORL's numbers.
CAMERA = 'source = "http://127.0.0.1:8090/"'
PINS = 'liveness = false\nrelay_pin = 17\nrelay_active = "high"\nexit_button_pin = 27\n'


class Door:
    """Each method waits for what it does to take effect."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self._cursor = ""

    def configure(
        self, camera: str = CAMERA, door: str = PINS + "unlock_s = 1", web: str = "", rest: str = ""
    ) -> None:
        text = f'data_dir = "{STATE}"\n[camera]\n{camera}\n[door]\n{door}\n[web]\n{web}\n{rest}\n'
        self.machine.write(f"{SETTINGS}/config.toml", text)

    def add_to_unit(self, lines: str) -> None:
        self.machine.write(DROP_IN, f"[Service]\n{lines}\n")
        self.machine.run("systemctl daemon-reload")

    def restart(self, status: str = "Running") -> None:
        self.machine.run("systemctl stop edgeface; journalctl --sync")
        self._cursor = self.machine.run("journalctl -n0 --show-cursor").rpartition(": ")[2]
        self.machine.run("systemctl start edgeface")
        self.await_status(status)

    def await_status(self, status: str) -> None:
        soon(lambda: status in self.machine.service("StatusText"))

    def said(self) -> str:
        """In the system's log, since the last restart."""
        after = f"--after-cursor '{self._cursor}'" if self._cursor else ""
        return self.machine.run(f"journalctl --sync; journalctl -q -o cat -u edgeface {after}")

    def people(self) -> dict[str, bool]:
        """Whether each is suspended."""
        return {p["name"]: p["suspended"] for p in self.machine.records("people list")}

    def data_format(self) -> str:
        query = "print(*sqlite3.connect(sys.argv[1]).execute('PRAGMA user_version').fetchone())"
        return self.machine.run(f'python3 -c "import sqlite3, sys; {query}" {STATE}/edgeface.db')

    def fetch(self, url: str) -> str:
        code = "import ssl, sys, urllib.request as r; trusting = ssl._create_unverified_context()"
        return self.machine.attempt(
            f'python3 -c "{code}; print(r.urlopen(sys.argv[1], context=trusting).status)" {url}'
        ).stdout.strip()

    def relay(self) -> str:
        """Its levels so far."""
        return self.machine.run("cat /dev/shm/pins/17")

    def press_exit(self) -> None:
        """Until the relay answers, as a person would."""
        before = self.relay().count("1")
        press = "touch /dev/shm/pins/27-grounded; sleep 0.5; rm /dev/shm/pins/27-grounded"
        soon(lambda: self.machine.run(press) or self.relay().count("1") > before, 60)

    def admits(self, visitor: int) -> bool:
        """The member is waited for. Anyone else gets as long as several members would need."""
        before = self.relay().count("1")
        self.machine.write("/run/visitor", str(visitor))
        deadline_s = time.monotonic() + (90 if visitor == MEMBER else 12)
        while self.relay().count("1") == before and time.monotonic() < deadline_s:
            time.sleep(1)
        self.machine.write("/run/visitor", "")
        time.sleep(4)
        return self.relay().count("1") > before

    def as_the_service(self, script: str) -> bool:
        """Whether it succeeds as that user, and with the service's view of the files."""
        process = self.machine.service("MainPID")
        enter = f"nsenter --mount --target {process} runuser -u edgeface -- sh -ec"
        return self.machine.attempt(f"{enter} '{script}'").returncode == 0
