"""Which of the site's doors this data folder's stations are, through renames and copies."""

import contextlib
import hashlib
from collections.abc import Collection
from pathlib import Path

import msgspec

from edgeface.config import Config
from edgeface.store.database import Database
from edgeface.store.doors import MAIN_DOOR, Door

_SETTING = "own_doors"


class OwnDoor(msgspec.Struct, frozen=True):
    """A station as it last ran here."""

    id: str
    camera: str = ""  # Hashed, since an address may hold a password.
    machine: str = ""


class OwnDoors:
    """Ids by station name. A main station that has not run under its name is the folder's own door."""

    def __init__(self, database: Database) -> None:
        self._database = database

    @property
    def main_id(self) -> str:
        return str(self._database.setting(MAIN_DOOR))

    def known(self) -> dict[str, OwnDoor]:
        stored = self._database.setting(_SETTING) or "{}"
        return msgspec.json.decode(stored, type=dict[str, OwnDoor])

    def id_of(self, station: str) -> str:
        own = self.known().get(station)
        return own.id if own else self.main_id

    def settle(self, config: Config, running: Collection[str]) -> dict[str, str]:
        """Give each station of the config its id, and remember them. Returns them by name."""
        with self._database.writing():
            known, stations = self.known(), {s.device: s for s in config.each_station()}
            for name, station in stations.items():
                now = OwnDoor("", _digest(station.camera.source or ""), _machine())
                absent = [o for n, o in known.items() if n not in stations and n not in running]
                is_taken = any(o.id == self.main_id and o not in absent for o in known.values())
                if name in known:
                    door_id = known[name].id
                elif name == config.device and not is_taken:  # Else two daemons share the folder.
                    door_id = self._main_id_on(now.machine, absent, config)
                else:
                    same = [
                        o.id for o in absent if (o.camera, o.machine) == (now.camera, now.machine)
                    ]
                    door_id = same[0] if len(same) == 1 else Door.new(name).id
                known = {n: other for n, other in known.items() if other.id != door_id}
                known[name] = msgspec.structs.replace(now, id=door_id)
            self._keep(known)
        return {name: known[name].id for name in stations}

    def take_over(self, station: str, door_id: str, is_main: bool) -> None:
        """Become a door that a backup knew by this name."""
        with self._database.revising():
            if is_main and self.id_of(station) == self.main_id:
                self._database.set_setting(MAIN_DOOR, door_id)
            known = self.known()
            own = msgspec.structs.replace(known.get(station, OwnDoor("")), id=door_id)
            self._keep(known | {station: own})

    def _main_id_on(self, machine: str, absent: list[OwnDoor], config: Config) -> str:
        """A card that was copied for another door must not bring the first one's members along."""
        is_moved = any(o.id == self.main_id and o.machine not in ("", machine) for o in absent)
        if is_moved and config.mqtt.site_key_file:
            self._database.set_setting(MAIN_DOOR, Door.new(config.device).id)
        return self.main_id

    def _keep(self, known: dict[str, OwnDoor]) -> None:
        if known != self.known():
            self._database.set_setting(_SETTING, msgspec.json.encode(known))


def _machine() -> str:
    """A Pi's serial number is the one thing that a copy of its card leaves behind."""
    for path in ("/proc/device-tree/serial-number", "/etc/machine-id"):
        with contextlib.suppress(OSError):
            return _digest(Path(path).read_text(errors="replace"))
    return ""


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
