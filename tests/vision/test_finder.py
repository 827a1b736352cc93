import cv2
import numpy as np
import pytest

from edgeface.capture.frame import Frame
from edgeface.demo.scene import Appearance, Scene
from edgeface.vision.finder import FaceFinder
from edgeface.vision.hints import hints
from edgeface.vision.landmarks import MOUTH, NOSE
from edgeface.vision.shot import Shot
from tools.harness.clips import held_flat
from tools.harness.stage import EMPTY, FIVE, SIX, TEN, portrait


@pytest.fixture(scope="module")
def finder():
    return FaceFinder()


@pytest.mark.parametrize("zoom", [0.5, 1, 2, 4.2])
@pytest.mark.parametrize("roll_deg", [-25, 0, 25])
def test_door_range(finder, zoom, roll_deg):
    [face] = finder.in_frame(held_flat(portrait(SIX, zoom=zoom), 320 + 200j, roll_deg=roll_deg))
    assert face.place.span == pytest.approx(34 * zoom, rel=0.2)
    assert np.degrees(np.angle(face.place.axis)) == pytest.approx(roll_deg, abs=8)


def test_several_faces_and_none(finder):
    cast = [Appearance(who, 1, 0, 9, x, 1.1) for who, x in ((FIVE, 0.2), (SIX, 0.5), (TEN, 0.8))]
    assert len(finder.in_frame(Scene(cast, 9).draw(2))) == 3
    noise = np.random.default_rng(0).integers(256, size=(480, 640), dtype=np.uint8)
    assert finder.in_frame(EMPTY) == finder.in_photo(noise) == []


def test_pupils_move_with_the_picture(finder):
    def pupils(picture):
        return finder.landmarks.refine_pupils(picture, finder.in_frame(picture)[0]).points[:2]

    before, after = pupils(portrait(FIVE)), pupils(np.roll(portrait(FIVE), (-23, 57), (0, 1)))
    assert before[0].real < before[1].real
    assert np.abs(after - before - (57 - 23j)).max() < 1


def test_poor_frames_give_their_reason(finder):
    clear = portrait(FIVE)
    [face] = finder.in_frame(clear)
    nose, mouth, span = face.points[NOSE], face.points[MOUTH], face.place.span
    outline = [
        nose - 0.35j * span,
        nose + span,
        mouth + (0.6 + 0.6j) * span,
        mouth + (-0.6 + 0.6j) * span,
        nose - span,
    ]
    masked = cv2.fillPoly(
        clear.copy(), [np.array(outline).view(float).reshape(-1, 2).astype(np.int32)], 205
    )
    noise = np.random.default_rng(0).normal(0, 3, clear.shape)
    cases = [
        (None, clear),
        ("too_small", portrait(FIVE, zoom=0.38)),
        ("too_dark", clear // 9),
        ("blurred", (cv2.GaussianBlur(clear, (0, 0), 7) + noise).clip(0, 255).astype(np.uint8)),
        ("covered", masked),
    ]
    for flaw, picture in cases:
        assert Shot(Frame.of(picture), finder.in_photo(picture)[0]).flaw == flaw


def test_hints_for_the_installer(finder):
    def advice(picture):
        return {
            topic for topic, text in hints(picture, finder.in_frame(picture)[0]).items() if text
        }

    assert advice(portrait(FIVE)) == set()
    assert advice(portrait(FIVE, zoom=0.6)) == {"aim"}
    assert advice(portrait(FIVE) // 5) == {"light"}


def test_a_furry_face_with_a_dog_s_eyes_and_nose_is_no_person(finder):
    picture = portrait(SIX).copy()
    [face] = finder.in_frame(picture)
    for point, spans in zip(face.points, (0.17, 0.17, 0.28), strict=False):
        cv2.circle(
            picture, (int(point.real), int(point.imag)), int(spans * face.place.span), 15, -1
        )
    fur = cv2.resize(np.random.default_rng(0).normal(0, 20, (60, 160)), picture.shape[::-1])
    picture = (picture + fur).clip(0, 255).astype(np.uint8)
    assert finder.landmarks.settle(picture, face.place, 0.08).presence > 0.97
    assert finder.in_photo(picture) == finder.in_frame(picture) == []
