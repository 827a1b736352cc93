"""Hours, corrections to them, and who is here now."""

from typing import Annotated

import msgspec
from flask import Response

from edgeface.admin.entries import Entries, Entry
from edgeface.admin.reports import event_filter, from_today, timesheet_csv
from edgeface.admin.timesheets import Day, Present, Total, present, timesheet
from edgeface.store.checkins import Direction
from edgeface.store.history import EventFilter
from edgeface.store.people import People
from edgeface.web.api.answers import Csv, attachment, spreadsheet
from edgeface.web.context import Context
from edgeface.web.routing import Routes

_WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

routes = Routes("Timesheets")


class Period(msgspec.Struct):
    """Dates on the site's calendar, both included. With neither, this month."""

    since: str | None = None
    until: str | None = None


class Export(Period):
    """Everyone, or one person."""

    person: str | None = None


class PresentList(msgspec.Struct):
    """By name."""

    present: list[Present]


class Totals(msgspec.Struct):
    """By name."""

    totals: list[Total]


class OwnTimesheet(msgspec.Struct):
    """A person's hours in a period."""

    hours: float
    days: list[Day]
    entries: list[Entry]


class NewEntry(msgspec.Struct, forbid_unknown_fields=True):
    """`time` is a date and a time on the site's clock."""

    direction: Direction
    time: str
    note: str = ""


class Seen(msgspec.Struct, forbid_unknown_fields=True):
    """With `version`, nothing is saved unless the entry is still at it."""

    version: str | None = None
    note: str = ""


class Correction(Seen, forbid_unknown_fields=True):
    """What is left out stays."""

    direction: Direction | None = None
    time: str | None = None


@routes("GET", "/present", "people")
def here(context: Context) -> PresentList:
    """Who is on site now."""
    return PresentList(present(context.config, context.database))


@routes("GET", "/timesheets", "people")
def totals(context: Context, query: Period) -> Totals:
    """Each person's hours in a period."""
    sheet = timesheet(context.config, context.database, period(context, query), with_days=False)
    return Totals(sheet.totals)


@routes("GET", "/timesheets.csv", "people")
def export_csv(context: Context, query: Export) -> Csv:
    """Hours by person and day."""
    sheet = timesheet(context.config, context.database, period(context, query, query.person))
    context.admin.note_export("timesheet")
    return spreadsheet(timesheet_csv(sheet.days), "timesheet")


@routes("GET", "/timesheets.xlsx", "people")
def export_workbook(context: Context, query: Export) -> Annotated[Response, _WORKBOOK]:
    """A spreadsheet of the totals and the days."""
    from edgeface.admin.spreadsheet import write_workbook

    sheet = timesheet(context.config, context.database, period(context, query, query.person))
    context.admin.note_export("timesheet")
    return attachment(context, "timesheet.xlsx", _WORKBOOK, lambda f: write_workbook(sheet, f))


@routes("GET", "/timesheets/<person>", "people")
def show(context: Context, person: str, query: Period) -> OwnTimesheet:
    """One person's days, and the entries behind them."""
    wanted = period(context, query, person)
    sheet = timesheet(context.config, context.database, wanted)
    hours = sum(total.hours for total in sheet.totals)
    return OwnTimesheet(hours, sheet.days, Entries(context.admin, person).between(wanted))


@routes("POST", "/timesheets/<person>/entries")
def add(context: Context, person: str, body: NewEntry) -> Entry:
    """Add a forgotten check-in or check-out."""
    return Entries(context.admin, person).add(body.direction, body.time, body.note)


@routes("PATCH", "/timesheets/<person>/entries/<entry>")
def correct(context: Context, person: str, entry: str, body: Correction) -> Entry:
    """Correct an entry, or bring back one that was struck out. The original stays."""
    own = Entries(context.admin, person)
    return own.correct(entry, body.direction, body.time, body.note, body.version)


@routes("DELETE", "/timesheets/<person>/entries/<entry>")
def remove(context: Context, person: str, entry: str, query: Seen) -> Entry:
    """Strike an entry out. The original stays."""
    return Entries(context.admin, person).remove(entry, query.note, query.version)


def period(context: Context, query: Period, person: str | None = None) -> EventFilter:
    people, zone = People(context.database), context.config.zone
    wanted = event_filter(people, person, [], query.since, query.until, zone)
    return from_today(wanted, zone, whole_month=True)
