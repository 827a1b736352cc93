import re
from pathlib import Path

import pytest

from edgeface import Config, EdgefaceError, load_config
from edgeface.config import DoorConfig

CLEAN = 'device = "porch"\n[mqtt]\nurl = "mqtt://broker"\npassword_file = "secret"\n'


@pytest.fixture
def load(tmp_path):
    def load(content):
        (tmp_path / "c.toml").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return load_config(tmp_path / "c.toml")

    return load


def test_a_file_from_notepad_reads_like_a_clean_one(load):
    assert load("\ufeff" + CLEAN.replace("\n", "\r\n")) == load(CLEAN)


def test_paths_are_relative_to_the_file(load, tmp_path):
    assert load(CLEAN).mqtt.password_file == tmp_path / "secret"


def test_an_empty_door_section_is_safe(load):
    door = load("[door]").door
    assert (door.liveness, door.pins) == (True, [])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[mqtt]\nuri = 'x'", "no key mqtt.uri. Did you mean mqtt.url?"),
        ("relay_pin = 17", "Did you mean door.relay_pin?"),
        ("[Door]", "Did you mean door?"),
        ("[door]\nrelay_pin = 17", "needs relay_active"),
        ("[door]\nled_pin = 4\ncontact_pin = 4", "pin 4 is used twice"),
        ("[door]\ntimezone = 'Mars/Olympus'", "Mars/Olympus"),
        (f"[door]\ntimezone = '{'a/' * 500}b'", "door.timezone"),
        ("device = " + "9" * 5000, "not valid TOML"),
        ("[door]\nunlock_s = nan", "door.unlock_s"),
        ("[recognition]\nfalse_accept_rate = 0.5", "recognition.false_accept_rate"),
        ('device = "a/#"', "ASCII letters"),
        ('device = "a\\n"', "ASCII letters"),
        ("[mqtt]\nurl = 'http://x'", "mqtt://host"),
        ("[mqtt]\nurl = 'mqtt://x'\nca_file = 'ca'", "mqtts://"),
        ("[web]\nlisten = '8080'", "HOST:PORT"),
        ("timezone = 'Asia/Tokyo'\n[door]\ntimezone = 'Europe/Oslo'", "one timezone"),
        ("[stations.back.door]", "stations.back.camera needs a source"),
        ("[stations.back.camera]\nsorce = 'x'", "Did you mean stations.NAME.camera.source?"),
        ("[stations.'a/b'.camera]\nsource = 'x'", "ASCII letters"),
        ("device = 'a'\n[stations.A.camera]\nsource = 'x'", "a name of its own"),
        ("[door]\nled_pin = 4\n[stations.b.door]\nled_pin = 4", "pin 4 is used by two doors"),
        ("device = ", "not valid TOML"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (b"#" * 1_000_001, "larger than"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_is_named(load, content, message):
    with pytest.raises(EdgefaceError, match=re.escape(message)):
        load(content)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Config().recognition.changed(false_accept_rate=0.9),
        lambda: DoorConfig(unlock_s=3600),
        lambda: DoorConfig(liveness="no"),
        lambda: Config(device="a/#"),
    ],
)
def test_limits_hold_in_python_too(make):
    with pytest.raises(EdgefaceError):
        make()


def test_the_doors_zone_is_the_sites(load):
    assert load("[door]\ntimezone = 'Europe/Oslo'").timezone == "Europe/Oslo"


def test_each_station_has_its_own_name_camera_and_door(load):
    config = load("device = 'front'\n[door]\n[stations.yard.camera]\nsource = 'rtsp://yard'")
    stations = [(s.device, s.camera.source, bool(s.door)) for s in config.each_station()]
    assert stations == [("front", None, True), ("yard", "rtsp://yard", False)]
    assert len(config.with_overrides(source="clip.mp4").each_station()) == 1


def test_every_example_in_the_docs_loads(load):
    pages = [*Path("docs").glob("*.md"), Path("README.md")]
    examples = [
        code for page in pages for code in re.findall("```toml\n(.*?)```", page.read_text(), re.S)
    ]
    assert len(examples) > 3
    for example in [*examples, Path("systemd/config.toml").read_text()]:
        load(example)
