"""The videos that are timed."""

import itertools
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from edgeface import Config, Edgeface
from edgeface.arrays import Picture
from tools.data import datasets, face_sets, nuaa_video
from tools.harness.clips import write_video
from tools.harness.h264 import write_h264

# Who signs in each clip. Model-labelled, by their clothes.
_SIGNERS = {
    "black": ("again", "brother", "help", "no", "student", "yes"),
    "grey": ("bird", "milk", "please", "sorry", "thanks"),
    "yellow": ("book", "learn", "school", "walk"),
    "patterned": ("eat", "night", "sister"),
    "checked": ("hungry", "want"),
}
_SIGNING_MEMBERS = ("black", "grey", "yellow")
VGA, FULL_HD, NINTH_HD = (640, 480), (1920, 1080), (640, 360)
FPS = 30
_SLIDING_FRAMES = 10


@dataclass
class Recording:
    name: str
    path: Path
    members: dict  # For each, a video to enrol from, or a sequence of photos.
    visits: list  # Who, and the range of their frames.

    def gallery(self, args, folder, with_sface):
        config = Config(data_dir=folder)
        if with_sface:
            face_sets.lend_sface(args, folder)
        with Edgeface(config) as app:
            for who, views in self.members.items():
                if isinstance(views, Path):
                    app.enroll_from_source(who, str(views))
                else:
                    nuaa_video.enrol(app, {who: views})
        return config


def frames_of(path):
    capture = cv2.VideoCapture(str(path))
    while (picture := capture.read()[1]) is not None:
        yield picture


def _made(path, pictures):
    if not path.exists():
        write_video(path, pictures, FPS)
    return path


def nuaa(args, enrolled_earlier=False):
    path, length = args.work / "visits.avi", nuaa_video.VISIT_FRAMES
    visitors = nuaa_video.make_video(path, args.data)
    members = nuaa_video.cast(args.data)[0]
    if enrolled_earlier:
        members = nuaa_video.earlier_session(args.data, visitors)
    starts = range(0, 2 * length * len(visitors), 2 * length)
    visits = [(who, range(at, at + length)) for who, at in zip(visitors, starts, strict=True)]
    return Recording("NUAA", path, members, visits)


def passers_by(args):
    """Real video of people who walk in, stand with their back to the camera, and leave."""
    return args.data / "videos/one-by-one-person-detection.mp4"


def _empty_room(args, size, originals=20):
    """That video's first two seconds, over and over, with a sensor's noise."""
    rng = np.random.default_rng(0)
    frames = [cv2.resize(p, size) for p in itertools.islice(frames_of(passers_by(args)), originals)]
    frames *= 20 // originals
    return itertools.cycle([rng.normal(p, 2).clip(0, 255).astype(np.uint8) for p in frames])


def _signers_cast(args):
    """The members, each with their first clip, and the other clips in turn."""

    def clip(word):
        return args.data / f"videos/asl_gestures/{word}.mkv"

    members = {who: clip(_SIGNERS[who][0]) for who in _SIGNING_MEMBERS}
    order = sorted((word, who) for who, words in _SIGNERS.items() for word in words)
    return members, [(who, clip(word)) for word, who in order if clip(word) not in members.values()]


def signers(args):
    """Each clip, then the empty room for as long, or for two seconds."""
    members, clips = _signers_cast(args)
    room, pictures, visits = _empty_room(args, VGA), [], []
    for who, clip in clips:
        frames = list(frames_of(clip))
        visits.append((who, range(len(pictures), len(pictures) + len(frames))))
        pictures += [*frames, *itertools.islice(room, max(len(frames), 2 * FPS))]
    return Recording("Signers", _made(args.work / "signers.avi", pictures), members, visits)


def doorbell(args: Namespace, plays: int = 1) -> Recording:
    """1080p H.264. Each signer slides in and out, after the room has been empty four times as long.

    For longer visits, fewer clips are each played to and fro.
    """
    members, clips = _signers_cast(args)
    clips, visits, end = clips[::plays], [], 0
    for who, clip in clips:
        length = sum(plays for _ in frames_of(clip))
        visits.append((who, range(end + 4 * length, end := end + 5 * length)))

    def pictures() -> Iterator[Picture]:
        # From one frame: the video's own key frames would flicker as no sensor does.
        room = _empty_room(args, FULL_HD, originals=1)
        for (_, clip), (_, frames) in zip(clips, visits, strict=True):
            yield from itertools.islice(room, 4 * len(frames))
            forth = list(frames_of(clip))
            for number, signer in enumerate(((forth + forth[::-1]) * plays)[: len(frames)]):
                picture, figure = next(room).copy(), cv2.resize(signer[20:320, 160:480], (960, 900))
                width = (
                    min(number + 1, len(frames) - number, _SLIDING_FRAMES) * 960 // _SLIDING_FRAMES
                )
                picture[180:, :width] = figure[:, -width:]
                yield picture

    path = args.work / f"doorbell-{plays}.mkv"
    if not path.exists():
        write_h264(path, pictures(), FPS, crf="23")
    return Recording(f"Visits of {2 * plays} s", path, members, visits)


def still(args, size):
    path = args.work / "still-{}x{}.avi".format(*size)
    return _made(path, itertools.islice(_empty_room(args, size), 40 * FPS))


def group(args, faces, size):
    """Heads cut from NUAA's test sequences, side by side in the empty room, for ten seconds."""
    sequences = [frames for frames in datasets.nuaa(args.data, "client", "test") if frames[400:]]

    def pictures():
        for number, room in zip(range(10 * FPS), _empty_room(args, FULL_HD), strict=False):
            picture = room.copy()
            for place, frames in enumerate(sequences[:faces]):
                head = cv2.imread(str(frames[100 + number * nuaa_video.FPS // FPS]))[:, 130:510]
                picture[250:730, 384 * place : 384 * place + 380] = head
            yield cv2.resize(picture, size, interpolation=cv2.INTER_AREA)

    return _made(args.work / "group-{}-{}x{}.avi".format(faces, *size), pictures())
