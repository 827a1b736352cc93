"""The log of events, and the audit of changes."""

import dataclasses

import msgspec

from edgeface.admin.reports import (
    ATTENDANCE,
    attendance,
    csv_lines,
    event_filter,
    events_csv,
    from_today,
)
from edgeface.events import Event
from edgeface.store.audit import Audit, AuditEntry
from edgeface.store.history import EventFilter, History
from edgeface.store.people import People, Person
from edgeface.web.api.answers import Csv, spreadsheet
from edgeface.web.context import Context
from edgeface.web.reasons import WHY
from edgeface.web.requests import Count, Paged
from edgeface.web.routing import Routes

routes = Routes("Log")


class Filters(msgspec.Struct, kw_only=True):
    """`since` and `until` take a date, a time on the site's clock, or an age such as `12h`."""

    person: str | None = None
    type: list[str] = msgspec.field(default_factory=list)
    device: str | None = None
    since: str | None = None
    until: str | None = None


class EventQuery(Paged):
    """The filters, and the `before` of the previous page."""

    person: str | None = None
    type: list[str] = msgspec.field(default_factory=list)
    device: str | None = None
    since: str | None = None
    until: str | None = None
    before: Count | None = None


class ExplainedEvent(Event, frozen=True, kw_only=True):
    """An event, with its reason in a sentence."""

    why: str | None


class EventPage(msgspec.Struct):
    """Newest first. `before` leads to the next page."""

    events: list[ExplainedEvent]
    before: int | None


class AuditQuery(Paged):
    """`subject` is the id of a person, a group or the like."""

    subject: str | None = None
    before: str | None = None


class AuditPage(msgspec.Struct):
    """Newest first. `before` leads to the next page."""

    entries: list[AuditEntry]
    before: str | None


@routes("GET", "/events", "people")
def events(context: Context, query: EventQuery) -> EventPage:
    """Search the log."""
    page = History(context.database).newest(_wanted(context, query), query.limit, query.before)
    explained = [
        ExplainedEvent(**msgspec.structs.asdict(event), why=_why(event)) for _, event in page
    ]
    return EventPage(explained, page[-1][0] if page and len(page) == query.limit else None)


@routes("GET", "/events.csv", "people")
def export(context: Context, query: Filters) -> Csv:
    """The log as a spreadsheet, oldest first."""
    found = History(context.database).oldest_first(_wanted(context, query))
    context.admin.note_export("events")
    return spreadsheet(events_csv((event for _, event in found), context.config.zone), "events")


@routes("GET", "/attendance.csv", "people")
def daily_attendance(context: Context, query: Filters) -> Csv:
    """When each person first came and last left, by day. Without times, today."""
    wanted = from_today(_wanted(context, query), context.config.zone)
    rows = attendance(context.config, context.database, wanted)
    context.admin.note_export("attendance")
    return spreadsheet(csv_lines(ATTENDANCE, rows), "attendance")


@routes("GET", "/audit")
def audit(context: Context, query: AuditQuery) -> AuditPage:
    """Who changed what, and when."""
    page = Audit(context.database).newest(query.limit, query.before, query.subject)
    return AuditPage(page, page[-1].id if page and len(page) == query.limit else None)


def people_meant(context: Context, text: str, most: int) -> list[Person]:
    """By an id or a whole name, or failing that by the words of a search."""
    people = People(context.database)
    if person := people.with_id(text):
        return [person]
    return (people.named(text) if text.strip() else []) or people.all(text, most)


def _why(event: Event) -> str | None:
    return WHY.get(event.reason or "") if event.type in ("unknown", "denied") else None


def _wanted(context: Context, query: Filters | EventQuery) -> EventFilter:
    meant = people_meant(context, query.person, 2) if query.person else []
    person = meant[0].id if len(meant) == 1 else query.person
    wanted = event_filter(
        People(context.database), person, query.type, query.since, query.until, context.config.zone
    )
    return dataclasses.replace(wanted, device=query.device)
