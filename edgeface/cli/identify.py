"""`identify`."""

import dataclasses
import itertools
from argparse import Namespace
from pathlib import Path

from edgeface.api import Edgeface, FoundFace
from edgeface.capture.photo import read_photo
from edgeface.cli import console
from edgeface.cli.annotate import annotate
from edgeface.errors import EdgefaceError, PhotoError

_IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp")


def identify(args: Namespace) -> int:
    if Path(args.annotate or "").suffix.lower() in _IMAGE_SUFFIXES:
        if len(args.photos) > 1:
            args.usage_error("--annotate needs a folder when there are several photos")
        if Path(args.annotate).exists():
            raise EdgefaceError(f"{args.annotate} exists already, and is not overwritten.")
    failed = False
    with Edgeface(args.config) as app:
        for file in args.photos:
            try:
                photo = read_photo(file)
            except PhotoError as error:
                failed = True
                if args.json:
                    console.say_json({"file": file, "error": str(error)})
                else:
                    console.complain(f"{file}: {error}")
                continue
            faces = app.identify(photo)
            record = {"file": file, "faces": [dataclasses.asdict(face) for face in faces]}
            if args.annotate is not None:
                drawing = _unused_path(Path(file), args.annotate)
                annotate(photo, faces).save(drawing)
                record["annotated"] = str(drawing)
            if args.json:
                console.say_json(record)
            else:
                drawn = f" -> {record['annotated']}" if "annotated" in record else ""
                console.say(f"{file}: {', '.join(map(_describe, faces)) or 'no face'}{drawn}")
    return int(failed)


def _describe(face: FoundFace) -> str:
    return f"{face.name} ({face.score:.2f})" if face.name else f"unknown ({face.reason})"


def _unused_path(photo: Path, out: str) -> Path:
    if Path(out).suffix.lower() in _IMAGE_SUFFIXES:
        return Path(out)
    folder = Path(out) if out else photo.parent
    folder.mkdir(parents=True, exist_ok=True)
    tails = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    paths = (folder / f"{photo.stem}.annotated{tail}.jpg" for tail in tails)
    return next(path for path in paths if not path.exists())
