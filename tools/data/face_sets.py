"""The evaluation sets as the daemon's own code sees them, cached for as long as the models stay the same."""

import argparse
import csv
import functools
import pickle
from argparse import Namespace
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from edgeface.arrays import Floats, Picture
from edgeface.bundle import SHIPPED, read_manifest
from edgeface.capture.frame import Frame
from edgeface.capture.photo import read_photo
from edgeface.config import Config
from edgeface.errors import PhotoError
from edgeface.identity.recogniser import Models
from edgeface.matchers import registry
from edgeface.matchers.base import Matcher
from edgeface.matchers.cohort import Cohort
from edgeface.matchers.install import install_sface
from edgeface.vision.landmarks import Face
from edgeface.vision.shot import Shot
from tools.data import datasets
from tools.data.spoil import spoilt

SAME_CAMERA = ("orl", "yale", "yaleb", "nuaa")  # The small ones.
HALVED = ("lfw", "faces94")  # Half of the people are calibrated on, and the others reported on.
_SPOILT_PHOTOS = 3600
# LFW files these people twice. Model-labelled, from the names and the photos of top-scoring pairs.
_LFW_SECOND_NAMES = {
    "Cristina_Kirchner": "Cristina_Fernandez",
    "Hassan_Wirajuda": "Hasan_Wirayuda",
    "Noer_Muis": "Noer_Moeis",
    "Prince_Felipe": "Felipe_De_Borbon",
    "Sepp_Blatter": "Joseph_Blatter",
    "Shavon_Earp": "Diana_Taurasi",
    "Talisa_Soto": "Talisa_Bratt",
    "Wang_Nan": "Nan_Wang",
}
_NUAA_STEP = 4  # Neighbouring frames are near copies.


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="folder of data sets")
    parser.add_argument("work", type=Path, help="folder for caches")
    parser.add_argument("--sface", type=Path, required=True, help="SFace's published ONNX file")
    cv2.setNumThreads(1)
    return parser


def with_sface(args: Namespace) -> Path:
    """A data folder in which SFace is installed."""
    folder = args.work / "with-sface"
    if not (folder / "models/sface").exists():
        install_sface(folder, args.sface)
    return folder


def lend_sface(args: Namespace, data_dir: Path) -> None:
    data_dir.mkdir(exist_ok=True)
    (data_dir / "models").symlink_to(with_sface(args).absolute() / "models")


@dataclass
class FaceSet:
    """One row a photo. `flaws` is "no_face" where none was found, and "" where it is usable."""

    files: np.ndarray
    people: np.ndarray
    flaws: np.ndarray
    faces: np.ndarray
    templates: dict[str, Floats]

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, rows: np.ndarray) -> "FaceSet":
        templates = {name: matrix[rows] for name, matrix in self.templates.items()}
        return FaceSet(
            self.files[rows], self.people[rows], self.flaws[rows], self.faces[rows], templates
        )

    def usable(self) -> "FaceSet":
        return self[self.flaws == ""]

    def handicapped(self, cohorts: Mapping[str, bytes]) -> "FaceSet":
        """With the handicaps that those cohorts give."""
        templates = {
            name: np.array(list(map(Cohort(cohorts[name]).template, matrix[:, :-1])))
            for name, matrix in self.templates.items()
        }
        return replace(self, templates=templates)

    def rows_by_person(self) -> dict[str, list[int]]:
        rows: dict[str, list[int]] = {}
        for row, person in enumerate(self.people.tolist()):
            rows.setdefault(person, []).append(row)
        return rows

    def half(self, for_calibration: bool) -> "FaceSet":
        """Split by person, so that nobody is both calibrated and reported on."""
        return self[np.array([datasets.one_in(2, key) == for_calibration for key in self.people])]


def fairface_groups(args: Namespace) -> dict[str, FaceSet]:
    """Usable faces by FairFace's own labels. Children under ten are a group apart."""
    with (args.data / "fairface/fairface_label_val.csv").open() as labels:
        group_of = {
            Path(row["file"]).name: "Under ten" if row["age"] in ("0-2", "3-9") else row["race"]
            for row in csv.DictReader(labels)
        }
    faces = load(args, "fairface").usable()
    groups = np.array([group_of[name] for name in faces.people])
    return {str(group): faces[groups == group] for group in sorted(set(groups))}


