import pytest

from edgeface.access.readiness import Readiness
from edgeface.config import DoorConfig
from edgeface.faults import Faults
from edgeface.store import clock
from edgeface.system.instance import running_faults
from tests.support.commands import run
from tests.support.doors import photo
from tools.harness.waiting import eventually

BARE, KEYPAD, READER = DoorConfig(), DoorConfig(keypad="k"), DoorConfig(usb_reader="r")


@pytest.fixture(autouse=True)
def no_network_time(monkeypatch):
    monkeypatch.setattr(clock, "kernel_is_synchronised", lambda: False)
    monkeypatch.setattr(clock.Clock, "_rtc_agrees", lambda _: False)


@pytest.mark.parametrize(
    ("door", "has_sface", "has_face", "details", "word"),
    [
        (BARE, True, True, {}, None),
        (BARE, False, True, {}, "SFace"),
        (BARE, False, True, {"suspended": True}, None),
        (BARE, False, True, {"groups": []}, None),
        (BARE, False, False, {}, None),
        (BARE, True, True, {"pin": "2580"}, "no keypad"),
        (KEYPAD, False, True, {"pin": "2580"}, None),
        (BARE, True, True, {"cards": ["1"]}, None),
        (KEYPAD, True, False, {"cards": ["1"]}, "no reader"),
        (READER, False, True, {"cards": ["1"]}, None),
        (BARE, True, True, {"valid_until": "2099-01-01"}, "clock"),
    ],
)
def test_what_keeps_a_member_out(config, admin, door, has_sface, has_face, details, word):
    person = admin.people.add("A", **details)
    admin.people.add_photos(person.id, [photo(1)] * has_face)
    faults = Faults(emit=None)
    Readiness(config.changed(door=door), admin.database, has_sface, faults).check()
    assert [word in text for text in faults.active.values()] == ([True] if word else [])


def test_each_is_an_event_fails_the_doctor_and_clears_by_itself(
    config, app, members, start_daemon, tmp_path
):
    def doctor():
        return {f["check"]: f for f in run("doctor --json --source none.mp4", status=1).records}

    (tmp_path / "default.toml").write_text('device = "porch"\n[door]\n')
    app.update("Five", valid_until="2099-01-01")
    found = doctor()
    assert found["door"]["status"] == found["clock"]["status"] == "failed"
    assert "2 members cannot enter" in found["door"]["detail"]

    running = start_daemon(config.changed(door=BARE))
    eventually(lambda: running_faults(config).keys() == {"clock", "access"})
    app.admin.confirm_clock()
    for name in members:
        app.update(name, suspended=name == "Six", groups=[])
    eventually(lambda: running_faults(config) == {} and len(running.of("recovered")) == 2)
    assert sorted(event.reason for event in running.of("fault")) == ["access", "clock"]
