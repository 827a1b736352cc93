"""What doors send each other: one person, group or sample, and the checks that it must pass."""

import hashlib
import re
from typing import Any

import msgspec

from edgeface.errors import EdgefaceError
from edgeface.store.groups import Group
from edgeface.store.people import Person, clean_name, name_key
from edgeface.store.samples import Sample

_KEY = re.compile(r"person/[\w-]{1,64}|sample/[\w-]{1,64}/\w+|group/.+", re.ASCII)
Fields = dict[str, tuple[int, Any]]  # For each field: when it was last set, and to what.
PERSON_FIELDS = ("name", "created", "suspended", "groups", "valid_from", "valid_until", "pin_hash")


class Record(msgspec.Struct, frozen=True, omit_defaults=True):
    """Keys are person/ID, group/NAME and sample/ID/DIGEST."""

    key: str
    fields: Fields = {}
    erased: bool = False
    sample: tuple[bytes, bytes] | None = None

    @property
    def kind(self) -> str:
        return self.key.partition("/")[0]

    @property
    def person_id(self) -> str:
        return self.key.split("/")[1]

    def fingerprint(self) -> bytes:
        return fingerprint_of(
            b"erased" if self.erased else encode_fields(self.fields) if self.fields else b""
        )


def encode_fields(fields: Fields) -> bytes:
    return msgspec.json.encode(fields, order="sorted")


def fingerprint_of(content: bytes) -> bytes:
    return hashlib.blake2b(content, digest_size=12).digest()


def read_record(content: bytes) -> Record:
    try:
        return checked(msgspec.msgpack.decode(content, type=Record))
    except (msgspec.MsgspecError, ValueError, TypeError, RecursionError) as error:
        raise EdgefaceError(f"it is malformed ({str(error)[:100]!a})") from error


def checked(record: Record) -> Record:
    """Fields that this release does not know are kept, as a later one may add some."""
    values = {field: value for field, (_, value) in record.fields.items()}
    if not _KEY.fullmatch(record.key):
        raise ValueError("its key is of no known kind")
    if msgspec.json.decode(encode_fields(record.fields), type=Fields) != record.fields or not all(
        0 <= stamp < 2**62 for stamp, _ in record.fields.values()
    ):
        raise ValueError("its fields cannot be stored")
    if record.kind == "sample":
        sample = Sample(*record.sample or (b"", b""))
        is_sound = sample.is_sound(record.key.split("/")[2]) and not (values or record.erased)
    elif record.sample or record.erased:
        is_sound = record.kind == "person" and not (values or record.sample)
    elif record.kind == "group":
        has_schedule = values.get("schedule", "") is not None
        group = msgspec.convert(values if has_schedule else values | {"schedule": ""}, Group)
        is_sound = record.key == f"group/{name_key(group.name)}"
    else:
        person = msgspec.convert(values | {"id": record.person_id}, Person)
        is_sound = all(map(clean_name, (person.name, *person.groups)))
        is_sound &= values.keys() >= set(PERSON_FIELDS)  # A missing limit would widen access.
    if not is_sound:
        raise ValueError("its parts do not agree")
    return record
