"""Reads the one TOML file, and the other text files that it names."""

import difflib
import os
import re
import tomllib
from pathlib import Path
from typing import Any

import msgspec

from edgeface.config.root import Config
from edgeface.errors import EdgefaceError, NotAllowedError

SYSTEM_FILE = Path("/etc/edgeface/config.toml")
MOST_BYTES = 1_000_000


def load_config(file: str | os.PathLike[str] | None = None) -> Config:
    """From `file`, else $EDGEFACE_CONFIG, else the system's file if there is one."""
    path = config_file(file)
    return parse_config(read_text(path, MOST_BYTES), path) if path else Config()


def config_file(file: str | os.PathLike[str] | None = None) -> Path | None:
    """The one that `load_config` reads."""
    chosen = file or os.environ.get("EDGEFACE_CONFIG")
    return Path(chosen) if chosen else SYSTEM_FILE if _has_system_file() else None


def parse_config(text: str, path: Path) -> Config:
    """As if `path` held that text."""
    table = _parse_toml(text, path)
    if os.environ.get("EDGEFACE_DATA_DIR"):
        table.pop("data_dir", None)

    def beside_the_file(_: type, value: Any) -> Path:
        if not isinstance(value, str) or "\0" in value:
            raise TypeError("Expected a path in quotes")
        named = path.absolute().parent / os.path.expanduser(value)  # noqa: PTH111 (never raises)
        return _as_handed_over(named)

    try:
        return msgspec.convert(table, Config, dec_hook=beside_the_file)
    except msgspec.ValidationError as error:
        raise EdgefaceError(f"{path}: {_explain(str(error))}") from error


def _has_system_file() -> bool:
    try:
        return SYSTEM_FILE.exists()
    except PermissionError:
        if os.environ.get("EDGEFACE_DATA_DIR"):
            return False
        # Going on would quietly use an empty gallery in this user's home.
        raise NotAllowedError(
            f"edgeface is installed as a service, and this user may not read {SYSTEM_FILE}.",
            cli_hint="Run the command with sudo.",
        ) from None


def _as_handed_over(path: Path) -> Path:
    """The service may not read `secrets/`, so systemd gives it a copy of each file there."""
    folder = os.environ.get("CREDENTIALS_DIRECTORY")
    if folder and path.parent.name == "secrets" and not os.access(path, os.R_OK):
        copy = Path(folder, f"secrets_{path.name}")
        return copy if copy.exists() else path
    return path


def read_toml(path: Path) -> dict[str, Any]:
    return _parse_toml(read_text(path, MOST_BYTES), path)


def _parse_toml(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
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
    secret = read_text(path, 10_000).rstrip("\r\n")
    if len(secret) < least_characters:
        raise EdgefaceError(f"{path} must hold at least {least_characters} characters.")
    return secret


def _explain(problem: str) -> str:
    text, _, where = problem.partition(" - at ")
    key = where.removeprefix("`key` in ").strip("`$.").replace("[...]", ".NAME")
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
    if isinstance(kind, msgspec.inspect.DictType):
        return _keys(kind.value_type, f"{prefix}NAME.")
    if not isinstance(kind, msgspec.inspect.StructType):
        return []
    keys = [prefix + entry.name for entry in kind.fields]
    return keys + [k for entry in kind.fields for k in _keys(entry.type, f"{prefix}{entry.name}.")]
