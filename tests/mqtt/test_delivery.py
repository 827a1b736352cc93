import json
import random
import re
import signal
import subprocess
import sys
import time
from datetime import datetime
from pathlib import Path

import jsonschema
import msgspec
import pytest

from edgeface import Config, Event
from edgeface.config import MqttConfig
from edgeface.doctor.checks import Doctor
from edgeface.events import json_schema, new_event
from edgeface.mqtt import link, outbox, topics
from edgeface.mqtt.connection import Connection
from edgeface.mqtt.topics import Topics
from edgeface.store.history import EventFilter, History
from tests.support.scale import scaled
from tools.harness.broker import OPEN_ACL, PASSWORD, Cable
from tools.harness.stage import EMPTY, FIVE, portrait
from tools.harness.waiting import eventually, free_port

DOCS = Path("docs/mqtt.md").read_text()


def example(language):
    return re.search(f"```{language}\n(.*?)```", DOCS, re.S)[1]


def test_a_subscriber_hears_one_verdict_over_tls_with_the_documented_acl(
    config, members, start_broker, subscribe, start_daemon, caplog
):
    broker = start_broker(acl=example("text").replace("user porch", "user door"))
    watcher = subscribe(broker)
    running = start_daemon(config.changed(mqtt=broker.settings()))
    for picture, awaited in ((portrait(FIVE), "identified"), (EMPTY, "left")):
        running.stage.show(picture)
        running.await_event(awaited)
    running.stop()
    heard = watcher.settle().on("porch/event")
    assert [message.payload for message in heard] == [event.to_json() for event in running.events]
    assert [event.type for event in running.events] == ["identified", "left"]
    for message in heard:
        assert (message.qos, message.retain) == (1, False)
        assert 0 < message.properties.MessageExpiryInterval <= 5
        jsonschema.validate(json.loads(message.payload), json_schema())
    assert watcher.payloads("porch/status") == [b"online", b"offline"]
    assert "denied" not in caplog.text


def test_the_published_schema_is_current():
    assert json.loads(Path("docs/event.schema.json").read_text()) == json_schema()


def test_the_documented_subscriber_hears_the_demo(broker, edgeface, subscribe):
    script = example("python").replace("1883", str(broker.port))
    with subprocess.Popen(
        [sys.executable, "-uc", script], stdout=subprocess.PIPE, text=True
    ) as reader:
        try:
            assert reader.stdout.readline() == "Listening\n"
            edgeface("demo", "--mqtt", broker.url)
            assert reader.stdout.readline() == "Member 5 is at demo\n"
        finally:
            reader.kill()


@pytest.mark.parametrize(
    ("age_s", "expiry_s"), [(0.01, 4), (3.9, 1), (4.1, None), (float("inf"), None)]
)
def test_expiry_is_the_time_that_remains(age_s, expiry_s):
    message = Topics(Config(device="d")).event_message(new_event("d", "granted"), age_s)
    assert (message.topic, message.expiry_s) == (
        f"edgeface/d/{'event' if expiry_s else 'backlog'}",
        expiry_s,
    )


def test_an_event_in_flight_on_a_stalled_link_arrives_as_backlog(
    config, broker, subscribe, start_daemon
):
    watcher, cable = subscribe(broker), Cable(broker.port)
    running = start_daemon(config.changed(mqtt=MqttConfig(url=cable.url)))
    eventually(lambda: watcher.on("status"))
    cable.is_stalled = True
    running.daemon.outputs.emit("granted")
    running.await_event("fault")
    cable.is_stalled = False
    [late] = eventually(lambda: watcher.records("backlog", "granted"))
    assert msgspec.convert(late, Event) == running.events[0]
    assert not watcher.settle().records("event", "granted")
    running.stop()
    cable.close()


def test_a_returning_subscriber_is_not_handed_an_old_event(
    config, broker, subscribe, start_daemon, monkeypatch
):
    monkeypatch.setattr(topics, "FRESH_S", 2)
    subscribe(broker, session="lock").close()
    watcher = subscribe(broker)
    start_daemon(config.changed(mqtt=broker.settings())).daemon.outputs.emit("granted")
    eventually(lambda: watcher.records("event", "granted"))
    time.sleep(2.5)
    returned = subscribe(broker, session="lock").settle()
    assert returned.on("status") and not returned.on("event")


def test_with_no_broker_recognition_goes_on_and_the_next_run_delivers(
    config, members, broker, subscribe, start_daemon
):
    alone = start_daemon(config.changed(mqtt=MqttConfig(url=f"mqtt://127.0.0.1:{free_port()}")))
    alone.stage.show(portrait(FIVE))
    alone.await_event("identified")
    alone.stop()
    watcher = subscribe(broker)
    start_daemon(config.changed(mqtt=broker.settings())).stop()
    assert watcher.settle().payloads("backlog") == [event.to_json() for event in alone.events]
    assert not watcher.on("event")


