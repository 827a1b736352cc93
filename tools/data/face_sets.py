"""The evaluation sets as the daemon's own code sees them, cached for as long as the models stay the same."""

import argparse
import csv
import pickle
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from edgeface.bundle import SHIPPED, read_manifest
from edgeface.capture.frame import Frame
from edgeface.capture.photo import read_photo
from edgeface.config import Config
from edgeface.errors import PhotoError
from edgeface.identity.recogniser import Models, Probe
from edgeface.matchers.install import install_sface
from edgeface.matchers.sface import SFace
from edgeface.vision.shot import Shot
from tools.data import datasets

SAME_CAMERA = ("orl", "yale", "yaleb", "nuaa")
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


def parser_for(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="folder of data sets")
    parser.add_argument("work", type=Path, help="folder for caches")
    parser.add_argument("--sface", type=Path, required=True, help="SFace's published ONNX file")
    cv2.setNumThreads(1)
    return parser


def with_sface(args):
    """A data folder in which SFace is installed."""
    folder = args.work / "with-sface"
    if not (folder / "models/sface").exists():
        install_sface(folder, args.sface)
    return folder


def lend_sface(args, data_dir):
    data_dir.mkdir(exist_ok=True)
    (data_dir / "models").symlink_to(with_sface(args).absolute() / "models")


@dataclass
class FaceSet:
    """One row a photo. `flaws` is "no_face" where none was found, and "" where it is usable."""

    files: np.ndarray
    people: np.ndarray
    flaws: np.ndarray
    faces: np.ndarray
    templates: dict

    def __len__(self):
        return len(self.files)

    def __getitem__(self, rows):
        templates = {name: matrix[rows] for name, matrix in self.templates.items()}
        return FaceSet(
            self.files[rows], self.people[rows], self.flaws[rows], self.faces[rows], templates
        )

    def usable(self):
        return self[self.flaws == ""]

    def half(self, for_calibration):
        """Split by person, so that nobody is both calibrated and reported on."""
        return self[np.array([datasets.one_in(2, key) == for_calibration for key in self.people])]


def fairface_groups(args, for_calibration):
    """Usable faces by FairFace's own labels. Children under ten are a group apart."""
    with (args.data / "fairface/fairface_label_val.csv").open() as labels:
        group_of = {
            Path(row["file"]).name: "Under ten" if row["age"] in ("0-2", "3-9") else row["race"]
            for row in csv.DictReader(labels)
        }
    faces = load(args, "fairface").half(for_calibration).usable()
    groups = np.array([group_of[name] for name in faces.people])
    return {str(group): faces[groups == group] for group in sorted(set(groups))}


def load(args, name):
    models = Models(Config(data_dir=with_sface(args)))
    vision = "".join(
        read_manifest(SHIPPED / m).sha256[:6] for m in ("detector", "landmarks", "pupils")
    )
    found = _cached(args.work / f"sets/{name}-{vision}", lambda: _find(args.data, name, models))
    shots = _cached(
        args.work / f"sets/{name}-{vision}-shots", lambda: _crop(found, models.confirmer)
    )
    files, faces = (np.array(column) for column in zip(*found, strict=True))
    flaws, sface, uprights = zip(*shots, strict=True)

    def mlpg():
        blank = np.zeros(193, np.float32)
        pairs = zip(faces, uprights, strict=True)
        return np.array(
            [models.mlpg.template(_recalled(*pair)) if pair[0] else blank for pair in pairs]
        )

    templates = {
        "mlpg": _cached(args.work / f"sets/{name}-{vision}-{models.mlpg.checksum}", mlpg),
        "sface": np.array(sface),
    }
    people = np.array([_person(name, file) for file in files])
    return FaceSet(files, people, np.array(flaws), faces, templates)


def _person(name, file):
    if name == "lfw":
        return _LFW_SECOND_NAMES.get(file.parent.name, file.parent.name)
    if name == "fairface":
        return file.name
    return f"{file.parent.parent.name}/{file.parent.name}" if name == "fiw" else file.parent.name


def _cached(path, make):
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(make()))
    return pickle.loads(path.read_bytes())


def _find(data, name, models):
    if name == "nuaa":
        sequences = datasets.nuaa(data, "client", "train") + datasets.nuaa(data, "client", "test")
        files = [
            file for frames in sequences for file in frames[:: _NUAA_STEP if frames[200:] else 1]
        ]
    else:
        files = datasets.split(data, name)[1]
    return [(file, _subject(file, name, models)) for file in files]


def _subject(file, name, models):
    """The face that the label is about: LFW centres it, and elsewhere it is the largest."""
    try:
        frame = read_photo(file).frame
    except PhotoError:
        return None
    probes: list[Probe] = models.faces_in_photo(frame)
    if name == "lfw":
        probes.sort(key=lambda probe: abs(probe.face.place.centre - (125 + 135j)))
    return probes[0].shot.face if probes else None


def _crop(found, sface: SFace):
    rows = []
    for file, face in found:
        if face is None:
            rows.append(("no_face", np.zeros(129, np.float32), None))
        else:
            shot = Shot(read_photo(file).frame, face)
            rows.append((shot.flaw or "", sface.template(shot), shot.upright))
    return rows


def _recalled(face, upright):
    shot = Shot(Frame.of(upright), face)
    shot.upright = upright
    return shot
