"""The base of every type that doors share. Its row, its site record and its checks follow from it."""

import functools
import secrets
from abc import ABC
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from typing import TYPE_CHECKING, Any, ClassVar, Self

import msgspec

from edgeface.config import PlainWord
from edgeface.store.edits import Fields
from edgeface.store.names import clean_name

# Gives what stands when edits did not see each other. It gets their values, oldest first.
Stricter = Callable[[Sequence[Any]], Any]

if TYPE_CHECKING:
    DayOrTime = date
else:

    class DayOrTime(ABC):  # noqa: B024 (msgspec has no union of two types that are both text)
        """A date, or a datetime on the site's wall clock, with no zone."""

    DayOrTime.register(date)


class Thing(msgspec.Struct, frozen=True):
    """A named thing. A new field needs only a default, and a line in STRICTER if it gives rights."""

    KIND: ClassVar[str]
    STRICTER: ClassVar[Mapping[str, Stricter]] = {}
    SECRETS: ClassVar[tuple[str, ...]] = ()  # Never shown, never audited, never restored.
    DERIVED: ClassVar[tuple[str, ...]] = ()  # Filled in on reading, and not stored.

    id: PlainWord
    name: str
    removed: bool = False
    # A later release set a field that this one does not know. It may be a restriction.
    needs_upgrade: bool = False

    @classmethod
    def new(cls, name: str, **values: Any) -> Self:
        # A random id keeps names out of topics, and cannot collide with another door's.
        return cls(cls.KIND[0] + secrets.token_hex(6), clean_name(name), **values)

    @classmethod
    def resolve(cls, thing_id: str, fields: Fields) -> Self:
        """Raises msgspec.ValidationError or EdgefaceError if any edit is not of its field's type."""
        types, values = stored_fields(cls), dict[str, Any](id=thing_id)
        for name, field in fields.items():
            if name not in types:
                if not name.startswith("note_") and any(value for _, value in field.edits):
                    values["needs_upgrade"] = True
            elif len(field.edits) == 1:
                values[name] = field.edits[0][1]
            else:
                rivals = [convert(value, types[name]) for _, value in field.edits]
                if not rivals:
                    raise msgspec.ValidationError(f"{name} has no value")
                values[name] = cls.STRICTER.get(name, newest)(rivals)
        thing: Self = convert(values, cls)
        clean_name(thing.name)
        return thing

    def changed(self, **values: Any) -> Self:
        return msgspec.structs.replace(self, **values)

    def differences(self, other: Self) -> list[str]:
        return [n for n in stored_fields(type(self)) if getattr(self, n) != getattr(other, n)]

    def restrictions_since(self, earlier: Self) -> list[str]:
        """The fields in which going back to `earlier` would give back something taken away."""
        return [
            name
            for name in self.differences(earlier)
            if name in self.SECRETS
            or (
                name in self.STRICTER
                and self.STRICTER[name]([getattr(self, name), then := getattr(earlier, name)])
                != then
            )
        ]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.id!r}, {self.name!r})"


@functools.cache
def stored_fields(kind: type[Thing]) -> dict[str, Any]:
    """The type of each field that can be edited."""
    fixed = ("id", "needs_upgrade", *kind.DERIVED)
    return {f.name: f.type for f in msgspec.structs.fields(kind) if f.name not in fixed}


def convert(value: Any, kind: Any) -> Any:
    return msgspec.convert(value, kind, dec_hook=read_day_or_time)


def as_json(value: Any) -> Any:
    return msgspec.json.decode(msgspec.json.encode(value))


def read_day_or_time(_: type, value: Any) -> date | None:
    if isinstance(value, str):
        is_day = len(value) <= len("2027-01-31")
        value = date.fromisoformat(value) if is_day else datetime.fromisoformat(value)
    if isinstance(value, datetime) and value.tzinfo:
        raise ValueError("Expected a time on the site's clock, with no zone")
    if not isinstance(value, date | None):
        raise TypeError("Expected a date")
    return value


def start_of(limit: date | None) -> datetime:
    return limit if isinstance(limit, datetime) else datetime.combine(limit or date.min, time.min)


def end_of(limit: date | None) -> datetime:
    """The first moment that is too late. A bare date includes its day."""
    if isinstance(limit, datetime):
        return limit
    return datetime.max if limit in (None, date.max) else start_of(limit) + timedelta(days=1)


def newest(values: Sequence[Any]) -> Any:
    return values[-1]


def newest_set(values: Sequence[Any]) -> Any:
    return next((value for value in reversed(values) if value is not None), None)


def in_all(values: Sequence[Sequence[str]]) -> tuple[str, ...]:
    return tuple(sorted(set(values[0]).intersection(*values)))