def test_a_full_outbox_drops_the_oldest_and_says_so(
    config, broker, subscribe, start_daemon, monkeypatch
):
    monkeypatch.setattr(outbox, "MOST_WAITING", 1200)
    watcher, cable = subscribe(broker), Cable(broker.port)
    cable.cut()
    running = start_daemon(config.changed(mqtt=MqttConfig(url=cable.url, home_assistant=False)))
    running.await_event("fault")
    for _ in range(1500):
        running.daemon.outputs.emit("test")
    cable.is_cut = False
    eventually(
        lambda: watcher.records("event", "recovered") + watcher.records("backlog", "recovered")
    )
    running.stop()
    heard = watcher.records("backlog") + watcher.records("event")
    gaps = [record["count"] for record in heard if record["type"] == "gap"]
    assert gaps and len(heard) + sum(gaps) == len(running.events)
    cable.close()


@pytest.mark.parametrize("trouble", ["password", "certificate", "acl"])
def test_trouble_shows_in_the_log_and_in_doctor(
    config, start_broker, subscribe, start_daemon, caplog, tmp_path, trouble
):
    broker = start_broker(
        acl="user door\ntopic write edgeface/+/status" if trouble == "acl" else OPEN_ACL
    )
    (tmp_path / "wrong").write_text(PASSWORD + "!")
    spoilt = {"password": {"password_file": tmp_path / "wrong"}, "certificate": {"ca_file": None}}
    config = config.changed(mqtt=broker.settings(**spoilt.get(trouble, {})))
    watcher, running = subscribe(broker), start_daemon(config)
    running.daemon.outputs.emit("test")
    assert running.await_event("fault").reason == "broker"
    message = {"password": "refused", "certificate": "bad certificate", "acl": "denied publishing"}[
        trouble
    ]
    assert message in caplog.text and PASSWORD not in caplog.text
    finding = next(found for found in Doctor(config).findings() if found.check == "broker")
    assert finding.status == "failed" and message in finding.detail
    if trouble == "acl":
        eventually(lambda: watcher.payloads("porch/status") == [b"online", b"offline"])


def test_credentials_can_come_from_the_environment(
    config, start_broker, subscribe, start_daemon, monkeypatch
):
    broker = start_broker(acl=OPEN_ACL)
    monkeypatch.setenv("EDGEFACE_MQTT_USERNAME", "door")
    monkeypatch.setenv("EDGEFACE_MQTT_PASSWORD", PASSWORD)
    watcher = subscribe(broker)
    start_daemon(config.changed(mqtt=broker.settings(username=None, password_file=None)))
    assert eventually(lambda: watcher.payloads("porch/status")) == [b"online"]


def test_a_crash_of_the_network_thread_is_a_fault_and_is_mended(
    config, broker, subscribe, start_daemon, monkeypatch
):
    watcher, running = subscribe(broker), start_daemon(config.changed(mqtt=broker.settings()))
    eventually(lambda: watcher.on("status"))
    with monkeypatch.context() as broken:
        broken.setattr(Connection, "_on_publish", lambda *_: 1 / 0)
        broken.setattr(link.Link, "_answered", lambda *_: 1 / 0)
        running.daemon.outputs.emit("test")
        running.await_event("fault")
    running.await_event("recovered")
    assert b"offline" in watcher.settle().payloads("porch/status")


def test_nothing_is_lost_through_kills_and_broker_restarts(
    database, start_broker, subscribe, tmp_path
):
    broker, rng = start_broker(acl=OPEN_ACL, persistent=True), random.Random(0)
    watcher = subscribe(broker, session="watcher")
    settings = {
        key: str(value)
        for key, value in msgspec.structs.asdict(broker.settings()).items()
        if isinstance(value, str | Path)
    }
    lines = [f"{key} = {json.dumps(value)}" for key, value in settings.items()]
    (tmp_path / "c.toml").write_text("device = 'porch'\n[mqtt]\n" + "\n".join(lines))

    def emitter(count):
        command = [
            sys.executable,
            "-m",
            "tests.support.emitter",
            tmp_path / "c.toml",
            str(count),
            "0.002",
        ]
        return subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        )

    announced, history = [], History(database)
    for _ in range(scaled(20)):
        with emitter(10_000) as daemon:
            outage = sorted(rng.sample(range(500), 2))
            for number in range(500):
                announced.append(daemon.stdout.readline().strip())
                if number in outage:
                    broker.stop() if number == outage[0] else broker.start()
            daemon.send_signal(signal.SIGKILL)
    with emitter(0) as daemon:
        eventually(lambda: not history.unsent("porch"), 120)
        daemon.kill()
    kept = {event.id: event for _, event in history.oldest_first(EventFilter())}
    eventually(lambda: watcher.payloads("porch/status")[-1] == b"offline")
    heard = {}
    for message, at_s in watcher.settle().messages:
        if message.topic.endswith(("/event", "/backlog")):
            event = msgspec.json.decode(message.payload, type=Event)
            assert heard.setdefault(event.id, event) == event
            assert (
                message.topic.endswith("backlog")
                or at_s - datetime.fromisoformat(event.time).timestamp() < 5
            )
    assert set(announced) <= heard.keys()
    assert [id for id in heard if id in kept] == list(kept)
