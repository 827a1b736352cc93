"""What doors send each other, and the checks that it must pass."""

import re

import msgspec

from edgeface.errors import EdgefaceError
from edgeface.store.edits import Fields, decode_fields, encode_fields, fingerprint_of
from edgeface.store.samples import Sample, SharedPhoto
from edgeface.store.tables import TABLES

# Takings-away come first, and people before their photos.
KINDS = ("erased", "merged", *TABLES, "photo")
_KEY = re.compile(r"(photo|merged)(/[\w-]{1,64}){2}|(?!photo|merged)\w+/[\w-]{1,64}", re.ASCII)


class Record(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Keys are KIND/ID with fields, photo/PERSON/DIGEST with a photo, erased/ID and merged/ID/ID."""

    key: str
    fields: Fields = {}
    photo: SharedPhoto | None = None

    @property
    def kind(self) -> str:
        return self.key.partition("/")[0]

    @property
    def id(self) -> str:
        """For a photo, its person's."""
        return self.key.split("/")[1]

    @property
    def second(self) -> str:
        """A photo's digest, or the other id of a merged person."""
        return self.key.split("/")[2]

    def fingerprint(self) -> bytes:
        if self.fields:
            return fingerprint_of(encode_fields(self.fields))
        return b"%d" % self.photo.version if self.photo else b""


def urgency(key: str) -> tuple[int, str]:
    return KINDS.index(key.partition("/")[0]), key


def read_record(content: bytes) -> Record:
    try:
        return checked(msgspec.msgpack.decode(content, type=Record))
    except (msgspec.MsgspecError, ValueError, TypeError, RecursionError) as error:
        raise EdgefaceError(f"it is malformed ({str(error)[:100]!a})") from error


def checked(record: Record) -> Record:
    """Fields that this release does not know are kept, as a later one may add some."""
    if not _KEY.fullmatch(record.key) or record.kind not in KINDS:
        raise ValueError("its key is of no known kind; a later release may have sent it")
    stamps = [stamp for field in record.fields.values() for stamp, _ in field.edits]
    if decode_fields(encode_fields(record.fields)) != record.fields or max([0, *stamps]) >= 2**63:
        raise ValueError("its fields cannot be stored")
    if record.kind in TABLES:
        is_sound = not (record.photo or (record.kind == "person" and "removed" in record.fields))
        TABLES[record.kind].kind.resolve(record.id, record.fields)
    elif photo := record.photo:
        is_sound = record.kind == "photo" and not record.fields
        if photo.version % 2:
            is_sound = is_sound and Sample(photo.jpeg, photo.points).is_sound(record.second)
    else:
        is_sound = record.kind != "photo" and not record.fields
    if not is_sound:
        raise ValueError("its parts do not agree")
    return record
