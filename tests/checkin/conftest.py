from datetime import datetime

import msgspec
import pytest
import time_machine

from edgeface import Config
from edgeface.admin.reports import event_filter
from edgeface.admin.timesheets import timesheet
from edgeface.events import new_event, timestamp
from edgeface.store.history import History
from edgeface.store.people import People


@pytest.fixture
def config(tmp_path):
    (tmp_path / "default.toml").write_text('device = "porch"\ntimezone = "America/Los_Angeles"\n')
    return Config(device="porch", data_dir=tmp_path / "data", timezone="America/Los_Angeles")


@pytest.fixture
def next_year():
    with time_machine.travel("2028-01-01T00:00Z"):
        yield


@pytest.fixture
def log(admin):
    """Writes an event at a time on the site's clock, such as "03-01 09:00" of 2027."""

    def log(name, type, time, device="porch", **details):
        person = People(admin.database).find(name) or admin.people.add(name)
        moment = datetime.fromisoformat(f"2027-{time}")
        event = new_event(device, type, person=person.id, name=person.name, **details)
        stamp = timestamp(moment.replace(tzinfo=moment.tzinfo or admin.config.zone))
        History(admin.database).append([event := msgspec.structs.replace(event, time=stamp)], False)
        return event

    return log


@pytest.fixture
def hours(config, database):
    def hours(since=None, until=None, config=config):
        wanted = event_filter(People(database), None, [], since, until, config.zone)
        days = timesheet(config, database, wanted).days
        return [(d.name, d.day[5:], d.first_in, d.last_out, d.hours, d.notes) for d in days]

    return hours
