"""The records of doors that run 0.2.0 or earlier: taken in, and closed to those doors once outdated.

Such a door ignores restrictions that it does not know, so it is never sent a right. It is told only
of erasures, and that someone who has lost any right is suspended.
"""

import re
from collections.abc import Iterator

import msgspec

from edgeface.errors import EdgefaceError
from edgeface.store.database import Database
from edgeface.store.format_1 import OldFields, converted
from edgeface.store.groups import Group, Groups
from edgeface.store.people import People, Person
from edgeface.store.samples import SharedPhoto
from edgeface.sync.records import Record, checked

_KEY = re.compile(r"person/[\w-]{1,64}|sample/[\w-]{1,64}/\w+|group/.+", re.ASCII)


class OldRecord(msgspec.Struct, frozen=True, omit_defaults=True):
    """A site record of format 1."""

    key: str
    fields: OldFields = {}
    erased: bool = False
    sample: tuple[bytes, bytes] | None = None


# An old door cannot read it, and so raises a fault of its own.
NOTICE = OldRecord("notice/upgrade")


def read_old_record(content: bytes) -> tuple[OldRecord, list[Record]]:
    """The record, and those that stand for it now."""
    try:
        old = msgspec.msgpack.decode(content, type=OldRecord)
        return old, [] if old == NOTICE else list(map(checked, _records(old)))
    except (msgspec.MsgspecError, ValueError, TypeError, KeyError, RecursionError) as error:
        raise EdgefaceError(f"it is malformed ({str(error)[:100]!a})") from error


def _records(old: OldRecord) -> Iterator[Record]:
    kind, _, rest = old.key.partition("/")
    if not _KEY.fullmatch(old.key):
        raise ValueError("its key is of no known kind")
    if kind == "sample":
        yield Record(f"photo/{rest}", photo=SharedPhoto(1, *old.sample or ()))
    elif old.erased:
        yield Record(f"erased/{rest}" if kind == "person" else "")
    else:
        yield from (Record(key, fields) for key, fields in converted(old.key, old.fields))


def closings(database: Database, held: list[OldRecord]) -> Iterator[OldRecord]:
    """What to publish over old records that admit someone whom the site now would not.

    Call it inside `Database.writing`, once `held` has been merged.
    """
    people, groups = People(database), Groups(database)
    erased, narrowed = people.erased_ids(), set()
    things = [(old, record) for old in held if old.fields for record in _records(old)]
    for _, record in things:
        if record.kind == "group":
            now = groups.with_id(record.id, even_removed=True)
            if now and now.restrictions_since(Group.resolve(record.id, record.fields)):
                narrowed.add(record.id)
    for old, record in things:
        if record.kind != "person":
            continue
        then, person = Person.resolve(record.id, record.fields), people.with_id(record.id)
        stamp, is_suspended = old.fields["suspended"]
        if record.id in erased:
            yield OldRecord(old.key, erased=True)
        elif (
            person
            and not is_suspended
            and (person.restrictions_since(then) or narrowed.intersection(then.group_ids))
        ):
            # There, True wins a tie of stamps. Here, that stamp is replaced, so it does not come back.
            people.save(person, restate=["suspended"])
            yield OldRecord(old.key, old.fields | {"suspended": (stamp, True)})
