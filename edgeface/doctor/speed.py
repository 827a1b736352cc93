"""Times this board on the demo's scene, so that an owner need not rely on figures from another."""

import statistics
import time
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import cv2

from edgeface.capture.frame import Frame
from edgeface.demo import demo_scene
from edgeface.identity.index import Index
from edgeface.identity.pipeline import Pipeline
from edgeface.identity.recogniser import Models, Probe, Recogniser
from edgeface.identity.visits import Visits
from edgeface.vision.shot import Shot

SEARCH = "a whole search"
_FPS = 30
_EMPTY_AT_S, _VISITOR_FROM_S = 0.0, 1.0
_WATCHED_S = 4


@dataclass(frozen=True)
class Load:
    """Shares of one core, less the camera's own work."""

    still: float
    visitor: float


def stages(models: Models) -> dict[str, Callable[[], object]]:
    frame = Frame.of(demo_scene().draw(_VISITOR_FROM_S + 2))
    finder, picture = models.finder, frame.picture
    [face] = finder.in_frame(picture)
    refined = Probe(models, frame, face).shot.face
    jobs: dict[str, Callable[[], object]] = {
        SEARCH: lambda: finder.in_frame(picture),
        "following a face": lambda: finder.landmarks.settle(picture, face.place, 1),
        "its pupils": lambda: finder.landmarks.refine_pupils(picture, face),
    }
    for matcher in models.matchers:
        jobs[matcher.name] = partial(lambda m: m.template(Shot(frame, refined)), matcher)
    return jobs


def stage_times_ms(models: Models) -> dict[str, float]:
    return {
        name: statistics.median(timeit.Timer(job, timer=time.thread_time).repeat(15, 1)) * 1000
        for name, job in stages(models).items()
    }


def load(models: Models) -> Load:
    """The frame loop on VGA colour video. The visitor is a stranger, who costs the most."""
    scene = demo_scene()

    def share(scene_time_s: Callable[[float], float]) -> float:
        recogniser = Recogniser(models, {m.name: Index() for m in models.matchers}, 0.001)
        pipeline, spent_s = Pipeline(models, Visits(recogniser, lambda *_, **__: None, 1.5)), 0.0
        for now_s in (number / _FPS for number in range(_WATCHED_S * _FPS)):
            if now_s >= pipeline.next_due_s:
                bgr = cv2.cvtColor(scene.draw(scene_time_s(now_s)), cv2.COLOR_GRAY2BGR)
                began_s = time.thread_time()
                pipeline.step(Frame.of(bgr, now_s), now_s)
                spent_s += time.thread_time() - began_s
        return spent_s / _WATCHED_S

    return Load(share(lambda _: _EMPTY_AT_S), share(lambda now_s: _VISITOR_FROM_S + now_s))
