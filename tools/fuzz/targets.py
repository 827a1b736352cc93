"""Each target sets up in a folder and yields a function that tries one input.

An input is either refused with an EdgefaceError, or leaves everything in working order.
"""

import contextlib
import hashlib
import json
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from random import Random
from types import SimpleNamespace

import msgspec

from edgeface import Config, EdgefaceError, load_config
from edgeface.admin.roster import import_roster
from edgeface.bundle import CALIBRATION_FILE, MANIFEST_FILE, MODEL_FILE, SHIPPED, write_model
from edgeface.capture.photo import read_photo
from edgeface.config import decode_text
from edgeface.demo.scene import photo_path
from edgeface.faults import Faults
from edgeface.identity.recogniser import Models
from edgeface.matchers import registry
from edgeface.matchers.install import install_bundle
from edgeface.mqtt.commands import Command, Commands
from edgeface.mqtt.topics import Message, Topics
from edgeface.store import backup
from edgeface.store.database import Database
from edgeface.store.integrity import damage_in
from edgeface.store.people import People, Person
from edgeface.sync.format_1 import OldRecord, read_old_record
from edgeface.sync.logs import Batch, Logs, Request
from edgeface.sync.records import Record, read_record
from edgeface.sync.replica import Replica
from tools.fuzz import api, cameras, typed
from tools.fuzz.mutations import ODD_SCALARS, ODD_TEXTS, altered, damaged, flipped
from tools.fuzz.site import Attempt, admin_of, assert_works, config_of, copy_of, small_site

_CONFIG = b"""device = "porch"
data_dir = "data"
[camera]
source = "picamera"
fps = 30
rotate = 90
region = [0.1, 0, 0.9, 1]
[recognition]
false_accept_rate = 0.001
[mqtt]
url = "mqtts://broker.invalid:8883"
ca_file = "ca.pem"
[journal]
keep_days = 90
[door]
relay_pin = 17
relay_active = "low"
timezone = "Europe/Oslo"
wiegand_pins = [5, 6]
osdp_reader = { port = "/dev/ttyUSB0", key_file = "key", baud = 9600 }
[stations.hall.camera]
source = "rtsp://camera.invalid/hall"
[stations.hall.checkin]
counts_as = "entrance"
[timesheets]
longest_shift_h = 12
[web]
listen = ["127.0.0.1:8080", "[::1]:8443"]
"""
_ROSTER = b"""Staff list;;;;
Name;Groups;Schedule;Valid until;Suspended;Member ID;Card;Number;Doors
"Five";Staff;"Mon-Fri 08:00-18:00; Sat 22:00-02:00";2031-01-31 17:00;no;05;11|12;5;all
Six;none;;31 Jan 2031;yes;06;13.0;none;
"""


@contextmanager
def config(folder):
    def attempt(rng):
        (folder / "config.toml").write_bytes(damaged(rng, _CONFIG))
        loaded = load_config(folder / "config.toml")
        assert 0 < loaded.recognition.false_accept_rate <= 0.01
        assert not (loaded.door and loaded.door.relay_pin) or loaded.door.relay_active

    yield attempt


@contextmanager
def commands(folder):
    key, topic, unlocks, replies = "a key for commands", Topics(config_of(folder)).command, [], []

    def attempt(rng):
        receiver = Commands(
            config_of(folder), key, database, replies.append, unlocks.append, Faults(None)
        )
        receiver._worker = SimpleNamespace(put=lambda job: receiver._obey_all([job]))
        unlocks.clear()
        replies.clear()
        verb = rng.choice(("list", "suspend", "resume", "remove", "unlock", "lockdown", "lock"))
        plain = Command(f"{rng.getrandbits(64):x}", int(time.time()), verb, rng.choice(ODD_TEXTS))
        fields = msgspec.to_builtins(plain) | {"signature": plain.sign(key, "porch")}
        sound = json.dumps(fields).encode()
        payload = rng.choice(
            (sound, damaged(rng, sound), msgspec.json.encode(altered(rng, fields)))
        )
        receiver.received(Message(topic, payload))
        if unlocks or replies:
            assert {"person": ""} | json.loads(payload) == fields, "an altered command was obeyed"
        elif not replies:
            raise EdgefaceError("ignored")

    with closing(small_site(folder)) as database:
        yield attempt


@contextmanager
def records(folder):
    def attempt(rng):
        sound, is_old = rng.choice([*((r, False) for r in every), *((r, True) for r in old)])
        content = rng.choice((msgspec.msgpack.encode(altered(rng, sound)),) * 3 + (None,))
        content = content or damaged(rng, msgspec.msgpack.encode(sound))
        taken = read_old_record(content)[1] if is_old else [read_record(content)]
        with copy_of(rng.choice((database, other))) as copy:
            doomed = People(copy).save(Person.new("Doomed"))
            others = [read_record(msgspec.msgpack.encode(r)) for r in every if r is not sound]
            Replica(copy).merge([*taken, *others, Record(f"erased/{doomed.id}")])
            assert not People(copy).named("Doomed"), "a bad record held up an erasure"
            assert_works(copy, matcher)

    with (
        closing(small_site(folder / "one")) as database,
        closing(Database(folder / "other")) as other,
    ):
        matcher = registry.load_matcher(folder, "mlpg")
        every = msgspec.msgpack.decode(msgspec.msgpack.encode(list(Replica(database).records())))
        for edit in (e for r in every for edits, _ in r.get("fields", {}).values() for e in edits):
            edit[0] += 1  # Not what is stored, so that it is news.
        values = {"name": "Old", "created": "", "suspended": False, "groups": ["Staff"]}
        values |= {"valid_from": None, "valid_until": "2031-01-31", "pin_hash": None}
        old = [
            msgspec.structs.asdict(OldRecord(key, {name: (9, v) for name, v in fields.items()}))
            for key, fields in (
                (f"person/{People(database).get('Six').id}", values),
                ("group/staff", {"name": "Staff", "schedule": "Mon"}),
            )
        ]
        yield attempt


