"""Edits of a thing's fields, which doors can merge in any order, any number of times.

An edit names those that it replaces. Two that did not see each other therefore both stand, whatever
the doors' clocks said, until a later edit replaces them both.
"""

import hashlib
import secrets
import time
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import msgspec
from msgspec import Meta

# A stamp is milliseconds, then random bits. Format 1 had no such bits, and its stamps leave them 0.
RANDOM_BITS = 20
_LATEST_MS = 2**42
# If an edit that was replaced longer ago than this comes back, it stands beside the newest.
_MOST_REPLACED = 500

Stamp = Annotated[int, Meta(ge=0)]
Edit = tuple[Stamp, Any]  # The value is plain JSON.


class Field(msgspec.Struct, frozen=True, array_like=True):
    """The edits of one field that stand, oldest first, and the stamps of those they replaced."""

    edits: tuple[Edit, ...]
    replaced: tuple[Stamp, ...] = ()


Fields = dict[str, Field]
decode_fields = msgspec.json.Decoder(Fields).decode
encode_fields = msgspec.json.Encoder(order="sorted").encode


def fingerprint_of(content: bytes) -> bytes:
    return hashlib.blake2b(content, digest_size=12).digest()


def edited(fields: Fields, values: Mapping[str, Any]) -> Fields:
    """Stamped by a hybrid logical clock: the time, but later than all that this thing has seen."""
    seen_ms = max((s for f in fields.values() for s, _ in f.edits), default=0) >> RANDOM_BITS
    ms = max(min(time.time_ns() // 1_000_000, _LATEST_MS), seen_ms + 1)
    stamp = ms << RANDOM_BITS | 1 + secrets.randbelow(2**RANDOM_BITS - 1)
    changed = {}
    for name, value in values.items():
        old = fields.get(name, Field(()))
        changed[name] = _field([(stamp, value)], [*old.replaced, *(s for s, _ in old.edits)])
    return fields | changed


def merged(ours: Fields, theirs: Fields) -> Fields:
    result = theirs | ours
    for name in ours.keys() & theirs.keys():
        if (one := ours[name]) != (other := theirs[name]):
            result[name] = _field(one.edits + other.edits, one.replaced + other.replaced)
    return result


def _field(edits: Iterable[Edit], replaced: Iterable[int]) -> Field:
    gone = set(replaced)
    standing = {(stamp, encode_fields(value)): value for stamp, value in edits}
    # Format 1 did not say what an edit had seen. Its rule was that the latest wins.
    latest = max(filter(_is_format_1, gone.union(stamp for stamp, _ in standing)), default=0)
    kept = tuple(
        (stamp, standing[stamp, content])
        for stamp, content in sorted(standing)
        if stamp not in gone and not (_is_format_1(stamp) and stamp < latest)
    )
    return Field(kept, tuple(sorted(gone)[-_MOST_REPLACED:]))


def _is_format_1(stamp: int) -> bool:
    return stamp % (1 << RANDOM_BITS) == 0
