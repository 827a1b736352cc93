"""Finds a matcher by name: a bundle in the data folder comes before the shipped one."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from edgeface.arrays import Floats
from edgeface.bundle import MANIFEST_FILE, SHIPPED, read_manifest
from edgeface.errors import EdgefaceError
from edgeface.matchers.base import BundledMatcher, Matcher
from edgeface.matchers.mlpg import Mlpg
from edgeface.matchers.published import SYSTEMS, VERSIONS
from edgeface.matchers.sface import SFace
from edgeface.vision.shot import Shot


class PublishedMatcher(BundledMatcher):
    """One of the published systems, with the features that its bundle was fitted on."""

    def template(self, shot: Shot) -> Floats:
        system = VERSIONS[self.name][self._network.manifest.preprocessing - 1]
        return self._network(system.features(shot).astype(np.float32)[None]).ravel()


KINDS: dict[str, Callable[[Path], Matcher]] = {"mlpg": Mlpg, "sface": SFace}
KINDS |= dict.fromkeys(SYSTEMS, PublishedMatcher)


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
    action = "fit" if name in SYSTEMS else "install"
    raise EdgefaceError(f"{name} is not installed. Run: edgeface models {action} {name}")


def load_from(folder: Path, name: str) -> Matcher:
    manifest = read_manifest(folder)
    if manifest.name != name:
        raise EdgefaceError(f"The bundle holds the model {manifest.name!r}, not {name}.")
    if not 1 <= manifest.preprocessing <= (len(VERSIONS[name]) if name in VERSIONS else 1):
        raise EdgefaceError(f"The model in {folder} needs a newer edgeface.")
    return KINDS[name](folder)
