"""Tries this version on a copy of the data, which an older one may still be using."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import msgspec

from edgeface.access.schedule import ALWAYS
from edgeface.admin.actor import DAEMON
from edgeface.admin.service import Admin
from edgeface.config import Config
from edgeface.errors import EdgefaceError
from edgeface.identity.recogniser import Models
from edgeface.mqtt.broker import Broker
from edgeface.store.database import FILE_NAME, Database, scratch_in
from edgeface.store.groups import Groups
from edgeface.store.integrity import damage_in
from edgeface.store.names import name_key
from edgeface.store.people import People, Person

_NO_CUE = (
    "A face alone now needs cues from a kiosk screen at the door, an LED or a buzzer. "
    "Fit one, give these people PINs, or set `cued = false` under [door] once upgraded"
)
_OTHER_HOURS = "Their hours at this door would not be the same"


@dataclass(frozen=True)
class Loss:
    """People who get in now, and would not."""

    why: str
    names: list[str]


def try_upgrade(config: Config, has_screen: bool) -> list[Loss]:
    """Raises if this version could not run here. It changes nothing."""
    models = Models(config)
    if config.mqtt.url:
        Broker(config.mqtt)
    if not (config.data_dir / FILE_NAME).exists():
        return []
    with scratch_in(config.data_dir) as room:
        hours = _copy(config.data_dir / FILE_NAME, room / FILE_NAME)
        with closing(Database(room, is_copy=True)) as copy:
            if damage := damage_in(copy):
                raise EdgefaceError(f"The database is damaged ({damage[:200]!a}).")
            door = Admin(config, copy, DAEMON).doors.register()[config.device]
            if not hours or config.door is None:
                return []
            people = [person for person in People(copy).all() if not person.suspended]
            can_cue = has_screen or config.door.led_pin or config.door.buzzer_pin
            needs_cues = config.door.liveness and config.door.cued and models.has_sface
            by_face = [person.name for person in people if person.samples and not person.pin_hash]
            losses = [
                Loss(_NO_CUE, by_face if needs_cues and not can_cue else []),
                Loss(_OTHER_HOURS, list(_with_other_hours(people, Groups(copy), door.id, hours))),
            ]
    return [loss for loss in losses if loss.names]


def _copy(source: Path, target: Path) -> dict[str, set[str]]:
    """If it is of format 1, returns the schedules by which each person enters, by their id."""
    try:
        with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as copy:
            old.backup(copy)
            if copy.execute("PRAGMA user_version").fetchone() != (1,):
                return {}
            hours = dict(copy.execute("SELECT name_key, schedule FROM groups"))
            return {
                person_id: {hours.get(name_key(g), "never") for g in msgspec.json.decode(groups)}
                or {ALWAYS}
                for person_id, groups in copy.execute("SELECT id, groups FROM people")
            }
    except (sqlite3.Error, msgspec.MsgspecError) as error:
        raise EdgefaceError(f"Cannot read the database {source}: {error}.") from error


def _with_other_hours(
    people: list[Person], groups: Groups, door_id: str, before: dict[str, set[str]]
) -> Iterator[str]:
    hours = {group.id: group.schedule for group in groups.all() if group.opens(door_id)}
    for person in people:
        if before[person.id] - {"never"} - {hours.get(each) for each in person.group_ids}:
            yield person.name
