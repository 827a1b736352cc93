"""`--card present`, at a real terminal, with a pretend USB reader."""

import os
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from edgeface import EdgefaceError, load_config
from edgeface.admin.cards import next_card
from edgeface.system.card_pipe import CardListener
from tests.support.cards import type_on


@pytest.fixture
def present(tmp_path):
    (tmp_path / "default.toml").write_text('device = "porch"\n[door]\nusb_reader = "reader"')
    os.mkfifo(tmp_path / "reader")
    with open(tmp_path / "reader", "r+b", buffering=0) as reader:  # noqa: PTH123
        yield lambda card: type_on(reader, f"{card}\n")


@contextmanager
def enrolling(name):
    keyboard, terminal = os.openpty()
    line = [sys.executable, "-m", "edgeface", "people", "set", name, "--card", "present"]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(line, stdin=terminal, **pipes) as command:
        try:
            assert b"Present the card" in command.stderr.readline()
            yield command, lambda text: os.write(keyboard, text)
        finally:
            command.kill()
            os.close(keyboard)
            os.close(terminal)


def test_a_card_is_enrolled_while_the_daemon_holds_the_reader(app, present, start_daemon):
    app.add("A", cards=["1"])
    running = start_daemon(load_config())
    with enrolling("A") as (command, answer):
        present(4001)
        assert b'Card 4001 was presented. Give it to "A", in place of 1?' in command.stderr.read1()
        answer(b"y\n")
        assert command.wait() == 0
    present(4001)
    assert running.await_event("granted").name == "A" and not running.of("denied")


def test_an_abandoned_enrolment_gives_a_passers_by_card_to_nobody(app, present, start_daemon):
    app.add("A")
    running = start_daemon(load_config())
    with enrolling("A") as (command, answer):
        answer(b"y\n")  # Typed ahead, before walking off.
        present(666)
        assert b"Give it" in command.stderr.read1()
        present(666)
        assert running.await_event("denied").reason == "unknown_card"
    with enrolling("A"):
        pass  # It is killed as it waits.
    present(667)
    assert running.await_event("denied", 2).reason == "unknown_card"
    assert app.person("A").cards == ()


def test_members_get_in_meanwhile_and_a_second_enroller_is_told_to_wait(app, present, start_daemon):
    app.add("A", cards=["1"])
    running = start_daemon(load_config())
    with closing(CardListener(load_config())) as listener:
        with pytest.raises(EdgefaceError, match="Someone else"):
            next_card(load_config())
        present(1)
        assert running.await_event("granted").name == "A" and listener.next_card(30) == "1"
    with pytest.raises(EdgefaceError, match="No card"):
        next_card(load_config(), 0)


def test_with_no_daemon_the_reader_is_opened_for_the_one_card(app, present):
    present("0042")
    assert next_card(load_config()) == "42"


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root can give a folder away.")
def test_under_sudo_the_service_can_still_pass_cards_on(config):
    config.data_dir.mkdir()
    os.chown(config.data_dir, 4321, 4321)
    with closing(CardListener(config)):
        assert [path.stat().st_uid for path in config.data_dir.iterdir()] == [4321]
