"""All that is held on one person, as a ZIP file that they can read without edgeface."""

import zipfile
from collections.abc import Iterator
from typing import IO, Any

import msgspec

from edgeface.admin.editor import Editor
from edgeface.store.database import Database
from edgeface.store.groups import Groups
from edgeface.store.people import TRACES, People, Person
from edgeface.store.samples import Samples

_INTERNAL = ("seq", "unsent")
_ABOUT = """This is all that edgeface holds on one person. Times ending in Z are UTC.

person.json      Their entry, their groups and the list of their pictures. A PIN is kept only as a hash.
photos/          Their face as it was cut from each picture. The whole pictures were not kept.
templates.jsonl  The numbers by which each picture is compared: little-endian float32, in base64.
events.jsonl     When they were seen, let in or refused.
audit.jsonl      Who changed their entry, and when.
checkins.jsonl   When they checked in and out, with corrections, in milliseconds since 1970.
pictures.jsonl   Their recent visits in the review list, if it is on: each a JPEG, in base64.

Where views are learned, each door learns its own, and this file has those of the door that made it.
"""


def export_person(editor: Editor, person: Person, target: IO[bytes]) -> None:
    database = editor.database
    samples = Samples(database)
    with database.reading(), zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        ids = People(database).aliases(person.id)
        photos = []
        pictures = zip(samples.photos(person.id), samples.of(person.id).values(), strict=True)
        for number, (photo, sample) in enumerate(pictures):
            photos.append({"file": f"photos/{number}.jpg", **photo._asdict()})
            archive.writestr(photos[-1]["file"], sample.jpeg)
        groups = filter(None, map(Groups(database).with_id, person.group_ids))
        entry = person.public() | {
            "ids": ids,
            "schedules": {group.name: group.schedule for group in groups},
            "photos": photos,
        }
        archive.writestr("README.txt", _ABOUT)
        archive.writestr("person.json", msgspec.json.format(msgspec.json.encode(entry)))
        # Whatever erasure reaches, the export reaches too.
        columns = {"templates": "person"} | {table: trace[0] for table, trace in TRACES.items()}
        for table, column in columns.items():
            with archive.open(f"{table}.jsonl", "w") as file:
                for row in _rows(database, table, column, ids):
                    file.write(msgspec.json.encode(row) + b"\n")
    editor.note("person.export", person)


def _rows(database: Database, table: str, column: str, ids: list[str]) -> Iterator[dict[str, Any]]:
    with database.reading() as connection:
        found = connection.execute(
            f"SELECT * FROM {table} WHERE {column} IN ({', '.join('?' * len(ids))})", ids
        )
        names = [description[0] for description in found.description]
        for values in found:
            pairs = zip(names, values, strict=True)
            row = {k: value for k, value in pairs if value is not None and k not in _INTERNAL}
            if "changes" in row:
                row["changes"] = msgspec.Raw(row["changes"])
            yield row
