"""Which settings may be changed from afar, and what a change does to the file.

None of them names a file, and no secret comes back out or is sent to a new address.
"""

import os
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from edgeface.config import Config, DoorConfig, WebConfig
from edgeface.config.checkin import CheckinConfig
from edgeface.errors import EdgefaceError

EDITABLE = {
    "": "device timezone purpose",
    "camera": "source username password width height fps rotate mirror focus_m",
    "door": """relay_pin relay_active unlock_s liveness cued exit_button_pin contact_pin held_open_s
        led_pin buzzer_pin lockdown_pin release_pin inputs_reach keypad usb_reader counts_as""",
    "checkin": "liveness cued counts_as consent usb_reader",
    "mqtt": "url username password topic_prefix home_assistant snapshots",
    "recognition": "false_accept_rate leave_after_s",
    "journal": "keep_days most_events picture_days",
    "web": "language contact",
}
KEYS = [f"{table}.{name}".lstrip(".") for table in EDITABLE for name in EDITABLE[table].split()]
PASSWORDS = "passwords"  # The folder in data_dir for those that are typed on a page.
HIDDEN = "…"

_OF_A_STATION = ("camera", "door", "checkin")
_ADDRESSES = {"camera": "source", "mqtt": "url"}
_CAMERA = r"picamera|/dev/video\d+|/dev/v4l/by-(id|path)/[^/]+|(rtsp|http)s?://\S+"
_INPUT = r"/dev/input/(event\d+|by-(id|path)/[^/]+)"
# Keys that lead to a file.
_PATTERNS = {
    "camera.source": (
        _CAMERA,
        "picamera, a device such as /dev/video0, or an rtsp:// or http:// address",
    ),
    "web.language": ("[A-Za-z_-]{2,20}", "a code such as en"),
    "door.keypad": (_INPUT, "a device under /dev/input"),
    "door.usb_reader": (_INPUT, "a device under /dev/input"),
}


@dataclass
class Edit:
    """For `config.editing`, with the passwords to store, and the audit's old and new values."""

    keys: dict[tuple[str, ...], Any] = field(default_factory=dict)
    files: dict[Path, str] = field(default_factory=dict)
    shown: dict[str, tuple[Any, Any]] = field(default_factory=dict)


def shown_values(config: Config, station: str | None) -> dict[str, Any]:
    """By key. A password is only true or false. `station` is None for the main one."""
    values = {key: _value(config, station, key) for key in KEYS if not key.endswith(".password")}
    for table, name in _ADDRESSES.items():
        section, address = _section(config, station, table), values[f"{table}.{name}"]
        username, password = _login_in(address)
        values[f"{table}.{name}"] = _masked(address)
        values[f"{table}.username"] = section.username or username
        values[f"{table}.password"] = bool(section.password_file or password)
    return values


def plan_edit(config: Config, station: str | None, changes: Mapping[str, Any]) -> Edit:
    """None puts a key back to its default."""
    before, values = shown_values(config, station), dict(changes)
    for key, value in values.items():
        _check(key, value)
    purpose = values.get("purpose", before["purpose"])
    for table in {"door", "checkin"} - {purpose}:
        values = {key: value for key, value in values.items() if not key.startswith(f"{table}.")}
    for table in _ADDRESSES:
        _settle_login(values, table, config, station)
    edit = Edit()
    for key, value in values.items():
        table, _, name = key.rpartition(".")
        place = _place(station, table)
        if key == "purpose":
            edit.keys |= {
                _place(station, t): {} if t == value else None for t in ("door", "checkin")
            }
        elif name == "password":
            path = config.data_dir.absolute() / PASSWORDS / f"{table}-{secrets.token_hex(4)}"
            edit.files |= {path: value} if value else {}
            edit.keys[*place, "password_file"] = str(path) if value else None
            value = ("changed" if before[key] else "set") if value else False
        else:
            edit.keys[*place, name] = value
        shown = _masked(value) if name == _ADDRESSES.get(table) else value
        if shown != before[key] or (key in changes and shown != value):
            edit.shown[key] = before[key], shown
    if "timezone" in values:  # It may stand under a door too.
        edit.keys |= {
            (*_place(each, "door"), "timezone"): None for each in (None, *config.stations)
        }
    return edit


