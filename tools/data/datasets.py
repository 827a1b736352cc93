"""Where each public data set lies in a data folder, and which part is held out from training."""

import zlib
from pathlib import Path

_PATTERNS = {
    "animals": "animals/**/*.jpg",
    "backgrounds": "backgrounds/**/*.jpg",
    "caltech": "caltech/*/*.jpg",
    "celeba": "celeba/**/*.jpg",
    "cfp": "cfp/Data/Images/**/*.jpg",
    "faces94": "faces94/*/*/*.jpg",
    "fairface": "fairface/*/*.jpg",
    "fddb": "fddb/originalPics/**/*.jpg",
    "fiw": "fiw/*/*/*.jpg",
    "imagenet": "imagenet/*.JPEG",
    "lfw": "lfw/*/*.jpg",
    "nuaa": "nuaa/ClientRaw/*/*.jpg",
    "orl": "orl/*/*.pgm",
    "utkface": "utkface/**/*.jpg",
    "yale": "yale/*/subject*",
    "yaleb": "yaleb/*/*A[+-]*.pgm",
}
_EVALUATION_ONLY = {"faces94", "imagenet", "lfw", "nuaa", "orl", "yale", "yaleb"}
_CALTECH_WITH_FACES = {"BACKGROUND_Google", "Faces", "Faces_easy", "buddha", "dollar_bill"}


def photos(data: Path, name: str) -> list[Path]:
    # One folder of faces94 holds a picture of each of many people.
    found = sorted(path for path in data.glob(_PATTERNS[name]) if path.parent.name != "gotone")
    if not found:
        raise SystemExit(f"No photos match {data / _PATTERNS[name]}; see docs/training.md.")
    return [path for path in found if path.parent.name not in _CALTECH_WITH_FACES]


def split(data: Path, name: str) -> tuple[list[Path], list[Path]]:
    """The photos that training may see, and those that it may not."""
    everything = photos(data, name)
    if name in _EVALUATION_ONLY:
        held = set(everything)
    elif name == "fddb":
        held = set(fddb_annotations(data))
    elif name == "fairface":
        held = {path for path in everything if path.parent.name == "val"}
    elif name == "fiw":
        held = {path for path in everything if one_in(5, path.parent.parent.name)}
    elif name == "animals":
        held = {path for path in everything if path.parent.name == "test"}
    elif name in ("backgrounds", "caltech"):
        held = {path for path in everything if one_in(5, path.name)}
    else:
        held = set()
    return [p for p in everything if p not in held], [p for p in everything if p in held]


def one_in(count: int, key: str) -> bool:
    """A choice that is the same on every machine."""
    return zlib.crc32(key.encode()) % count == 0


def fddb_annotations(data: Path) -> dict[Path, list[list[float]]]:
    """FDDB's ellipses for each photo: major radius, minor radius, angle, centre x, centre y."""
    ellipses = {}
    for fold in sorted(data.glob("fddb/FDDB-folds/*ellipseList.txt")):
        lines = iter(fold.read_text().splitlines())
        for name in lines:
            rows = [next(lines).split()[:5] for _ in range(int(next(lines)))]
            path = data / "fddb/originalPics" / f"{name}.jpg"
            ellipses[path] = [[float(value) for value in row] for row in rows]
    return ellipses


def nuaa(data: Path, kind: str, part: str) -> list[list[Path]]:
    """NUAA's sequences, in order. `kind` is client or imposter; `part` is train or test."""
    folder = data / "nuaa" / f"{kind.title()}Raw"
    listed = (data / f"nuaa/{kind}_{part}_raw.txt").read_text().replace("\\", "/").splitlines()
    sequences: dict[str, list[Path]] = {}
    for path in (folder / line.strip() for line in listed):
        if path.is_file():
            sequences.setdefault(path.stem.rpartition("_")[0], []).append(path)
    return [sorted(paths, key=nuaa_frame) for _, paths in sorted(sequences.items())]


def nuaa_frame(path: Path) -> int:
    return int(path.stem.rpartition("_")[2])
