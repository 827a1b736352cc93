import base64
import json
from contextlib import ExitStack, closing
from datetime import date
from pathlib import Path

import msgspec
import pytest

from edgeface import Edgeface, EdgefaceError
from edgeface.config import MqttConfig
from edgeface.demo.scene import photo_path
from edgeface.mqtt import old_doors, sync
from edgeface.mqtt.site import FOLDERS, Site, site_secret
from edgeface.store.audit import Audit
from edgeface.store.database import Database
from edgeface.store.edits import edited
from edgeface.store.groups import Groups
from edgeface.sync.records import Record, read_record
from tools.harness.broker import Cable
from tools.harness.stage import FIVE, SIX, TEN, portrait
from tools.harness.waiting import eventually


class Door:
    def __init__(self, config, broker, key_file, start_daemon):
        self.cable = Cable(broker.port)
        mqtt = MqttConfig(url=self.cable.url, site_key_file=key_file, home_assistant=False)
        self.app = Edgeface(config)
        self.running = start_daemon(config.changed(mqtt=mqtt))

    def state(self):
        with closing(Database(self.app.config.data_dir)) as database:
            return msgspec.to_builtins([self.app.people(), Groups(database).all()])

    def names(self):
        return [person.name for person in self.app.people()]

    def close(self):
        self.running.stop()
        self.cable.close()
        self.app.close()


@pytest.fixture
def new_door(config, broker, start_daemon, tmp_path, monkeypatch):
    monkeypatch.setattr(sync, "SUMMARY_EVERY_S", 0.5)
    with ExitStack() as doors:

        def new_door(name, key="the key that this site shares", data=None):
            (tmp_path / f"{name}.key").write_text(key)
            own = config.changed(device=name, data_dir=tmp_path / (data or name))
            return doors.enter_context(
                closing(Door(own, broker, tmp_path / f"{name}.key", start_daemon))
            )

        yield new_door


def agree(*doors):
    return eventually(lambda: all(door.state() == doors[0].state() for door in doors))


def test_three_doors_converge_through_a_partition_and_a_broker_that_forgets(new_door, broker):
    a, b, c = doors = [new_door(name) for name in "abc"]
    a.app.enroll("Five", photo_path(FIVE, 1))
    b.app.enroll("Six", photo_path(SIX, 1))
    eventually(lambda: c.names() == ["Five", "Six"] and agree(*doors))

    c.cable.cut()
    a.app.set_group("Staff", "Mon-Fri")
    a.app.update("Five", groups=["Staff"])
    a.app.remove("Six")
    sam = a.app.enroll("Sam", photo_path(TEN, 1)).person
    c.app.update("Five", name="Five B", suspended=True)
    c.app.enroll("Six", photo_path(SIX, 2))
    c.app.enroll("Sam", photo_path(11, 1))
    c.running.stage.show(portrait(FIVE))
    assert c.running.await_event("identified").name == "Five B"
    broker.stop()
    broker.start()
    c.cable.is_cut = False

    eventually(lambda: len(b.names()) == 3 and agree(*doors))
    five = b.app.person("Five B")
    assert (five.groups, five.suspended) == (("Staff",), True)
    assert b.names() == ["Five B", "Sam", "Sam"]
    b.running.stage.show(portrait(TEN))
    assert b.running.await_event("identified").person == sam.id


def test_the_broker_learns_nothing_and_a_replay_restores_nobody(new_door, broker, subscribe):
    watcher, a = subscribe(broker), new_door("a")
    person = a.app.enroll("Five", photo_path(FIVE, 1)).person

    def records(subscriber):
        return [
            m
            for m, _ in subscriber.messages
            if m.retain and m.topic.startswith("edgeface-site") and m.payload
        ]

    old = eventually(
        lambda: len(records(watcher)) == 4 and records(watcher)
    )  # With its door and group.
    for secret in (b"Five", b"JFIF", person.id.encode()):
        assert all(secret not in message.topic.encode() + message.payload for message in old)
    a.app.remove("Five")
    eventually(lambda: len(records(watcher)) == 5)
    for message in old:
        watcher.publish(message.topic, message.payload, retain=True)
        watcher.publish(message.topic, message.payload[:-1] + b"?")

    def is_repaired():
        held = records(subscribe(broker).settle())
        site = Site(site_secret("the key that this site shares"))
        kinds = sorted(read_record(site.unseal(m)).kind for m in held if site.unseal(m))
        return len(held) == 3 and kinds == ["door", "erased", "group"]

    eventually(is_repaired)
    late, outsider = new_door("late"), new_door("outsider", key="the key of another site")
    a.app.enroll("Six", photo_path(SIX, 1))
    eventually(lambda: late.names() == ["Six"])
    assert (a.names(), outsider.names()) == (["Six"], [])


def test_a_malformed_record_is_a_fault_until_it_is_cleared(new_door, broker, subscribe):
    site, watcher = Site(site_secret("the key that this site shares")), subscribe(broker)
    content = msgspec.msgpack.encode(
        Record("person/p1", edited({}, {"name": "A", "suspended": "maybe"}))
    )
    bad = site.seal(site.topic("person/p1"), content, retain=True)
    watcher.publish(bad.topic, bad.payload, retain=True)
    a, b = new_door("a"), new_door("b")
    a.app.enroll("Five", photo_path(FIVE, 1))
    eventually(lambda: b.names() == ["Five"])
    assert "passed over" in eventually(lambda: b.running.daemon.main.faults.active)["sync"]
    watcher.publish(bad.topic, b"", retain=True)
    eventually(lambda: not b.running.daemon.main.faults.active)


