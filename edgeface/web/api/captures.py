"""Enrolling from the camera."""

import secrets
import threading
import time
from dataclasses import dataclass, field

import msgspec

from edgeface.errors import ConflictError, NotFoundError
from edgeface.gallery.crops import to_sample
from edgeface.gallery.enrolment import CAPTURE_FOR_S, CAPTURES, Capture
from edgeface.runtime.view import LiveView
from edgeface.web.api.answers import Discarded, Jpeg, jpeg
from edgeface.web.api.photos import EnrolledJson, Whose, enrolled_json
from edgeface.web.context import Context
from edgeface.web.routing import Routes

AWAITS_APPROVAL_S = 300
_MOST_DRAFTS = 4

routes = Routes("Enrolling from the camera")


class Progress(msgspec.Struct, omit_defaults=True):
    """Empty while nothing is being captured."""

    taken: int | msgspec.UnsetType = msgspec.UNSET
    wanted: int | msgspec.UnsetType = msgspec.UNSET
    advice: str | msgspec.UnsetType | None = msgspec.UNSET


class DraftJson(msgspec.Struct):
    """Views that are held in memory, for 5 minutes, until someone approves them."""

    id: str
    taken: int
    wanted: int
    advice: str | None
    finished: bool


@dataclass
class _Draft:
    capture: Capture
    view: LiveView
    owner: str
    expiry: threading.Timer
    began_s: float = field(default_factory=time.monotonic)
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def is_finished(self) -> bool:
        return self.capture.is_complete or time.monotonic() - self.began_s > CAPTURE_FOR_S


_drafts: dict[str, _Draft] = {}
_unseen: list[Capture] = []  # The one that `POST /capture` is making.
_capturing = threading.Lock()


@routes("POST", "/captures", "people", at_a_station=True)
def begin(context: Context) -> DraftJson:
    """Begin to take views for approval. The camera looks only during `POST /captures/ID`."""
    for old in list(_drafts)[: 1 - _MOST_DRAFTS]:
        _forget(old)
    context.admin.note_if_possible("camera.capture", {"station": (None, context.station.name)})
    draft_id = secrets.token_hex(8)
    expiry = threading.Timer(AWAITS_APPROVAL_S, _forget, (draft_id,))
    draft = _Draft(Capture(context.models), context.station.view, context.admin.actor.name, expiry)
    _drafts[draft_id], expiry.daemon = draft, True
    expiry.start()
    return _described(draft_id, draft)


@routes("POST", "/captures/<capture>", "people")
def look(context: Context, capture: str) -> DraftJson:
    """Look at one more frame. Repeat until it is finished: at five views, or after 20 s."""
    draft = _draft(context, capture)
    with draft.lock:
        if not draft.is_finished:
            draft.view.borrow()
            if frame := draft.view.read(draft.capture.next_due_s):
                draft.capture.offer(frame)
        return _described(capture, draft)


@routes("GET", "/captures/<capture>/<int:number>", "people")
def view(context: Context, capture: str, number: int) -> Jpeg:
    """One view, counted from 0, as it would be stored."""
    probes = _draft(context, capture).capture.probes[number : number + 1]
    return jpeg(to_sample(probes[0].shot).jpeg if probes else None)


@routes("POST", "/captures/<capture>/approve", "people")
def approve(context: Context, capture: str, query: Whose) -> EnrolledJson:
    """Enrol the views."""
    draft, who = _draft(context, capture), query.find(context)
    with draft.lock:
        if not (draft.is_finished and draft.capture.probes):
            raise ConflictError("There are no finished views to approve.")
        result = context.enrolment.add(who, draft.capture.probes, query.force, "camera")
    _forget(capture)
    return enrolled_json(result, _shortfall(len(draft.capture.probes)))


@routes("DELETE", "/captures/<capture>", "people")
def discard(context: Context, capture: str) -> Discarded:
    """Forget the views."""
    _draft(context, capture)
    _forget(capture)
    return Discarded()


@routes("POST", "/capture", "people", at_a_station=True)
def capture_unseen(context: Context, query: Whose) -> EnrolledJson:
    """Enrol up to five views of whoever comes to the camera within 20 s, with no approval."""
    who, view = query.find(context), context.station.view
    with _capturing:
        _unseen.append(Capture(context.models))
        try:
            probes = _unseen[0].run(view, lambda _: None)
        finally:
            _unseen.clear()
    result = context.enrolment.add(who, probes, query.force, "camera")
    return enrolled_json(result, _shortfall(len(probes)))


@routes("GET", "/capture", "people")
def progress(context: Context) -> Progress:
    """How far `POST /capture` has come."""
    return next((Progress(len(c.probes), CAPTURES, _advice_of(c)) for c in _unseen), Progress())


def _draft(context: Context, draft_id: str) -> _Draft:
    draft = _drafts.get(draft_id)
    if draft is None or draft.owner != context.admin.actor.name:
        raise NotFoundError("These views are no longer held. Take them again.")
    return draft


def _forget(draft_id: str) -> None:
    if draft := _drafts.pop(draft_id, None):
        draft.expiry.cancel()


def _described(draft_id: str, draft: _Draft) -> DraftJson:
    capture = draft.capture
    return DraftJson(
        draft_id, len(capture.probes), CAPTURES, _advice_of(capture), draft.is_finished
    )


def _advice_of(capture: Capture) -> str | None:
    return str(capture.refusal) if capture.refusal else None


def _shortfall(taken: int) -> list[str]:
    return [f"only {taken} of {CAPTURES} views were good enough"] if taken < CAPTURES else []
