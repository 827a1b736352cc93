"""Finds a matcher by name: a bundle in the data folder comes before the shipped one."""

from collections.abc import Callable
from pathlib import Path

from edgeface.bundle import MANIFEST_FILE, SHIPPED, read_manifest
from edgeface.errors import EdgefaceError
from edgeface.matchers.base import Matcher
from edgeface.matchers.mlpg import Mlpg
from edgeface.matchers.sface import SFace

KINDS: dict[str, Callable[[Path], Matcher]] = {"mlpg": Mlpg, "sface": SFace}


def installed_folder(data_dir: Path, name: str) -> Path:
    return data_dir / "models" / name


def locate(data_dir: Path, name: str) -> Path | None:
    # A folder that exists counts even when its files are gone: damage must not pass for absence.
    if (installed := installed_folder(data_dir, name)).exists():
        return installed
    return SHIPPED / name if (SHIPPED / name / MANIFEST_FILE).exists() else None


def check_name(name: str) -> None:
    if name not in KINDS:
        raise EdgefaceError(f"There is no matcher {name!r}. Choose from {', '.join(KINDS)}.")


def load_matcher(data_dir: Path, name: str) -> Matcher:
    check_name(name)
    if folder := locate(data_dir, name):
        return load_from(folder, name)
    raise EdgefaceError(f"{name} is not installed. Run: edgeface models install {name}")


def load_from(folder: Path, name: str) -> Matcher:
    if (found := read_manifest(folder).name) != name:
        raise EdgefaceError(f"The bundle holds the model {found!r}, not {name}.")
    return KINDS[name](folder)
