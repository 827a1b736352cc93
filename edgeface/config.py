"""The one TOML file. Every key has a safe default, so the file itself is optional."""

import difflib
import os
import re
import socket
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import msgspec
import platformdirs
from msgspec import Meta, field

from edgeface.errors import EdgefaceError

SYSTEM_FILE = Path("/etc/edgeface/config.toml")
MOST_BYTES = 1_000_000

PlainWord = Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]{1,64}\Z")]
Share = Annotated[float, Meta(ge=0, le=1)]
Gpio = Annotated[int, Meta(ge=2, le=27)]


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    def changed(self, **values: Any) -> Self:
        # Built anew, so that `__post_init__` checks the result.
        return type(self)(**msgspec.structs.asdict(self) | values)


class CameraConfig(Section, frozen=True):
    source: str | None = None
    width: Annotated[int, Meta(ge=160, le=4096)] = 640
    height: Annotated[int, Meta(ge=120, le=4096)] = 480
    fps: Annotated[float, Meta(ge=1, le=120)] = 30
    focus_m: Annotated[float, Meta(ge=0.1, le=100)] = 0.8
    rotate: Literal[0, 90, 180, 270] = 0
    mirror: bool = False
    region: tuple[Share, Share, Share, Share] | None = None

    def __post_init__(self) -> None:
        left, top, right, bottom = self.region or (0, 0, 1, 1)
        if min(right - left, bottom - top) < 0.1:
            raise ValueError("region is [left, top, right, bottom], at least 0.1 wide and high")


class RecognitionConfig(Section, frozen=True):
    matcher: str = "mlpg"
    false_accept_rate: Annotated[float, Meta(ge=1e-7, le=0.01)] = 0.001
    leave_after_s: Annotated[float, Meta(ge=0.5, le=600)] = 1.5


class MqttConfig(Section, frozen=True):
    url: str | None = None
    username: str | None = None
    password_file: Path | None = None
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None
    home_assistant: bool = True
    snapshots: bool = False
    command_key_file: Path | None = None
    site_key_file: Path | None = None

    def __post_init__(self) -> None:
        if self.url is None:
            return
        try:
            address = urlsplit(self.url)
            sound = address.scheme in ("mqtt", "mqtts") and address.hostname and address.port != 0
        except ValueError:
            sound = False
        if not sound or address.path not in ("", "/"):
            raise ValueError(
                "the broker's url must look like mqtt://host:1883 or mqtts://host:8883"
            )
        if address.scheme == "mqtt" and (self.ca_file or self.cert_file):
            raise ValueError("certificates are set, so the broker's url must start with mqtts://")


class JournalConfig(Section, frozen=True):
    keep_days: Annotated[float, Meta(gt=0, le=3660)] = 90
    most_events: Annotated[int, Meta(ge=1000, le=10_000_000)] = 1_000_000


class DoorConfig(Section, frozen=True):
    relay_pin: Gpio | None = None
    relay_active: Literal["high", "low"] | None = None
    unlock_s: Annotated[float, Meta(ge=0.1, le=60)] = 5
    exit_button_pin: Gpio | None = None
    contact_pin: Gpio | None = None
    held_open_s: Annotated[float, Meta(ge=1, le=3600)] = 30
    led_pin: Gpio | None = None
    buzzer_pin: Gpio | None = None
    keypad: Path | None = None
    liveness: bool = True
    timezone: Annotated[str, Meta(max_length=64)] | None = None

    def __post_init__(self) -> None:
        if self.relay_pin is not None and self.relay_active is None:
            raise ValueError(
                'relay_pin needs relay_active = "high" or "low": the level that unlocks. '
                "A wrong guess would hold the door open"
            )
        for pin in self.pins:
            if self.pins.count(pin) > 1:
                raise ValueError(f"pin {pin} is used twice")
        if self.timezone is not None:
            try:
                ZoneInfo(self.timezone)
            except (KeyError, ValueError, OSError):
                raise ValueError(
                    f'timezone "{self.timezone}" is not a name like "Europe/Oslo"'
                ) from None

    @property
    def pins(self) -> list[int]:
        chosen = (
            self.relay_pin,
            self.exit_button_pin,
            self.contact_pin,
            self.led_pin,
            self.buzzer_pin,
        )
        return [pin for pin in chosen if pin is not None]


class WebConfig(Section, frozen=True):
    listen: str | tuple[str, ...] = "127.0.0.1:8080"
    host_names: tuple[str, ...] = ()
    cert_file: Path | None = None
    key_file: Path | None = None
    texts_file: Path | None = None

    def __post_init__(self) -> None:
        if not self.addresses:
            raise ValueError("listen needs an address")

    @property
    def addresses(self) -> list[tuple[str, int]]:
        found = []
        for text in [self.listen] if isinstance(self.listen, str) else self.listen:
            parts = re.fullmatch(r"\[?(.*?)\]?:([0-9]{1,5})", text)
            if not parts or int(parts[2]) > 65535:
                raise ValueError(f'"{text}" is not HOST:PORT, such as 127.0.0.1:8080')
            found.append((parts[1] or "127.0.0.1", int(parts[2])))
        return found