def load(args: Namespace, name: str) -> FaceSet:
    """The set "spoilt" is some of FairFace's training faces, each as it is and spoilt twice."""
    models = _models(with_sface(args))
    vision = "".join(
        read_manifest(SHIPPED / m).sha256[:6] for m in ("detector", "landmarks", "pupils")
    )
    stem = f"{args.work}/sets/{name}-{vision}"
    found = _cached(stem, lambda: _find(args.data, name, models))
    shots = _cached(f"{stem}-shots", lambda: _crop(found, models.matchers[-1], name == "spoilt"))
    files, faces = (np.array(column) for column in zip(*found, strict=True))
    flaws, sface, uprights = zip(*shots, strict=True)

    def mlpg() -> Floats:
        blank = np.zeros(193, np.float32)
        pairs = zip(faces, uprights, strict=True)
        return np.array(
            [models.mlpg.template(_recalled(*pair)) if pair[0] else blank for pair in pairs]
        )

    head = read_manifest(registry.locate(with_sface(args), "mlpg")).sha256[:16]
    templates = {"mlpg": _cached(f"{stem}-{head}", mlpg), "sface": np.array(sface)}
    people = np.array([_person(name, file) for file in files])
    faces = FaceSet(files, people, np.array(flaws), faces, templates)
    return faces.handicapped({m.name: m.calibration.cohort for m in models.matchers})


@functools.cache
def _models(data_dir: Path) -> Models:
    return Models(Config(data_dir=data_dir))


def _person(name: str, file: Path) -> str:
    if name == "lfw":
        return _LFW_SECOND_NAMES.get(file.parent.name, file.parent.name)
    if name in ("fairface", "spoilt"):
        return file.name
    return f"{file.parent.parent.name}/{file.parent.name}" if name == "fiw" else file.parent.name


def _cached(file: str, make: Callable[[], Any]) -> Any:
    if not (path := Path(file)).exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(make()))
    return pickle.loads(path.read_bytes())


def _find(data: Path, name: str, models: Models) -> list[tuple[Path, Face | None]]:
    if name == "spoilt":
        files = datasets.split(data, "fairface")[0][:_SPOILT_PHOTOS]
        shots = ((file, _subject(file, name, models)) for file in files)
        return [(f, shot.face) for f, shot in shots if shot and not shot.flaw for _ in range(3)]
    if name == "nuaa":
        sequences = datasets.nuaa(data, "client", "train") + datasets.nuaa(data, "client", "test")
        files = [
            file for frames in sequences for file in frames[:: _NUAA_STEP if frames[200:] else 1]
        ]
    else:
        files = datasets.split(data, name)[1]
    return [(file, (shot := _subject(file, name, models)) and shot.face) for file in files]


def _subject(file: Path, name: str, models: Models) -> Shot | None:
    """The face that the label is about: LFW centres it, and elsewhere it is the largest."""
    try:
        frame = read_photo(file).frame
    except PhotoError:
        return None
    probes = models.faces_in_photo(frame)
    if name == "lfw":
        probes.sort(key=lambda probe: abs(probe.face.place.centre - (125 + 135j)))
    return probes[0].shot if probes else None


def _crop(
    found: list[tuple[Path, Face | None]], sface: Matcher, spoils: bool
) -> list[tuple[str, Floats, Picture | None]]:
    rows, rng = [], np.random.default_rng(0)
    for number, (file, face) in enumerate(found):
        if face is None:
            rows.append(("no_face", np.zeros(129, np.float32), None))
            continue
        frame = read_photo(file).frame
        shot = Shot(
            Frame.of(spoilt(frame.bgr, face, rng)) if spoils and number % 3 else frame, face
        )
        rows.append(("" if spoils else shot.flaw or "", sface.template(shot), shot.upright))
    return rows


def _recalled(face: Face, upright: Picture) -> Shot:
    shot = Shot(Frame.of(upright), face)
    shot.upright = upright
    return shot
