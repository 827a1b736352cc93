"""Names the faces in a photo."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from edgeface.gallery.gallery import Gallery
from edgeface.identity.recogniser import Models, Probe, Recogniser
from edgeface.store.people import People
from edgeface.vision.landmarks import PUPILS_AND_MOUTH

if TYPE_CHECKING:  # The pages import this module long before any photo comes.
    from edgeface.capture.photo import Photo


@dataclass(frozen=True)
class FoundFace:
    """A face in a photo. Positions are pixels of the upright photo; right is the person's own."""

    person: str | None
    name: str | None
    score: float
    box: tuple[int, int, int, int]  # x, y, width, height
    points: dict[str, tuple[float, float]]  # right_pupil, left_pupil, mouth
    matcher: str
    reason: str | None  # Why there is no name.


def identify(
    photo: "Photo", models: Models, gallery: Gallery, people: People, false_accept_rate: float
) -> list[FoundFace]:
    """Every face, largest first."""
    gallery.complete()
    recogniser = Recogniser(models, gallery.indexes, false_accept_rate)
    return [_describe(p, photo, recogniser, people) for p in models.faces_in_photo(photo.frame)]


def _describe(probe: Probe, photo: "Photo", recogniser: Recogniser, people: People) -> FoundFace:
    match = recogniser.in_photo(probe)
    person = people.with_id(match.person) if match.person else None
    face = probe.shot.face
    height, width = photo.frame.luma.shape
    x, y, across, down = face.place.box()
    edges = max(x, 0), max(y, 0), min(x + across, width), min(y + down, height)
    left, top, right, bottom = (round(edge * photo.scale) for edge in edges)
    marks = ((face.points[PUPILS_AND_MOUTH] + (0.5 + 0.5j)) * photo.scale - (0.5 + 0.5j)).round(1)
    points = [(mark.real, mark.imag) for mark in marks.tolist()]
    return FoundFace(
        person=person.id if person else None,
        name=person.name if person else None,
        score=round(match.score, 3),
        box=(left, top, right - left, bottom - top),
        points=dict(zip(("right_pupil", "left_pupil", "mouth"), points, strict=True)),
        matcher=match.matcher,
        reason=None if person else match.reason or "no_match",
    )
