"""The real daemon with a door that takes any turn, on rendered heads and on pictures of them."""

from types import SimpleNamespace

import numpy as np
import pytest

from edgeface.access.prompt import Step
from edgeface.config import DoorConfig
from edgeface.identity.recogniser import Models
from edgeface.vision import liveness
from tools.harness.clips import held_flat, turned, watch
from tools.harness.stage import EMPTY, FIVE, STRANGER, film, head_turn, portrait, turning
from tools.harness.waiting import eventually

PHOTO, CENTRE = portrait(FIVE), 320 + 200j
WAVE = np.sin(np.arange(45) / 4)
CYLINDER = np.tile(np.sqrt((160**2 - (np.arange(640) - 320) ** 2).clip(900)) - 160, (480, 1))
ATTACKS = {
    "still": lambda: [PHOTO] * 130,
    "waved": lambda: [held_flat(PHOTO, CENTRE, roll_deg=12 * w, shift=40 * w) for w in WAVE],
    "tilted": lambda: [held_flat(PHOTO, CENTRE, 35 * w, 10 * w) for w in WAVE],
    "zoomed": lambda: [held_flat(PHOTO, CENTRE, zoom=1 + 0.3 * w) for w in WAVE],
    "bent": lambda: [turned(PHOTO, CYLINDER, 320, 30 * w) for w in WAVE],
    "swapped": lambda: ([PHOTO] * 6 + [turning(FIVE, 16)] * 6) * 3,
    "then another head turns": lambda: [PHOTO] * 4 + head_turn(STRANGER)[3:9] + [PHOTO] * 20,
}


@pytest.fixture
def decide(sface, config, members):
    config = config.changed(door=DoorConfig(relay_pin=17, relay_active="low", cued=False))
    models = Models(config)

    def decide(pictures):
        events = [event for _, event in watch(config, film(pictures, (EMPTY, 2)), models)]
        return [(event.type, event.reason) for event in events if event.name == "Five"]

    return decide


@pytest.mark.parametrize("side", [1, -1])
def test_a_turning_head_is_granted(decide, side):
    assert decide(head_turn(FIVE, side)) == [
        ("identified", None),
        ("granted", "face"),
        ("left", None),
    ]


def test_late_frames_do_not_break_the_turn(decide):
    stuttering = [item for picture in head_turn(FIVE) for item in (picture, None)]
    assert decide(stuttering)[1] == ("granted", "face")


@pytest.mark.parametrize("attack", ATTACKS)
def test_a_picture_is_identified_and_denied(decide, attack):
    assert decide(ATTACKS[attack]()) == [
        ("identified", None),
        ("denied", "not_live"),
        ("left", None),
    ]


def test_a_camera_that_freezes_in_mid_turn_denies_nobody(
    sface, config, members, start_daemon, monkeypatch
):
    monkeypatch.setattr("edgeface.access.challenge.TIME_ALLOWED_S", 600)
    running = start_daemon(config.changed(door=DoorConfig(cued=False)))
    running.stage.show(PHOTO)
    eventually(lambda: running.daemon.main.state.prompt.step == Step.TURN)
    running.stage.is_frozen = True
    eventually(lambda: running.daemon.main.state.prompt.step == Step.IDLE)
    running.stop()
    assert [event.type for event in running.events] == ["identified", "left"]


def test_errors_along_a_wandering_path_do_not_add_up_to_a_turn(monkeypatch):
    def is_a_turn(yaws):
        parallax = liveness.Parallax()
        return any(parallax.step(SimpleNamespace(face=SimpleNamespace(yaw_deg=y))) for y in yaws)

    monkeypatch.setattr(liveness._View, "bulges_since", lambda *_: np.full(9, 0.006))
    assert is_a_turn([0, 3, 6, 9, 12]) and not is_a_turn([0, 6, 3, 9, 6, 12, 9, 15])
