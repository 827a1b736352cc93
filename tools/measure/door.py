"""Hold pictures of members, and rendered heads, before the real daemon with a door, and count the grants."""

import json
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from scipy.interpolate import griddata

from edgeface import Edgeface, PhotoError
from edgeface.config import Config, DoorConfig
from edgeface.identity.recogniser import Models
from tools.data import datasets, face_sets
from tools.harness.clips import held_flat, turned, watch

FPS = 15
ATTACK_S = 4
NOISE = np.random.default_rng(0).normal(0, 2, 3_000_000).round().astype(np.int8)
PRINT_FPS, PRINT_FRAMES = 10, 20


class Door:
    def __init__(self, args):
        self._models = Models(Config(data_dir=face_sets.with_sface(args)))
        self._args = args

    def outcomes(self, enrol, clips):
        """For each clip: whether the member was identified, and when they were granted, if ever."""
        with tempfile.TemporaryDirectory() as folder:
            face_sets.lend_sface(self._args, Path(folder))
            config = Config(data_dir=Path(folder), door=DoorConfig())
            try:
                with Edgeface(config, self._models) as app:
                    app.enroll("member", enrol)
            except PhotoError:
                return
            for name, clip in clips:  # A new daemon each time, so that back-off hides no failure.
                times = {event.type: at_s for at_s, event in watch(config, clip, self._models)}
                yield name, "identified" in times, times.get("granted")


def head_depth(mesh, shape):
    """The mesh's own depth, flattening out beyond the face's outline."""
    grid = tuple(np.meshgrid(*(np.arange(0, side, 2) + 0.5 for side in shape[1::-1])))
    inside = griddata(mesh[:, :2], mesh[:, 2], grid, "linear", mesh[:, 2].min())
    return cv2.resize(cv2.GaussianBlur(inside.astype(np.float32), (0, 0), 0.8), shape[1::-1])


def timed(draw, seconds, rng):
    def noisy(time_s):
        picture = draw(time_s)
        start = rng.integers(len(NOISE) - picture.size)
        return cv2.add(picture, NOISE[start : start + picture.size].reshape(picture.shape), dtype=0)

    return [(n / FPS, partial(noisy, n / FPS)) for n in range(seconds * FPS)]


def ease(time_s):
    """Still for a moment, as if reading the prompt; then a turn in 0.7 s, and a hold."""
    return (1 - np.cos(np.pi * np.clip((time_s - 0.4) / 0.7, 0, 1))) / 2


def head_clips(photo, mesh, rng):
    depth = head_depth(mesh, photo.shape)
    for degrees in (10, 15, 20):
        angle = degrees * rng.choice((-1, 1))
        draw = partial(
            lambda t, angle: turned(photo, depth, mesh[1, 0], angle * ease(t)), angle=angle
        )
        yield f"head turning {degrees}°", timed(draw, 2, rng)


def attack_clips(photo, mesh, rng):
    centre = complex(*mesh[1, :2])
    width = np.ptp(mesh[:, 0])
    phases, speeds = rng.uniform(0, 2 * np.pi, 4), rng.uniform(1.5, 4, 4)
    grid = np.arange(photo.shape[1]) + 1j * np.arange(len(photo))[:, None] - centre
    axis, radius = (
        rng.choice([0, 0, np.pi / 2, rng.uniform(0, np.pi)]),
        rng.uniform(0.6, 1.5) * width,
    )
    other_view = turned(photo, head_depth(mesh, photo.shape), centre.real, 18)

    def wave(time_s, index):
        return np.sin(time_s * speeds[index] + phases[index])

    def bent(time_s, axis):
        across = (grid * np.exp(-1j * axis)).real.clip(-radius * 0.9, radius * 0.9)
        return turned(
            photo, np.sqrt(radius**2 - across**2) - radius, centre.real, 30 * wave(time_s, 0)
        )

    attacks = {
        "waved": lambda t: held_flat(
            photo, centre, roll_deg=15 * wave(t, 0), shift=40 * complex(wave(t, 1), wave(t, 2))
        ),
        "tilted": lambda t: held_flat(photo, centre, 40 * wave(t, 0), 20 * wave(t, 1)),
        "zoomed": lambda t: held_flat(photo, centre, 15 * wave(t, 0), zoom=1.1 + 0.4 * wave(t, 1)),
        "bent": lambda t: bent(t, axis),
        "bent on a changing axis": lambda t: bent(t, axis + 0.8 * wave(t, 1)),
        "swapped": lambda t: held_flat(
            other_view if t % 1.4 > 0.7 else photo, centre, 8 * wave(t, 0), shift=10 * wave(t, 1)
        ),
    }
    return ((name, timed(draw, ATTACK_S, rng)) for name, draw in attacks.items())


def print_clips(frames):
    def clip(paths):
        return [(n / PRINT_FPS, partial(cv2.imread, str(path))) for n, path in enumerate(paths)]

    yield "NUAA print, whole sequence", clip(frames)
    for start in range(PRINT_FRAMES, len(frames) - PRINT_FRAMES + 1, PRINT_FRAMES):
        yield "NUAA print, 2 s", clip(frames[start : start + PRINT_FRAMES])


def main():
    parser = face_sets.parser_for(__doc__)
    parser.add_argument(
        "--part", choices=("train", "test"), default="test", help="tune on train only"
    )
    args = parser.parse_args()
    door, rng, results = Door(args), np.random.default_rng(0), defaultdict(list)
    jobs = []
    for number, head in enumerate(json.loads((args.work / f"heads-{args.part}.json").read_text())):
        photo, mesh = cv2.imread(str(args.data / head["file"])), np.array(head["mesh"])
        jobs.append((args.data / head["file"], head_clips(photo, mesh, rng)))
        if number % 3 == 0:
            jobs.append((args.data / head["file"], attack_clips(photo, mesh, rng)))
    # Each clip's own picture is enrolled, so that liveness alone decides.
    jobs += [(f[0], print_clips(f)) for f in datasets.nuaa(args.data, "imposter", args.part)]
    for enrol, clips in jobs:
        for name, identified, granted_s in door.outcomes(enrol, clips):
            results[name].append((identified, granted_s))
    for name, outcomes in results.items():
        times = [at_s for _, at_s in outcomes if at_s is not None]
        latest = f", the last after {max(times):.1f} s" if times else ""
        named = sum(identified for identified, _ in outcomes)
        print(f"{name}: {len(outcomes)} clips, {named} identified, {len(times)} granted{latest}")


if __name__ == "__main__":
    main()
