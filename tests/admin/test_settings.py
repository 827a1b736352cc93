"""What a change from a page may do to the config file, and what it may not."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgeface import EdgefaceError, load_config
from edgeface.admin.settings import plan_edit, shown_values
from edgeface.config.editing import edited
from edgeface.config.file import parse_config
from edgeface.runtime.supervisor import Supervisor

FILE = """# Ours.
device = "porch"  # By the street.

[camera]
source = "rtsp://viewer:hunter2@camera.invalid:554/token-9?key=hunter3"

[door]  # Wired in May.
relay_pin = 17  # The brown wire.
relay_active = "high"
timezone = "Europe/Oslo"

# About the broker.
[mqtt]
url = "mqtts://broker.invalid"
username = "porch"
password_file = "secrets/mqtt"

[stations.back]
camera = { source = "/dev/video2" }  # Inline.
"""


@pytest.fixture
def supervisor(tmp_path):
    (tmp_path / "config.toml").write_text(FILE)
    made = Supervisor(tmp_path / "config.toml", load_config(tmp_path / "config.toml"), lambda c: c)
    yield made
    made.undo()


def attempt(supervisor, changes, station=None):
    edit = plan_edit(parse_config(supervisor.text(), supervisor.file), station, changes)
    supervisor.begin(edit, lambda config: None)
    return supervisor.config


def test_no_secret_is_shown_or_audited(supervisor):
    shown = shown_values(supervisor.config, None)
    assert (shown["camera.source"], shown["camera.password"]) == (
        "rtsp://camera.invalid:554/…",
        True,
    )
    attempt(
        supervisor,
        {"camera.source": "rtsp://me:hunter4@other.invalid/hunter5", "mqtt.password": "hunter6"},
    )
    told = json.dumps([shown, shown_values(supervisor.config, None), supervisor.trial.changes])
    assert not re.search("hunter|token|secrets/", told)
    assert supervisor.config.camera.source == "rtsp://other.invalid/hunter5"
    stored = supervisor.config.camera.password_file
    assert (stored.read_text(), stored.stat().st_mode & 0o777) == ("hunter4", 0o600)
    supervisor.undo()
    assert not stored.exists()


def test_a_password_stays_with_its_host(supervisor, monkeypatch):
    camera = attempt(supervisor, {"camera.source": "rtsp://camera.invalid:554/other"}).camera
    assert (camera.username, camera.password_file.read_text()) == ("viewer", "hunter2")
    assert (
        attempt(supervisor, {"camera.source": "rtsp://elsewhere.invalid"}).camera.password_file
        is None
    )
    assert attempt(supervisor, {"mqtt.snapshots": True}).mqtt.password_file.name == "mqtt"
    assert attempt(supervisor, {"mqtt.url": "mqtt://broker.invalid"}).mqtt.password_file is None
    monkeypatch.setenv("EDGEFACE_MQTT_PASSWORD", "hunter7")
    with pytest.raises(EdgefaceError, match="environment"):
        attempt(supervisor, {"mqtt.url": "mqtt://elsewhere.invalid"})


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("data_dir", "elsewhere"),
        ("mqtt.password_file", "default.toml"),
        ("web.listen", "127.0.0.1:1"),
        ("web.language", "../default"),
        ("camera.source", "film.mp4"),
        ("camera.source", "/dev/../film.mp4"),
        ("camera.source", "file://film.mp4"),
        ("camera.source", "rtsp://camera.invalid:554/…"),
        ("door.keypad", "/dev/input/../../default.toml"),
        ("door.exit_button_pin", 17),
        ("door.relay_active", None),
        ("camera.width", "wide"),
        ("camera.rotate", [90]),
        ("device", 'a"\ndata_dir = "b'),
        ("timezone", "Oslo"),
        ("recognition.false_accept_rate", 0.9),
        ("mqtt.username", 5),
    ],
)
def test_a_bad_change_is_refused_and_nothing_runs(supervisor, key, value):
    with pytest.raises(EdgefaceError):
        attempt(supervisor, {key: value})
    assert supervisor.trial is None and supervisor.file.read_text() == FILE


def test_the_file_changes_only_when_kept_and_loses_no_comment(supervisor):
    attempt(supervisor, {"timezone": "Asia/Tokyo", "door.relay_pin": 4})
    first = supervisor.trial.id
    attempt(supervisor, {"purpose": "checkin", "journal.keep_days": 5, "door.relay_pin": 5})
    attempt(supervisor, {"camera.rotate": 90, "purpose": "door"}, "back")
    assert supervisor.file.read_text() == FILE and supervisor.config.journal.keep_days == 90
    with pytest.raises(EdgefaceError, match="no longer on trial"):
        supervisor.keep(first)
    supervisor.keep(supervisor.trial.id)
    config = load_config(supervisor.file)
    assert config == supervisor.config and config.checkin and config.stations["back"].door
    assert (config.timezone, config.door, config.journal.keep_days) == ("Asia/Tokyo", None, 5)
    assert config.stations["back"].camera.rotate == 90
    assert all(comment in supervisor.file.read_text() for comment in re.findall("#.*", FILE))


def test_an_edit_by_hand_is_not_overwritten(supervisor):
    attempt(supervisor, {"camera.rotate": 90})
    supervisor.file.write_text(FILE + "# Mine.\n")
    with pytest.raises(EdgefaceError, match="edited meanwhile"):
        supervisor.keep(supervisor.trial.id)
    assert supervisor.file.read_text().endswith("# Mine.\n")


@settings(max_examples=40)
@given(
    st.sampled_from(
        [FILE, Path("systemd/config.toml").read_text(), "", "camera.fps = 5\r\nweb = {}\r\n"]
    ),
    st.sampled_from([None, 90, 180]),
    st.text(max_size=20).filter(str.isprintable),
    st.sampled_from([None, {}]),
)
def test_any_file_gets_just_the_values_given(text, rotate, contact, door):
    changes = {
        ("camera", "rotate"): rotate,
        ("web", "contact"): contact,
        ("door",): door,
        ("device",): "x",
    }
    before, after = (
        parse_config(each, Path("config.toml")) for each in (text, edited(text, changes))
    )
    assert (after.device, after.web.contact, after.door is None) == ("x", contact, door is None)
    assert (after.camera, after.mqtt) == (before.camera.changed(rotate=rotate or 0), before.mqtt)
    assert all(comment.strip() in edited(text, changes) for comment in re.findall("#.*", text))
