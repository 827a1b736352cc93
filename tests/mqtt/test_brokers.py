"""Brokers that can do less than Mosquitto does by default."""

import pytest

from edgeface import signed_command
from edgeface.config import DoorConfig, MqttConfig
from edgeface.doctor.checks import Doctor
from edgeface.mqtt import home_assistant, namesakes
from edgeface.store.history import History
from edgeface.store.people import People, Person
from tools.harness.broker import Cable
from tools.harness.waiting import eventually

KEY = "a key of more than sixteen characters"


def doctor(config):
    return next(found for found in Doctor(config).findings() if found.check == "broker")


def assert_delivers(running, watcher, database):
    eventually(lambda: watcher.payloads("porch/status") == [b"online"])
    running.daemon.outputs.emit("test")
    eventually(lambda: watcher.records("porch/event", "test"))
    eventually(lambda: not History(database).unsent("porch"))
    assert "broker" not in running.daemon.main.faults.active


@pytest.mark.parametrize("refusal", [b"\x20\x02\x00\x01", b""], ids=["says so", "hangs up"])
def test_a_broker_of_3_1_1_works_and_keeps_no_event_for_later(
    config, database, broker, subscribe, start_daemon, tmp_path, refusal
):
    subscribe(broker, session="lock").close()
    watcher, cable = subscribe(broker), Cable(broker.port, answer_to_mqtt_5=refusal)
    (tmp_path / "key").write_text(KEY)
    mqtt = MqttConfig(url=cable.url, command_key_file=tmp_path / "key")
    running = start_daemon(config := config.changed(mqtt=mqtt, door=DoorConfig()))
    assert_delivers(running, watcher, database)
    watcher.publish("edgeface/porch/command", signed_command(KEY, "porch", "unlock"))
    eventually(lambda: watcher.records("event", "granted"))
    returned = subscribe(broker, session="lock").settle()
    assert returned.on("status") and not returned.on("event")
    assert "3.1.1" in doctor(config).detail
    running.stop()
    cable.close()


@pytest.mark.parametrize(
    ("limit", "words"), [("retain_available false", "retains nothing"), ("max_qos 0", "QoS 0")]
)
def test_stated_limits_are_kept_to(
    config, database, start_broker, subscribe, start_daemon, limit, words
):
    broker = start_broker(more=limit)
    watcher, config = subscribe(broker), config.changed(mqtt=broker.settings())
    assert_delivers(start_daemon(config), watcher, database)
    finding = doctor(config)
    assert finding.status == "warning" and words in finding.detail


def test_with_nothing_retained_home_assistant_is_told_again_that_it_is_online(
    config, start_broker, subscribe, start_daemon, monkeypatch
):
    monkeypatch.setattr(home_assistant, "REPEATS_S", (0.1,))
    broker = start_broker(more="retain_available false")
    early = subscribe(broker)
    start_daemon(config.changed(mqtt=broker.settings()))
    eventually(lambda: len(early.on("porch/status")) == 2)
    late = subscribe(broker)
    late.publish("homeassistant/status", b"online")
    eventually(lambda: late.on("config") and late.payloads("porch/status") == [b"online"])


@pytest.mark.parametrize("is_stated", [True, False])
def test_discovery_shrinks_to_the_brokers_packets(
    config, database, start_broker, subscribe, start_daemon, is_stated
):
    with database.writing():
        for number in range(700):
            People(database).save(Person.new(f"Member number {number}"))
    broker = start_broker(more="max_packet_size 128000")
    watcher = subscribe(broker)
    cable = Cable(broker.port, answer_to_mqtt_5=None if is_stated else b"\x20\x02\x00\x01")
    running = start_daemon(config := config.changed(mqtt=MqttConfig(url=cable.url)))
    [held, *_] = eventually(lambda: watcher.payloads("config"))
    assert 500 < held.count(b"last seen") < 700
    eventually(lambda: not running.daemon.main.faults.active)
    if is_stated:
        assert not running.of("fault") and "of 700 people" in doctor(config).detail
    running.stop()
    cable.close()


def test_both_prefixes_can_be_set(config, broker, subscribe, start_daemon, tmp_path):
    (tmp_path / "key").write_text(KEY)
    watcher = subscribe(broker)
    prefixes = {"topic_prefix": "gym/doors", "discovery_prefix": "ha"}
    start_daemon(config.changed(mqtt=broker.settings(site_key_file=tmp_path / "key", **prefixes)))
    eventually(lambda: watcher.on("summary"))
    [discovery, *_] = watcher.records("ha/device/edgeface-porch/config")
    assert discovery["availability_topic"] == "gym/doors/porch/status"
    roots = {"/".join(message.topic.split("/")[:2]) for message, _ in watcher.messages}
    assert roots == {"gym/doors", "gym/doors-site", "ha/device"}


def test_two_daemons_under_one_name_both_say_so_until_one_goes(
    config, broker, subscribe, start_daemon, tmp_path, monkeypatch
):
    monkeypatch.setattr(namesakes, "ASK_EVERY_S", 1.5)
    watcher, config = subscribe(broker), config.changed(mqtt=broker.settings())
    one, other = (start_daemon(config.changed(data_dir=tmp_path / name)) for name in "ab")
    for running in (one, other):
        eventually(lambda: "Another daemon" in str(running.daemon.main.faults.active))  # noqa: B023
    other.stop()
    eventually(lambda: not one.daemon.main.faults.active)
    eventually(lambda: watcher.payloads("porch/status")[-2:] == [b"offline", b"online"])
