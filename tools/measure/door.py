"""Put real turns, pictures, recordings and simulated members before the real daemon with a door."""

import argparse
import io
import json
import random
import statistics
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any
from unittest import mock

import cv2
import numpy as np

from edgeface import Edgeface, EdgefaceError
from edgeface.access.cues import LIGHT_PLANS, SCREEN_PLANS, WINDOW_S, Plan
from edgeface.access.prompt import Prompt, Step
from edgeface.arrays import Picture
from edgeface.config import Config, DoorConfig
from edgeface.identity.recogniser import Models
from edgeface.runtime.daemon import Daemon
from tools.data import datasets, face_sets
from tools.data.real_turns import RealTurn, real_turns
from tools.harness.attacks import attack_clips, head_depth, noisy, print_clips
from tools.harness.clips import turned, watch
from tools.harness.members import REACTION_S, Follower
from tools.harness.stage import jpeg

DOORS = {"any turn": DoorConfig(cued=False), "screen": DoorConfig(), "LED": DoorConfig(led_pin=23)}
PLANS = {"screen": SCREEN_PLANS, "LED": LIGHT_PLANS}
SCREEN_DELAY_S = 0.06
RNG = np.random.default_rng(0)

Events = list[tuple[float, Any]]
Head = Callable[[Prompt, float], Picture]  # The picture, for what the door asked last and the time.


class Door:
    """One member is enrolled. Each clip gets a new daemon, so that back-off hides nothing."""

    def __init__(self, folder: Path, models: Models) -> None:
        self._folder, self._models = folder, models
        self._daemon: Daemon | None = None

    def play(self, kind: str, clip: Iterable[Any]) -> Events:
        def prepare(daemon: Daemon) -> None:
            self._daemon = daemon
            assert daemon.main.door
            daemon.main.door.has_screen = lambda: kind == "screen"

        return watch(Config(data_dir=self._folder, door=DOORS[kind]), clip, self._models, prepare)

    def first_try(self, kind: str, head: Head, fps: float, plan: Plan) -> Events:
        def clip() -> Iterator[tuple[float, Callable[[], Picture]]]:
            for time_s in np.arange(0, 12, 1 / fps).tolist():
                assert self._daemon
                prompt = self._daemon.main.state.prompt
                if prompt.step in (Step.GRANTED, Step.DENIED):
                    return
                # The door asked at the frame before this one, and a screen takes a moment to say so.
                late_s = SCREEN_DELAY_S if kind == "screen" else 0
                head(prompt, time_s - 1 / fps + late_s)
                yield time_s, partial(noisy, head(prompt, time_s), RNG)

        with mock.patch("edgeface.access.terminal.draw_plan", return_value=plan):
            return self.play(kind, clip())


def granted_s(events: Events) -> float | None:
    return next((at_s for at_s, event in events if event.type == "granted"), None)