def _check(key: str, value: Any) -> None:
    if key not in KEYS:
        raise EdgefaceError(f"{key} is not a setting that can be changed here.")
    if not isinstance(value, str | int | float | None) or not str(value).isprintable():
        raise EdgefaceError(f"{key} takes one number, true or false, or one line of text.")
    if key.endswith((".password", ".url")) and not isinstance(value, str | None):
        raise EdgefaceError(f"{key} takes text.")
    if key == "purpose" and value not in ("camera", "door", "checkin"):
        raise EdgefaceError("purpose is camera, door or checkin.")
    if key in _PATTERNS and value is not None and not re.fullmatch(_PATTERNS[key][0], str(value)):
        raise EdgefaceError(f"{key} must be {_PATTERNS[key][1]}.")
    if key in ("camera.source", "mqtt.url") and HIDDEN in str(value):
        raise EdgefaceError("Type the whole address. Its end is hidden, as it may hold a password.")


def _settle_login(values: dict[str, Any], table: str, config: Config, station: str | None) -> None:
    """A login in an address moves to keys of its own. A password never follows to another host."""
    address, user, secret = (f"{table}.{n}" for n in (_ADDRESSES[table], "username", "password"))
    if not values.keys() & {address, user, secret}:
        return
    old = _value(config, station, address)
    new = values.get(address, old)
    is_moved = _origin(new) != _origin(old)
    if is_moved and table == "mqtt" and os.environ.get("EDGEFACE_MQTT_PASSWORD"):
        raise EdgefaceError(
            "The broker's password is set in the environment, so its address is fixed."
        )
    section, typed = _section(config, station, table), _login_in(values.get(address))
    inherited = _login_in(None if is_moved else old)
    if username := typed[0] or (None if section.username else inherited[0]):
        values.setdefault(user, username)
    if password := typed[1] or (None if section.password_file else inherited[1]):
        values.setdefault(secret, password)
    if is_moved:
        values.setdefault(secret, None)
    if not values.get(user, section.username):
        if values.get(secret) and user not in values:
            raise EdgefaceError("A password needs a user name.")
        values[secret] = None
    if any(_login_in(new)):
        values[address] = re.sub("://[^/?#]*@", "://", new, count=1)


def _value(config: Config, station: str | None, key: str) -> Any:
    if key == "purpose":
        own = config.stations[station] if station else config
        return "door" if own.door else "checkin" if own.checkin else "camera"
    table, _, name = key.rpartition(".")
    value = getattr(_section(config, station, table), name, None)
    return str(value) if isinstance(value, Path) else value


def _section(config: Config, station: str | None, table: str) -> Any:
    own = config.stations[station] if station and table in _OF_A_STATION else config
    usual = {"door": DoorConfig(), "checkin": CheckinConfig(), "web": WebConfig()}
    return (getattr(own, table) or usual[table]) if table else config


def _place(station: str | None, table: str) -> tuple[str, ...]:
    above = ("stations", station) if station and table in _OF_A_STATION else ()
    return (*above, table) if table else ()


def _parts(address: str | None) -> tuple[str, str, str] | None:
    """Its scheme, its login and host, and the rest."""
    found = re.fullmatch("([^/]*)://([^/?#]*)(.*)", address or "", re.DOTALL)
    return (found[1], found[2], found[3]) if found else None


def _origin(address: str | None) -> tuple[str, str] | None:
    parts = _parts(address)
    return (parts[0], parts[1].rpartition("@")[2]) if parts else None


def _login_in(address: str | None) -> tuple[str | None, str | None]:
    parts = _parts(address)
    username, _, password = (parts[1] if parts else "").rpartition("@")[0].partition(":")
    return unquote(username) or None, unquote(password) or None


def _masked(address: str | None) -> str | None:
    """Some cameras take their password in the path."""
    if not (parts := _parts(address)):
        return address
    scheme, host, rest = parts
    if "@" in rest:  # What passes for the host may be the start of a login.
        return f"{scheme}://{HIDDEN}"
    return f"{scheme}://{host.rpartition('@')[2]}" + (f"/{HIDDEN}" if rest.strip("/") else "")
