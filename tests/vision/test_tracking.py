import cv2
import numpy as np
import pytest

from edgeface.capture.frame import Frame
from edgeface.demo.scene import Appearance, Scene
from edgeface.vision.finder import FaceFinder
from edgeface.vision.shot import Shot
from edgeface.vision.tracking import Tracker
from tools.harness.stage import EMPTY, FIVE, SIX, portrait


@pytest.fixture
def finder():
    return FaceFinder()


@pytest.fixture
def searches(finder, monkeypatch):
    made, search = [], finder.detector.search
    monkeypatch.setattr(finder.detector, "search", lambda *a: made.append(a) or search(*a))
    return made


def watch(tracker, draw, looks):
    """The track numbers at each of ten looks a second."""
    return [tuple(tracker.step(Frame.of(draw(look / 10)), look / 10)) for look in looks]


@pytest.mark.parametrize(("scene", "noise", "most"), [(EMPTY, 2, 3), (EMPTY // 8, 4, 12)])
def test_a_still_scene_is_seldom_searched_even_in_the_dark(finder, searches, scene, noise, most):
    rng = np.random.default_rng(0)

    def draw(_):
        return rng.normal(scene, noise).clip(0, 255).astype(np.uint8)

    assert not any(watch(Tracker(finder), draw, range(100)))
    assert len(searches) <= most


def test_a_swaying_visitor_sets_off_few_searches(finder, searches):
    swaying = Scene([Appearance(FIVE, 1, 0, 20)], 20)
    assert set(watch(Tracker(finder), swaying.draw, range(10, 60))) == {(1,)}
    assert len(searches) <= 6


def test_a_face_before_another_s_chest_is_found_within_a_second(finder):
    adult = portrait(FIVE, zoom=1.2)
    both = adult.copy()
    both[340:470, 260:380] = portrait(SIX, zoom=1.0)[135:265, 260:380]
    tracks = watch(Tracker(finder), lambda time_s: both if time_s > 0.25 else adult, range(13))
    assert tracks[-1] == (1, 2)


def test_a_face_too_faint_for_the_motion_gate_is_still_found(finder):
    wall = np.full_like(EMPTY, 128)
    faint = (122 + portrait(FIVE) * 0.07).astype(np.uint8)
    assert watch(Tracker(finder), lambda time_s: faint if time_s else wall, range(41))[-1] == (1,)


def test_motion_that_goes_on_beside_a_face_is_rationed(finder, searches):
    def draw(time_s):
        picture = portrait(FIVE, x=0.3, zoom=1.2).copy()
        picture[:100, 540:] = 255 * (round(time_s * 10) % 3) // 2
        return picture

    watch(Tracker(finder), draw, range(100))
    assert 20 < len(searches) < 35


def test_a_large_frame_is_never_converted_whole(finder):
    large = cv2.cvtColor(cv2.resize(portrait(FIVE), (1920, 1440)), cv2.COLOR_GRAY2BGR)
    frame = Frame.of(large)
    [face] = Tracker(finder).step(frame, 0).values()
    [expected] = finder.in_frame(portrait(FIVE))
    assert face.place.centre == pytest.approx(expected.place.centre * 3, abs=8)
    assert Shot(frame, face).flaw is None
    assert frame.picture is large and "luma" not in vars(frame)


@pytest.mark.parametrize("size", [(1920, 1080), (2560, 1920), (3840, 2160)])
def test_a_small_usable_face_is_found_in_any_size_of_frame(finder, size):
    room = cv2.resize(EMPTY, size)
    scene, (left, top) = room.copy(), (size[0] * 2 // 3, size[1] // 3)
    scene[top : top + 80, left : left + 70] = portrait(FIVE, zoom=0.55)[165:245, 285:355]
    [face] = finder.in_frame(scene)
    assert Shot(Frame.of(scene), face).flaw is None and face.place.span < 20
    assert watch(Tracker(finder), lambda time_s: scene if time_s else room, range(12))[-1] == (1,)


def test_a_camera_may_come_back_at_another_size(finder):
    large = cv2.resize(EMPTY, (3840, 2160))
    tracks = watch(Tracker(finder), lambda time_s: portrait(FIVE) if time_s else large, range(3))
    assert tracks[-1] == (1,)


def test_the_nearest_face_is_metered(finder):
    frame, levels = Frame.of(portrait(FIVE) // 3), []
    frame.meter = levels.append
    Tracker(finder).step(frame, 0)
    assert levels == [pytest.approx(portrait(FIVE)[170:250, 280:360].mean() / 3, rel=0.2)]


@pytest.mark.parametrize("picture", [EMPTY, portrait(FIVE)], ids=["empty", "face"])
def test_the_first_look_earns_no_rest(finder, picture):
    tracker, frame = Tracker(finder), Frame.of(picture)
    tracker.step(frame, 0.0)
    assert tracker.rest_s(frame) == 0
