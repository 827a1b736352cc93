"""The event that stdout, the journal and MQTT all carry."""

import secrets
from datetime import MAXYEAR, MINYEAR, UTC, datetime
from typing import Annotated, Any, Literal, Protocol, TypedDict, Unpack

import msgspec
from msgspec import Meta

EventType = Literal[
    "identified",
    "unknown",
    "left",
    "granted",
    "denied",
    "checked_in",
    "checked_out",
    "card_sent",
    "mode_changed",
    "exit_button",
    "door_opened",
    "door_closed",
    "door_held_open",
    "door_forced",
    "fault",
    "recovered",
    "gap",
    "test",
]


class Event(msgspec.Struct, frozen=True, omit_defaults=True):
    """Something that edgeface saw or decided. Fields that do not apply are left out."""

    schema: Literal[1]
    id: Annotated[str, Meta(description="Unique. A repeated delivery has the same id.")]
    type: EventType
    time: Annotated[str, Meta(description="When it happened, in ISO 8601 UTC.")]
    device: str
    visit: Annotated[str | None, Meta(description="Shared by the events of one visit.")] = None
    person: Annotated[str | None, Meta(description="A member's stable ASCII id.")] = None
    name: Annotated[str | None, Meta(description="The member's name: any Unicode text.")] = None
    score: Annotated[float | None, Meta(description="Similarity; not a probability.")] = None
    matcher: str | None = None
    reason: str | None = None
    count: Annotated[int | None, Meta(description="How many events a gap stands for.")] = None
    clock: Annotated[
        Literal["untrusted"] | None,
        Meta(description="On a member's event, if nothing vouched for its time."),
    ] = None
    message: Annotated[str | None, Meta(description="A fault's cause, for people to read.")] = None

    def to_json(self) -> bytes:
        return msgspec.json.encode(self)

    def anonymous(self) -> "Event":
        """What remains once its person is erased."""
        return msgspec.structs.replace(self, person=None, name=None, score=None)


class Details(TypedDict, total=False):
    visit: str | None
    person: str | None
    name: str | None
    score: float | None
    matcher: str | None
    reason: str | None
    count: int | None
    clock: Literal["untrusted"] | None
    message: str | None


class Emit(Protocol):
    """How logic announces an event without knowing the clock, the device or the outputs."""

    def __call__(self, type: EventType, /, **details: Unpack[Details]) -> None: ...


def new_event(device: str, type: EventType, **details: Unpack[Details]) -> Event:
    return Event(1, secrets.token_hex(16), type, timestamp(datetime.now(UTC)), device, **details)


def json_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | msgspec.json.schema(Event)


def timestamp(moment: datetime) -> str:
    """Of fixed length, so that text order is time order."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def check_timestamp(stamp: str) -> None:
    """Raises ValueError unless it has that form, and every zone can show it."""
    is_shaped = stamp[10:20:3] == "T::." and stamp[23:] == "Z"
    if not (is_shaped and MINYEAR < datetime.fromisoformat(stamp).year < MAXYEAR):
        raise ValueError("a time is malformed")
