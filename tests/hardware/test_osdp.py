"""The real daemon in both roles, against libosdp's other role over a pseudo-terminal."""

from contextlib import ExitStack, closing

import osdp
import pytest

from edgeface import EdgefaceError
from edgeface.config import DoorConfig
from edgeface.config.door import OsdpConfig, OsdpPanelConfig
from edgeface.hardware import osdp_line, osdp_reader
from tests.support.commands import run
from tools.harness.osdp_peers import KEY, Cable, card_read, start_panel, start_reader
from tools.harness.stage import FIVE, head_turn
from tools.harness.waiting import eventually


@pytest.fixture
def cable(tmp_path, monkeypatch):
    monkeypatch.setattr(osdp_line, "PATIENCE_S", 0.5)
    with closing(Cable(tmp_path)) as made:
        yield made


@pytest.fixture
def peer(cable):
    with ExitStack() as peers:

        def start(role, *arguments):
            started = role(cable, *arguments)
            peers.callback(lambda: started.thread and started.stop())
            return started

        yield start


def faults(running):
    return running.daemon.main.faults.active


def present(reader, running, *events):
    """Again and again, as a person would while the line comes up."""
    count, tries = len(running.of("granted", "denied")), iter(range(10**6))

    def verdict():
        if next(tries) % 50 == 0:
            for event in events:
                reader.submit_event(event)
        return running.of("granted", "denied")[count:]

    return eventually(verdict, 60)[0]


def test_a_readers_card_and_keys_open_the_door_and_its_light_answers(
    config, app, cable, peer, start_daemon
):
    app.add("A", cards=["1234"], number="5", pin="2580")
    reader = peer(start_reader)
    door = DoorConfig(osdp_reader=OsdpConfig(cable.port, cable.key_file))
    running = start_daemon(config.changed(door=door))
    eventually(reader.is_sc_active)
    assert present(reader, running, card_read(1234)).reason == "card"
    assert reader.get_command(30).temporary.on_color == osdp.LEDColor.Green
    reader.submit_event(osdp.events.KeyPress(data=b"5\r2580\r"))
    eventually(lambda: "number_and_pin" in [event.reason for event in running.of("granted")])


def test_a_reader_without_the_key_opens_nothing_until_it_is_paired(
    config, app, cable, peer, start_daemon, tmp_path
):
    app.add("A", cards=["1234"])
    (tmp_path / "default.toml").write_text(
        f'device = "porch"\n[door.osdp_reader]\nport = "{cable.port}"\nkey_file = "{cable.key_file}"'
    )
    config = config.changed(door=DoorConfig(osdp_reader=OsdpConfig(cable.port, cable.key_file)))
    reader, running = peer(start_reader, None, True), start_daemon(config)
    eventually(lambda: "no secure channel" in faults(running).get("reader", ""))
    reader.submit_event(card_read(1234))
    assert "Stop it first" in run("door pair-reader", status=1).err
    running.stop()
    assert not running.of("granted", "denied") and reader.get_command(0) is None

    run("door pair-reader")
    assert reader.get_command(30) == osdp.commands.Keyset(data=KEY)
    assert present(reader, start_daemon(config), card_read(1234)).type == "granted"


def test_a_reader_that_was_away_is_taken_back_at_once(
    config, app, cable, peer, start_daemon, monkeypatch
):
    monkeypatch.setattr(osdp_reader, "RETRY_S", 2.0)
    app.add("A", cards=["1234"])
    door = DoorConfig(osdp_reader=OsdpConfig(cable.port, cable.key_file))
    reader, running = peer(start_reader), start_daemon(config.changed(door=door))
    eventually(reader.is_sc_active)
    reader.stop()
    cable.close()
    eventually(lambda: "cannot be used" in faults(running).get("reader", ""))
    cable.plug_in()
    assert present(peer(start_reader), running, card_read(1234)).type == "granted"
    assert "reader" not in faults(running)


def test_a_face_sends_the_members_card_to_the_panel_and_grants_nothing(
    sface, config, app, members, cable, peer, start_daemon, monkeypatch
):
    monkeypatch.setattr("edgeface.hardware.osdp_panel.DELIVERY_S", 30)
    app.update("Five", cards=["99999999999", "1191993"])
    line = OsdpPanelConfig(cable.port, cable.key_file)
    running = start_daemon(config.changed(door=DoorConfig(osdp_panel=line, liveness=False)))
    eventually(lambda: "no secure channel" in faults(running).get("door", ""))
    panel = peer(start_panel)
    eventually(lambda: "door" not in faults(running))
    running.stage.show(head_turn(FIVE)[0])
    assert panel.get_event(0, 60) == card_read(1191993)
    assert running.await_event("card_sent").name == "Five" and not running.of("granted")


def test_a_card_that_the_panel_does_not_fetch_is_never_sent_late(
    config, app, cable, peer, start_daemon
):
    def verdict(card):
        count = len(running.of("card_sent", "denied"))
        running.daemon.main.door.present_card(card)
        return eventually(lambda: running.of("card_sent", "denied")[count:])[0].reason

    for card in ("7", "8", str(2**24)):
        app.add(card, cards=[card])
    line = OsdpPanelConfig(cable.port, cable.key_file)
    running = start_daemon(config.changed(door=DoorConfig(osdp_panel=line)))
    panel = peer(start_panel)
    eventually(lambda: panel.is_sc_active(0) and running.daemon.main.equipment.panel.is_secure)
    assert verdict(str(2**24)) == "no_panel_card"
    with panel.lock:  # It stops polling.
        eventually(lambda: not running.daemon.main.equipment.panel._line._port.in_waiting)
        assert verdict("7") == "panel_fault"
    eventually(lambda: verdict("8") == "card")
    assert panel.get_event(0, 30) == card_read(8)


@pytest.mark.parametrize(
    ("key", "message"), [("secret", "32 hexadecimal"), (bytes(range(0x30, 0x40)).hex(), "default")]
)
def test_a_weak_key_is_refused(config, cable, start_daemon, key, message):
    cable.key_file.write_text(key)
    door = DoorConfig(osdp_panel=OsdpPanelConfig(cable.port, cable.key_file))
    with pytest.raises(EdgefaceError, match=message):
        start_daemon(config.changed(door=door))
