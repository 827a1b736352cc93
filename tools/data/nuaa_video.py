"""Video of visits, cut from NUAA's live test sequences."""

from collections.abc import Collection, Iterator
from pathlib import Path

import cv2
import numpy as np

from edgeface import Edgeface, PhotoError
from edgeface.arrays import Picture
from edgeface.demo.scene import Scene
from tools.data import datasets
from tools.harness.clips import write_video

FPS = 20  # NUAA's own.
VISIT_FRAMES = 60
ENROL_BEFORE_FRAME = 60

Sequences = dict[str, list[Path]]  # Frames, by person.


def cast(data: Path) -> tuple[Sequences, Sequences]:
    """Every third person is a stranger. Returns the members' and the strangers' sequences, by person."""
    sequences = {frames[0].parent.name: frames for frames in datasets.nuaa(data, "client", "test")}
    strangers = list(sequences)[1::3]
    return {who: frames for who, frames in sequences.items() if who not in strangers}, {
        who: sequences[who] for who in strangers
    }


def earlier_session(data: Path, visitors: Collection[str]) -> Sequences:
    """A sequence of each visitor who also came on another day."""
    earlier = {frames[0].parent.name: frames for frames in datasets.nuaa(data, "client", "train")}
    return {who: frames for who, frames in earlier.items() if who in visitors}


def enrol(app: Edgeface, members: Sequences, photos_each: int = 3) -> None:
    """From the first three seconds, which no visit shows."""
    for who, frames in members.items():
        early = [path for path in frames if datasets.nuaa_frame(path) < ENROL_BEFORE_FRAME]
        for path in early[:: max(len(early) // photos_each, 1)][:photos_each]:
            try:
                app.enroll(who, path)
            except PhotoError as error:
                print(f"{path.name} was refused: {error}")


def make_video(path: Path, data: Path, size: tuple[int, int] = (640, 480)) -> list[str]:
    """Three seconds of a person, three of an empty room, and so on. Returns who came, in order."""
    members, strangers = cast(data)
    visits = []
    for start in range(ENROL_BEFORE_FRAME + 20, 500 - VISIT_FRAMES + 1, VISIT_FRAMES):
        for who, frames in (members | strangers).items():
            numbers = np.array([datasets.nuaa_frame(frame) for frame in frames])
            # A frame that the set lacks is filled by the one before it.
            rows = numbers.searchsorted(np.arange(start, start + VISIT_FRAMES), side="right") - 1
            if numbers[rows[0]] >= ENROL_BEFORE_FRAME:
                visits.append((who, [frames[row] for row in rows]))
    room = cv2.cvtColor(Scene([], 1).draw(0), cv2.COLOR_GRAY2BGR)
    noise = np.random.default_rng(0).normal(0, 2, (7, *room.shape))
    empty = list((room + noise).clip(0, 255).astype(np.uint8))

    def pictures() -> Iterator[Picture]:
        for _, frames in visits:
            yield from (cv2.imread(str(frame)) for frame in frames)
            yield from (empty[number % len(empty)] for number in range(VISIT_FRAMES))

    if not path.exists():
        write_video(path, (cv2.resize(picture, size) for picture in pictures()), FPS)
    return [who for who, _ in visits]
