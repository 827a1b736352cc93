"""Doors with no camera and no broker, whose records a test carries by hand."""

import time
from datetime import datetime
from unittest import mock

import msgspec

from edgeface import Config
from edgeface.access.policy import refusal
from edgeface.access.rules import Rules
from edgeface.admin.actor import Actor
from edgeface.admin.service import Admin
from edgeface.config import DoorConfig, MqttConfig
from edgeface.store.database import Database
from edgeface.store.people import People
from edgeface.store.samples import Sample, Samples
from edgeface.sync.records import read_record
from edgeface.sync.replica import Replica

MONDAY_NOON = datetime(2027, 1, 4, 12)


def photo(number):
    return Sample(bytes([number]), bytes(48)), {}


class Door:
    def __init__(self, folder, name, on_a_site=True, data=None):
        mqtt = MqttConfig(site_key_file=folder / "key" if on_a_site else None)
        config = Config(device=name, data_dir=folder / (data or name), door=DoorConfig(), mqtt=mqtt)
        self.database = Database(config.data_dir, survive_power_loss=False)
        self.admin = Admin(config, self.database, Actor("owner", "python"))
        self.replica, self.people = Replica(self.database), People(self.database)
        self.admin.doors.register()

    def records(self):
        return [read_record(msgspec.msgpack.encode(r)) for r in self.replica.records()]

    def refusal(self, name_or_id, now=MONDAY_NOON):
        rules = Rules(self.database, self.admin.doors.own_id, lambda: now)
        return refusal(rules.door(), rules.member(self.people.get(name_or_id).id), rules.now())

    def photos(self, name):
        return [s.jpeg[0] for s in Samples(self.database).of(self.people.get(name).id).values()]

    def restore(self, file, **options):
        with self.admin.restoring(file) as backup:
            plan = backup.plan()
            backup.apply(**options)
        return plan

    def clock(self, years_ahead):
        now_ns = time.time_ns() + years_ahead * 365 * 86400 * 10**9
        return mock.patch("edgeface.store.edits.time", mock.Mock(time_ns=lambda: now_ns))

    def close(self):
        self.database.close()


def exchange(*doors):
    """Until nobody has news."""
    for _ in range(5):
        if all(door.replica.fingerprints() == doors[0].replica.fingerprints() for door in doors):
            return
        wire = [record for door in doors for record in door.records()]
        for door in doors:
            door.replica.merge(wire)
    raise AssertionError("The doors never agree.")
