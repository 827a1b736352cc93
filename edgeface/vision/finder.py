"""The detector and the landmark model together: every face in one picture."""

from collections.abc import Sequence

from edgeface.arrays import Picture
from edgeface.bundle import SHIPPED, Bundle
from edgeface.vision.detector import Detector, usable_range
from edgeface.vision.geometry import Placement
from edgeface.vision.humans import HumanCheck
from edgeface.vision.landmarks import Face, Landmarks

_SURE = 0.97
_SETTLED_SPANS = 0.08
_SAME_FACE_SPANS = 0.9
_SMALLEST_IN_PHOTO = 0.035
_SMALLEST_IN_PHOTO_PX = 28


class FaceFinder:
    """Holds the models that find and mark faces. Stations may share one."""

    def __init__(self) -> None:
        self.detector = Detector(Bundle(SHIPPED / "detector"))
        self.landmarks = Landmarks(Bundle(SHIPPED / "landmarks"), Bundle(SHIPPED / "pupils"))
        self.humans = HumanCheck(Bundle(SHIPPED / "humans"))

    def in_frame(self, picture: Picture) -> list[Face]:
        """Faces at door range, and any further off that are large enough to be named."""
        return self.confirm(picture, self.detector.search(picture, usable_range(picture)), ())

    def in_photo(self, luma: Picture) -> list[Face]:
        """A finer search, largest face first."""
        smallest = max(_SMALLEST_IN_PHOTO, _SMALLEST_IN_PHOTO_PX / len(luma))
        guesses = self.detector.search(luma, min(smallest, 0.3))
        faces = self.confirm(luma, self._filling(luma, 0.47, 0.4) + guesses, ())
        faces = faces or self.confirm(luma, self._filling(luma, 0.36, 0.2), ())
        return sorted(faces, key=lambda face: -face.place.span)

    def _filling(self, luma: Picture, share: float, least_share: float) -> list[Placement]:
        """A tight crop shows none of the head's outline, which is what the detector knows.

        The shares are the span to try and the least to accept, of the shorter side.
        """
        side_px = min(luma.shape)
        whole = Placement(complex(*luma.shape[::-1]) / 2, side_px * share)
        face = self.landmarks.settle(luma, whole, _SETTLED_SPANS)
        return (
            [face.place]
            if face.presence > _SURE and face.place.span > side_px * least_share
            else []
        )

    def confirm(
        self, picture: Picture, guesses: list[Placement], known: Sequence[Face]
    ) -> list[Face]:
        """The guesses that hold a face, other than the known ones."""
        faces, doubtful = list(known), []

        def consider(face: Face) -> None:
            if not overlaps(face.place, faces) and self.humans.passes(picture, face):
                faces.append(face)

        for guess in guesses:
            if not overlaps(guess, faces):
                face = self.landmarks.settle(picture, guess, _SETTLED_SPANS)
                if face.presence > _SURE:
                    consider(face)
                else:  # A later guess may mark the same face better.
                    doubtful.append(face)
        for face in doubtful:
            consider(face)
        return faces[len(known) :]


def overlaps(place: Placement, faces: Sequence[Face]) -> bool:
    return any(place.spans_from(face.place) < _SAME_FACE_SPANS for face in faces)
