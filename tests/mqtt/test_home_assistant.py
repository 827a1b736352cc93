import json

import pytest

from edgeface.access.policy import Mode
from edgeface.config import DoorConfig
from edgeface.demo.scene import photo_path
from tools.harness.stage import EMPTY, FIVE, TEN, portrait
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
    eventually(lambda: len(watcher.on("config")) > before and len(watcher.on("presence")) > 1)


def test_nothing_retained_looks_like_an_arrival(home, members, broker, subscribe):
    watcher, running = home
    running.stage.show(portrait(FIVE))
    seen = eventually(lambda: watcher.payloads(members["Five"].id))
    assert seen == [running.await_event("identified").time.encode()]
    eventually(lambda: watcher.payloads("presence")[-1] == b"ON")
    assert watcher.records("last_person")[-1] == {"name": "Five"}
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


def test_a_stranger_ends_the_last_person_and_a_restart_is_told_who_it_is(home):
    watcher, running = home
    running.stage.show(portrait(FIVE))
    eventually(lambda: watcher.records("last_person"))
    watcher.messages.clear()
    watcher.publish("homeassistant/status", b"online")
    eventually(lambda: len(watcher.records("last_person")) > 1)  # Once more, after it subscribed.
    assert {record["name"] for record in watcher.records("last_person")} == {"Five"}
    running.stage.show(portrait(TEN))
    eventually(lambda: watcher.records("last_person")[-1] == {"name": None})


@pytest.mark.parametrize("stays", [True, False])
def test_a_snapshot_names_its_visit_and_comes_before_its_event(
    config, broker, subscribe, start_daemon, stays
):
    watcher = subscribe(broker)
    running = start_daemon(config.changed(mqtt=broker.settings(snapshots=True)))
    eventually(lambda: watcher.on("status"))
    running.stage.show(*[portrait(TEN)] * 5, *[] if stays else [EMPTY])
    [event] = eventually(lambda: watcher.records("event", "unknown"))
    sent = [m for m, _ in watcher.messages if m.topic.endswith(("snapshot", "visit", "event"))]
    picture, label, _ = sent[:3]
    assert picture.payload.startswith(b"\xff\xd8") and not picture.retain
    assert picture.properties.UserProperty == [("visit", event["visit"])]
    assert json.loads(label.payload) == {"visit": event["visit"]}


def test_a_doors_lock_and_mode_and_the_count_of_people_present_follow_it(
    config, admin, broker, subscribe, start_daemon
):
    def shows(**states):
        return all(watcher.payloads(f"state/{k}")[-1:] == [v.encode()] for k, v in states.items())

    watcher, person = subscribe(broker), admin.people.add("A")
    running = start_daemon(
        config.changed(mqtt=broker.settings(), door=DoorConfig(counts_as="entrance"))
    )
    eventually(lambda: shows(lock="LOCKED", mode="normal", present="0"))
    assert "present" in components(watcher)
    admin.doors.set_mode(Mode.RELEASE, None)
    running.daemon.outputs.emit("checked_in", person=person.id)
    eventually(lambda: shows(lock="UNLOCKED", mode="release", present="1"))