def _host_name() -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "-", socket.gethostname().split(".")[0])[:64] or "edgeface"


def _usual_data_dir() -> Path:
    chosen = os.environ.get("EDGEFACE_DATA_DIR")
    return Path(chosen).expanduser() if chosen else platformdirs.user_data_path("edgeface")


class Config(Section, frozen=True):
    device: PlainWord = field(default_factory=_host_name)
    data_dir: Path = field(default_factory=_usual_data_dir)
    camera: CameraConfig = CameraConfig()
    recognition: RecognitionConfig = RecognitionConfig()
    mqtt: MqttConfig = MqttConfig()
    journal: JournalConfig = JournalConfig()
    door: DoorConfig | None = None
    web: WebConfig | None = None

    def with_overrides(
        self, source: str | None = None, mqtt: str | None = None, web: str | None = None
    ) -> "Config":
        camera = self.camera.changed(source=source or self.camera.source)
        try:
            return self.changed(
                camera=camera,
                mqtt=self.mqtt.changed(url=mqtt or self.mqtt.url),
                web=(self.web or WebConfig()).changed(listen=web) if web else self.web,
            )
        except ValueError as error:
            raise EdgefaceError(f"{error}.") from error


def load_config(file: str | os.PathLike[str] | None = None) -> Config:
    """From `file`, else $EDGEFACE_CONFIG, else the system's file if there is one."""
    chosen = file or os.environ.get("EDGEFACE_CONFIG")
    if not chosen and not os.access(SYSTEM_FILE, os.F_OK):
        return Config()
    path = Path(chosen or SYSTEM_FILE)
    table = read_toml(path)
    if os.environ.get("EDGEFACE_DATA_DIR"):
        table.pop("data_dir", None)

    def beside_the_file(_: type, value: Any) -> Path:
        if not isinstance(value, str) or "\0" in value:
            raise TypeError("Expected a path in quotes")
        return path.absolute().parent / os.path.expanduser(value)  # noqa: PTH111 (never raises)

    try:
        return msgspec.convert(table, Config, dec_hook=beside_the_file)
    except msgspec.ValidationError as error:
        raise EdgefaceError(f"{path}: {_explain(str(error))}") from error


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path, MOST_BYTES))
    except (ValueError, RecursionError) as error:
        raise EdgefaceError(f"{path} is not valid TOML: {error}.") from error


def read_text(path: Path, most_bytes: int) -> str:
    """A text file that the user wrote."""
    try:
        with path.open("rb") as file:
            content = file.read(most_bytes + 1)
    except OSError as error:
        raise EdgefaceError(f"Cannot read {path}: {error.strerror}.") from error
    return decode_text(content, str(path), most_bytes)


def decode_text(content: bytes, name: str, most_bytes: int) -> str:
    if len(content) > most_bytes:
        raise EdgefaceError(f"{name} is larger than {most_bytes:,} bytes.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise EdgefaceError(f"{name} is not UTF-8 text. Save it as UTF-8.") from error


def read_secret(path: Path, least_characters: int = 1) -> str:
    # The service gets its secrets from systemd, under their file names, as it may not read /etc's.
    credential = Path(
        os.environ.get("CREDENTIALS_DIRECTORY", "/nonexistent"), f"secrets_{path.name}"
    )
    secret = read_text(credential if credential.exists() else path, 10_000).rstrip("\r\n")
    if len(secret) < least_characters:
        raise EdgefaceError(f"{path} must hold at least {least_characters} characters.")
    return secret


def _explain(problem: str) -> str:
    text, _, where = problem.partition(" - at ")
    key = where.strip("`$.")
    if unknown := re.fullmatch("Object contains unknown field `(.*)`", text, re.DOTALL):
        key = f"{key}.{unknown[1]}".lstrip(".")
        keys = _keys(msgspec.inspect.type_info(Config))
        misplaced = [known for known in keys if known.split(".")[-1] == unknown[1].lower()]
        nearest = misplaced or difflib.get_close_matches(key.lower(), keys, 1, 0)
        return f"there is no key {key}. Did you mean {nearest[0]}?"
    if "matching regex" in text:
        text = "use 1 to 64 ASCII letters, digits, - and _"
    return f"{key}: {text}." if key else f"{text}."


def _keys(kind: msgspec.inspect.Type, prefix: str = "") -> list[str]:
    if isinstance(kind, msgspec.inspect.UnionType):
        return [key for member in kind.types for key in _keys(member, prefix)]
    if not isinstance(kind, msgspec.inspect.StructType):
        return []
    keys = [prefix + entry.name for entry in kind.fields]
    return keys + [k for entry in kind.fields for k in _keys(entry.type, f"{prefix}{entry.name}.")]