def test_one_person_enrolled_at_two_doors_becomes_one_with_both(new_door):
    a, b = doors = new_door("a"), new_door("b")
    b.cable.cut()
    for number, door in enumerate(doors, 1):
        door.app.enroll("Five", photo_path(FIVE, number))
        door.app.enroll("Sam", photo_path((SIX, TEN)[number - 1], 1))
    b.cable.is_cut = False
    eventually(lambda: [p.samples for p in b.app.people()] == [2, 1, 1] and agree(*doors))
    five = a.app.person("Five")
    assert (five.samples, five.groups) == (2, ("All hours at a", "All hours at b"))
    assert b.app.identify(photo_path(FIVE, 1))[0].person == five.id
    with pytest.raises(EdgefaceError, match="Use an id"):
        a.app.remove("Sam")
    a.app.remove("Five")
    eventually(lambda: b.names() == ["Sam", "Sam"])


@pytest.fixture
def old_site(broker, subscribe):
    """What release 0.2.0 left at a broker. Calling it sends a summary, as its doors do."""
    held = json.loads((Path(__file__).parents[1] / "store/released/1-site.json").read_text())
    watcher, (summary, _) = subscribe(broker), [*held.items()][-1]
    for topic in held.keys() - {summary}:
        watcher.publish(topic, base64.b64decode(held[topic]), retain=True)
    return lambda: watcher.publish(summary, base64.b64decode(held[summary]))


def old_records(broker, subscribe):
    """As a door of 0.2.0 would find them."""
    site = Site(site_secret("the key that this site shares"), 1)
    folders = tuple(map(site.folder, range(FOLDERS)))
    held = [m for m, _ in subscribe(broker).settle().messages if m.topic.startswith(folders)]
    return [msgspec.msgpack.decode(site.unseal(message)) for message in held if message.payload]


def test_the_records_of_version_1_open_whole_and_are_then_cleared_away(
    old_site, new_door, broker, subscribe, monkeypatch
):
    monkeypatch.setattr(old_doors, "GONE_AFTER_S", 0.5)
    first = new_door("a")
    eventually(lambda: not old_records(broker, subscribe))
    late = new_door("late")
    eventually(lambda: agree(first, late))
    assert [(p.name, p.groups, p.suspended) for p in late.app.people() if p.samples] == [
        ("Five", ("Staff",), False),
        ("Six", ("All hours at every door",), False),
        ("Ten", ("All hours at every door",), True),
    ]
    assert [(g["schedule"], g["doors"]) for g in late.state()[1]] == [
        ("always", ("*",)),
        ("Mon-Fri 08:00-18:00", ("*",)),
    ]


def test_a_door_of_version_1_is_a_fault_and_learns_of_losses_but_of_no_right(
    old_site, new_door, broker, subscribe, monkeypatch
):
    def admitted():
        people = [r["fields"] for r in old_records(broker, subscribe) if "fields" in r]
        return sorted(p["name"][1] for p in people if not p.get("suspended", [0, True])[1])

    door = new_door("a")
    faults = door.running.daemon.main.faults
    eventually(lambda: old_site() or "0.2.0" in faults.active.get("sync", ""))
    assert admitted() == ["Five", "Six"]
    door.app.add("Newcomer")
    door.app.update("Ten", suspended=False)
    door.app.update("Five", valid_until=date(2031, 1, 1))
    door.app.remove("Six")
    eventually(lambda: old_site() or admitted() == [])
    late = new_door("late")
    eventually(lambda: len(late.names()) == 3 and agree(door, late))
    assert not any(person.suspended for person in late.app.people())
    monkeypatch.setattr(old_doors, "GONE_AFTER_S", 0.5)
    eventually(lambda: not faults.active)


def test_every_door_has_the_sites_log_and_audit_and_a_new_card_gets_them_back(new_door):
    def known(door):
        audit = Audit(door.app.admin.database).oldest_first()
        added = [(e.device, e.name) for e in audit if e.action == "person.add"]
        return [(e.device, e.name) for e in door.app.events() if e.type == "left"], added

    a, b, c = (new_door(name) for name in "abc")
    c.cable.cut()
    person = a.app.add("Quillfeather")
    for _ in range(700):  # More than one batch holds.
        a.running.daemon.outputs.emit("left", person=person.id)
    expected = [("a", "Quillfeather")] * 700, [("a", "Quillfeather")]
    eventually(lambda: known(b) == expected)
    a.running.stop()
    new_card = new_door("a", data="new card")
    c.cable.is_cut = False
    eventually(lambda: known(new_card) == known(c) == expected)
    eventually(c.names)
    c.app.remove("Quillfeather")
    forgotten = [("a", None)] * 700, [("a", None)]
    eventually(lambda: known(b) == known(c) == known(new_card) == forgotten)


def test_doors_agree_through_a_broker_that_retains_nothing(new_door, broker):
    broker.stop()
    with (broker.folder / "mosquitto.conf").open("a") as settings:
        settings.write("retain_available false\n")
    broker.start()
    a, b = new_door("a"), new_door("b")
    a.app.add("A")
    eventually(lambda: b.names() == ["A"])
    b.cable.cut()
    a.app.update("A", suspended=True)
    eventually(lambda: b.running.daemon.main.faults.active)
    b.cable.is_cut = False
    eventually(lambda: b.app.person("A").suspended)