def _with_an_odd_cell(rng, path):
    with closing(sqlite3.connect(path, isolation_level=None)) as link:
        table = rng.choice(("people", "samples", "templates", "groups", "events", "doors", "audit"))
        column = rng.choice(link.execute(f"PRAGMA table_info({table})").fetchall())[1]
        sql = f"UPDATE {table} SET {column} = ? WHERE rowid = (SELECT min(rowid) FROM {table})"
        with contextlib.suppress(sqlite3.Error):
            if rng.random() < 0.05:
                link.execute(f"ALTER TABLE {table} DROP COLUMN {column}")
            else:
                link.execute(sql, [rng.choice(ODD_SCALARS)])
    return path.read_bytes()


@contextmanager
def backups(folder):
    file, inner = folder / "backup", folder / "inner.db"

    def attempt(rng):
        if (way := rng.randrange(3)) == 0:
            file.write_bytes(damaged(rng, sound[:60]) + sound[60:])
        else:  # With a true checksum, as when the database was damaged before it was saved.
            inner.write_bytes(body)
            content = header + (flipped(rng, body) if way == 1 else _with_an_odd_cell(rng, inner))
            file.write_bytes(content + hashlib.sha256(content).digest())
        with copy_of(database) as copy:
            try:
                with admin_of(copy).restoring(file) as found:
                    found.plan()
                    found.apply()
            except EdgefaceError:
                assert People(copy).all() == People(database).all(), "refused, but changed"
                raise
            assert_works(copy, matcher)

    with closing(small_site(folder / "site")) as database:
        matcher = registry.load_matcher(folder, "mlpg")
        backup.save_backup(database, file)
        sound = file.read_bytes()
        header, body = sound[: (start := sound.index(b"SQLite format"))], sound[start:-32]
        yield attempt


@contextmanager
def bundles(folder):
    name, bundle = "mlpg-classic", folder / "bundle"
    [probe] = Models(Config(data_dir=folder)).faces_in_photo(read_photo(photo_path(5, 1)).frame)

    def attempt(rng):
        shutil.rmtree(folder / "data", ignore_errors=True)
        shutil.copytree(SHIPPED / name, bundle, dirs_exist_ok=True)
        file = bundle / rng.choice((MANIFEST_FILE, CALIBRATION_FILE, MODEL_FILE))
        if file.name == MODEL_FILE:
            another = (SHIPPED / "detector" / MODEL_FILE).read_bytes()
            models = [change(rng, file.read_bytes()) for change in (damaged, flipped, flipped)]
            write_model(bundle, name, rng.choice((*models, another)))
        else:
            tree = msgspec.json.encode(altered(rng, json.loads(file.read_bytes())))
            file.write_bytes(rng.choice((tree, damaged(rng, file.read_bytes()))))
        install_bundle(folder / "data", name, bundle)
        matcher = registry.load_matcher(folder / "data", name)
        assert matcher.template(probe.shot).ndim == 1
        assert matcher.calibration.threshold(1e-12) >= matcher.calibration.threshold(1e-5)

    yield attempt


@contextmanager
def rosters(folder):
    def attempt(rng):
        with copy_of(database) as copy:
            import_roster(admin_of(copy), decode_text(damaged(rng, _ROSTER), "roster", 10**6))
            assert_works(copy, matcher)

    with closing(small_site(folder)) as database:
        matcher = registry.load_matcher(folder, "mlpg")
        yield attempt


@contextmanager
def logs(folder: Path) -> Iterator[Attempt]:
    def attempt(rng: Random) -> None:
        content = msgspec.msgpack.encode(altered(rng, rng.choice(sound)))
        try:
            heard = msgspec.msgpack.decode(content, type=Batch | Request)
        except msgspec.MsgspecError as error:
            raise EdgefaceError("ignored") from error
        with copy_of(database) as copy:
            ours = Logs(config_of(folder), copy)
            ours.take(heard) if isinstance(heard, Batch) else ours.answer(heard)
            assert not damage_in(copy), "a row was kept that a repair would be started for"
            assert_works(copy, matcher)

    with closing(small_site(folder / "one")) as database, closing(small_site(folder)) as other:
        matcher, theirs = registry.load_matcher(folder, "mlpg"), Logs(config_of(folder), other)
        asked = [Request(theirs.name, kind, 0, True, "reader") for kind in ("events", "audit")]
        sound = msgspec.msgpack.decode(msgspec.msgpack.encode([*asked, *map(theirs.answer, asked)]))
        yield attempt


TARGETS = {
    target.__name__: target
    for target in (
        *(config, commands, records, logs, backups, bundles, rosters),
        *(api.requests, cameras.mjpeg, cameras.videos, typed.texts),
    )
}
