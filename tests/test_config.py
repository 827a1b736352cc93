import re
from pathlib import Path

import pytest

from edgeface import EdgefaceError, load_config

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
        ("device = ", "not valid TOML"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (b"#" * 1_000_001, "larger than"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_is_named(load, content, message):
    with pytest.raises(EdgefaceError, match=re.escape(message)):
        load(content)


def test_every_example_in_the_docs_loads(load):
    pages = [*Path("docs").glob("*.md"), Path("README.md")]
    examples = [
        code for page in pages for code in re.findall("```toml\n(.*?)```", page.read_text(), re.S)
    ]
    assert len(examples) > 3
    for example in [*examples, Path("systemd/config.toml").read_text()]:
        load(example)
