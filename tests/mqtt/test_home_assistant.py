import json

import pytest

from edgeface.demo.scene import photo_path
from tools.harness.stage import FIVE, TEN, portrait
from tools.harness.waiting import eventually


@pytest.fixture
def home(config, members, broker, subscribe, start_daemon):
    watcher = subscribe(broker)
    running = start_daemon(config.changed(mqtt=broker.settings()))
    eventually(lambda: watcher.on("presence"))
    return watcher, running


def components(watcher):
    return watcher.records("homeassistant/device/edgeface-porch/config")[-1]["components"]


def test_a_person_has_a_sensor_from_enrolment_and_birth_repeats_it(home, app):
    watcher, _ = home
    person = app.enroll("Zoë A. #1", photo_path(TEN, 1)).person
    assert eventually(lambda: components(watcher).get(person.id))["name"] == "Zoë A. #1 last seen"
    before = len(watcher.on("config"))
    watcher.publish("homeassistant/status", b"online")
    eventually(lambda: len(watcher.on("config")) > before and len(watcher.on("presence")) == 2)


def test_nothing_retained_looks_like_an_arrival(home, members, broker, subscribe):
    watcher, running = home
    running.stage.show(portrait(FIVE))
    seen = eventually(lambda: watcher.payloads(members["Five"].id))
    assert seen == [running.await_event("identified").time.encode()]
    eventually(lambda: watcher.payloads("presence")[-1] == b"ON")
    assert watcher.records("last_person") == [{"name": "Five"}]
    retained = {m.topic.split("/")[-1] for m, _ in subscribe(broker).settle().messages if m.retain}
    assert retained == {"status", "config", "health", members["Five"].id}
    assert not watcher.on("snapshot")


def test_erasure_clears_the_broker(home, app, members, broker, subscribe):
    watcher, running = home
    running.stage.show(portrait(FIVE))
    eventually(lambda: watcher.on("last_person"))
    person = app.remove("Five")
    eventually(lambda: person.id not in components(watcher))
    assert watcher.records("config")[-2]["components"][person.id] == {"platform": "sensor"}
    assert watcher.records("last_person")[-1] == {"name": None}
    left = json.dumps(
        [(m.topic, m.payload.decode()) for m, _ in subscribe(broker).settle().messages]
    )
    assert "Five" not in left and person.id not in left


def test_snapshots_are_sent_only_when_asked_for(config, broker, subscribe, start_daemon):
    watcher = subscribe(broker)
    start_daemon(config.changed(mqtt=broker.settings(snapshots=True))).stage.show(portrait(TEN))
    [snapshot] = eventually(lambda: watcher.on("snapshot"))
    assert snapshot.payload.startswith(b"\xff\xd8") and not snapshot.retain
