"""Made-up galleries and journals of any size."""

from contextlib import closing
from datetime import UTC, datetime, timedelta

import msgspec
import numpy as np

from edgeface import Edgeface
from edgeface.demo.scene import photo_path
from edgeface.events import new_event, timestamp
from edgeface.store.database import Database
from edgeface.store.history import History
from edgeface.store.people import People, Person
from edgeface.store.samples import Samples


def crowd(config, count):
    """That many people, each with one real crop and, but for the first, random templates."""
    with Edgeface(config) as app:
        first = app.enroll("Person 0", photo_path(5, 1)).person
    rng = np.random.default_rng(0)
    with closing(Database(config.data_dir)) as database, database.writing():
        [sample] = Samples(database).of(first.id).values()
        widths = dict(database.query("SELECT model, length(vector) / 4 FROM templates"))

        def template(width):
            vector = rng.normal(size=width - 1)
            return np.append(vector / np.linalg.norm(vector), 0).astype(np.float32).tobytes()

        for number in range(1, count):
            person = People(database).save(
                Person.new(f"Person {number}", created=first.created, group_ids=first.group_ids)
            )
            Samples(database).add(person.id, sample, {m: template(w) for m, w in widths.items()})


def fill_journal(config, count, every_s=5):
    """Events at an even pace until now. Returns a person in it, and its first day."""
    kinds = ("identified", "granted", "left", "unknown", "left")
    began, blank = (
        datetime.now(UTC) - timedelta(seconds=every_s * count),
        new_event("porch", "test"),
    )
    with closing(Database(config.data_dir)) as database:
        people = People(database).all()

        def event(number):
            person = people[number // 5 % len(people)]
            who = {"person": person.id, "name": person.name} if number % 5 < 3 else {}
            at = timestamp(began + timedelta(seconds=every_s * number))
            return msgspec.structs.replace(
                blank, id=f"{number:032x}", type=kinds[number % 5], time=at, **who
            )

        for start in range(0, count, 50_000):
            events = [event(number) for number in range(start, min(start + 50_000, count))]
            History(database).append(events, unsent=False)
    return people[0].id, began.date()
