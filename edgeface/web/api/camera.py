"""The live camera: its picture, advice on mounting it, and enrolling from it."""

import threading
from typing import TypedDict

from flask import Response

from edgeface.gallery.enrolment import CAPTURES, Capture
from edgeface.vision.hints import hints
from edgeface.web.api.answers import Jpeg, jpeg
from edgeface.web.api.photos import EnrolledJson, Whose, enrolled_json
from edgeface.web.context import Context
from edgeface.web.routing import Routes

routes = Routes("Camera")


class Progress(TypedDict, total=False):
    """Empty while nothing is being captured."""

    taken: int
    wanted: int
    advice: str | None


_capturing, _progress = threading.Lock(), Progress()


@routes("GET", "/camera.jpg", "people")
def picture(context: Context) -> Jpeg:
    """The next frame, or 204 if none comes within a second."""
    content = context.station.view.jpeg()
    return jpeg(content) if content else Response(status=204)


@routes("GET", "/camera", "people")
def advice(context: Context) -> dict[str, str | None]:
    """For each of aim, light and focus: what to mend, or null if it is good."""
    visit, frame = context.station.state.nearest, context.station.view.frame
    if visit:
        return hints(visit.frame.luma, visit.face)
    return hints(frame.luma, None) if frame else {}


@routes("POST", "/capture", "people")
def capture(context: Context, query: Whose) -> EnrolledJson:
    """Enrol up to five views of whoever is at the camera within 20 s, unseen."""
    who = query.find(context)

    def note(capture: Capture) -> None:
        advice = str(capture.refusal) if capture.refusal else None
        _progress.update({"taken": len(capture.probes), "wanted": CAPTURES, "advice": advice})

    with _capturing:
        try:
            probes = Capture(context.models).run(context.station.view, note)
        finally:
            _progress.clear()  # type: ignore[attr-defined]
        return enrolled_json(context.enrolment.add(who, probes, query.force, "camera"))


@routes("GET", "/capture", "people")
def progress(context: Context) -> Progress:
    """How far `POST /capture` has come."""
    return _progress.copy()