class Trials:
    """Each public method prints one table of docs/liveness.md."""

    def __init__(self, args: argparse.Namespace) -> None:
        self._args = args
        self._models = Models(Config(data_dir=face_sets.with_sface(args)))
        self._heads = json.loads((args.work / f"heads-{args.part}.json").read_text())

    @contextmanager
    def _door(self, *photos: Path | io.BytesIO) -> Iterator[Door | None]:
        """None if every photo is refused."""
        with tempfile.TemporaryDirectory() as name:
            face_sets.lend_sface(self._args, Path(name))
            with Edgeface(Config(data_dir=Path(name)), self._models) as app:
                for photo in photos:
                    with suppress(EdgefaceError):
                        app.enroll("member", photo)
                is_enrolled = bool(app.people())
            yield Door(Path(name), self._models) if is_enrolled else None

    def _rendered(self, count: int) -> Iterator[tuple[Door, Callable[[float], Picture]]]:
        """Heads from NUAA's photos with a mesh's depth, each at any angle to its own left."""
        for head in self._heads[:: max(len(self._heads) // count, 1)][:count]:
            file, mesh = self._args.data / head["file"], np.array(head["mesh"])
            photo = cv2.imread(str(file), cv2.IMREAD_GRAYSCALE)
            draw = cache(partial(turned, photo, head_depth(mesh, photo.shape), mesh[1, 0]))
            with self._door(file) as door:
                if door:
                    yield door, lambda degrees, draw=draw: draw(round(degrees))

    def turns(self) -> None:
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        people = set()
        for turn in real_turns(self._args.data, self._args.work, self._args.part):
            with self._door(*(io.BytesIO(jpeg(view)) for view in turn.portraits)) as door:
                if door is None:
                    print(f"{turn.person} cannot be enrolled, and is left out.")
                    continue
                people.add(turn.person)
                side = "left" if turn.yaws[-1] > turn.yaws[0] else "right"
                for rate, fps in (("as filmed", turn.fps), ("10 a second", 10.0)):
                    times = np.arange(0, len(turn.pictures) / turn.fps + 0.7, 1 / fps)
                    clip = [
                        (t, partial(noisy, _frame_at(turn, t - 0.4), RNG)) for t in times.tolist()
                    ]
                    cued = door.first_try("screen", _on_cue(turn), fps, Plan(side, 1))
                    for name, events in (("any turn", door.play("any turn", clip)), ("cued", cued)):
                        verdicts = [
                            e.type for _, e in events if e.type in ("identified", "unknown")
                        ]
                        is_in, is_one = granted_s(events) is not None, verdicts == ["identified"]
                        counts[f"{name}, {rate}"].update(
                            turns=1, granted=is_in, one_visit=is_one, both=is_in and is_one
                        )
                        if np.ptp(turn.yaws) >= 20:
                            counts[f"{name}, {rate}"].update(of_20=1, both_of_20=is_in and is_one)
                        if not (is_in and is_one):
                            said = " ".join(e.reason or e.type for _, e in events)
                            print(
                                f"  {turn.person}, {np.ptp(turn.yaws):.0f}°, {name}, {rate}: {said}"
                            )
        for name, count in counts.items():
            print(f"{name}, {len(people)} people: {dict(count)}")

    def pictures(self) -> None:
        """Each clip's own picture is enrolled, so that liveness alone decides."""
        data, counts = self._args.data, defaultdict[str, Counter[str]](Counter)
        jobs = [(f[0], print_clips(f)) for f in datasets.nuaa(data, "imposter", self._args.part)]
        for head in self._heads[::3]:
            photo = cv2.imread(str(data / head["file"]), cv2.IMREAD_GRAYSCALE)
            jobs.append((data / head["file"], attack_clips(photo, np.array(head["mesh"]), RNG)))
        for enrol, clips in jobs:
            with self._door(enrol) as door:
                for name, clip in clips if door else ():
                    assert door
                    events = door.play("any turn", clip)
                    is_named = any(event.type == "identified" for _, event in events)
                    counts[name].update(clips=1, named=is_named, granted=bool(granted_s(events)))
        for name, count in counts.items():
            print(f"{name}, any turn: {dict(count)}")

    def recordings(self) -> None:
        """Each recording meets every plan once, so its share of them is its exact chance."""
        heads = self._rendered(1)
        door, draw = next(heads)
        starts = [0.3 + WINDOW_S * (slot + part) for slot in (0, 1, 2) for part in (0.2, 0.65)]
        scripts = {
            f"turns at {start:.2f} s for {hold} s": (
                [start, start + 0.4, start + hold, start + hold + 0.4], [0, 25, 25, 0]
            )
            for start in starts for hold in (0.9, 1.3, 1.75)
        }  # fmt: skip
        scripts["shakes"] = list(np.arange(0.8, 9, 0.42)), [0, 25, 0, -25] * 5
        for kind, plans in PLANS.items():
            opened = {
                name: sum(
                    granted_s(
                        door.first_try(
                            kind, lambda _, t, s=script: draw(np.interp(t, *s)), 15, plan
                        )
                    )
                    is not None
                    for plan in plans
                )
                for name, script in scripts.items()
                if kind == "LED" or "for 0.9" in name or name == "shakes"
            }
            print(
                f"{kind}: of {len(plans)} plans, {len(opened)} recordings fit {sorted(opened.values())}"
            )

    def members(self) -> None:
        times: dict[str, list[float | None]] = defaultdict(list)
        rng = random.Random(0)
        for number, (door, draw) in enumerate(self._rendered(self._args.heads)):
            for kind, plans in PLANS.items():
                for plan in plans:
                    head = partial(_following, draw, Follower(rng))
                    times[kind].append(
                        granted_s(door.first_try(kind, head, (15, 30)[number % 2], plan))
                    )
        for kind, tries in times.items():
            median_s = statistics.median(at_s or np.inf for at_s in tries)
            taken = list(filter(None, tries))
            print(
                f"{kind}: {len(taken)} of {len(tries)} at the first try; "
                f"median {median_s:.2f} s, longest {max(taken):.1f} s"
            )


def _following(
    draw: Callable[[float], Picture], member: Follower, prompt: Prompt, now_s: float
) -> Picture:
    return draw(member.follow(prompt, now_s))


def _frame_at(turn: RealTurn, time_s: float) -> Picture:
    return turn.pictures[min(max(round(time_s * turn.fps), 0), len(turn.pictures) - 1)]


def _on_cue(turn: RealTurn) -> Head:
    """The turn's first moving frame is held until the cue and a usual reaction."""
    resting = np.flatnonzero(np.abs(turn.yaws - turn.yaws[0]) < 2)[-1] / turn.fps
    cued_s: list[float] = []

    def head(prompt: Prompt, now_s: float) -> Picture:
        if prompt.step == Step.TURN:
            cued_s.append(now_s)
        return _frame_at(turn, resting + max(now_s - min(cued_s, default=now_s) - REACTION_S, 0))

    return head


def main() -> None:
    trials = ("turns", "pictures", "recordings", "members")
    parser = face_sets.parser_for(__doc__)
    parser.add_argument(
        "--part", choices=("train", "test"), default="test", help="tune on train only"
    )
    parser.add_argument("--only", choices=trials)
    parser.add_argument("--heads", type=int, default=24, help="of simulated members")
    args = parser.parse_args()
    for name in [args.only] if args.only else trials:
        getattr(Trials(args), name)()


if __name__ == "__main__":
    main()
