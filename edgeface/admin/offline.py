"""What a station with no network needs: its clock set, and its records carried off on a stick."""

import contextlib
import time
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import IO, Literal

from edgeface.admin.entries import Entries, read_exact_time
from edgeface.admin.reports import timesheet_csv
from edgeface.admin.service import Admin
from edgeface.admin.spreadsheet import write_workbook
from edgeface.admin.timesheets import timesheet
from edgeface.errors import EdgefaceError, NotFoundError
from edgeface.hardware.system_clock import set_system_clock
from edgeface.hardware.usb_stick import save_on_stick
from edgeface.store.clock import EARLIEST, Clock
from edgeface.store.history import EventFilter

_LATEST_YEAR = 2099  # Battery clocks count no further.
_TOOK_EFFECT_WITHIN = timedelta(minutes=2)


def set_clock(admin: Admin, text: str) -> None:
    """To a time in the site's zone. It is then trusted until the next boot."""
    admin.require_everything()
    clock, moment = (
        Clock(admin.database, admin.config.timezone),
        read_exact_time(text, admin.config.zone),
    )
    if clock.trusted_by() == "NTP":
        raise EdgefaceError("The network sets this clock. If it looks wrong, check the timezone.")
    if moment < EARLIEST or moment.year > _LATEST_YEAR:
        raise EdgefaceError(f"The year must be from {EARLIEST.year} to {_LATEST_YEAR}.")
    before = clock.now()
    set_system_clock(moment)
    if abs(datetime.now(UTC) - moment) > _TOOK_EFFECT_WITHIN:
        raise EdgefaceError("The clock was not set: something else put it back.")
    old, new = (f"{each:%Y-%m-%d %H:%M %Z}" for each in (before, clock.now()))
    admin.note("clock.set", changes={"time": (old, new)})
    admin.confirm_clock()


def move_entries(admin: Admin, in_doubt: Iterable[tuple[str, str, float]]) -> int:
    """Once the clock is right, so is the time that has passed since each. Returns how many moved."""
    now, now_s, moved = datetime.now(UTC), time.monotonic(), 0
    with admin.database.writing():
        for (person, entry), taken_s in {(p, e): taken_s for p, e, taken_s in in_doubt}.items():
            with contextlib.suppress(NotFoundError):  # Erased since.
                moment = now - timedelta(seconds=now_s - taken_s)
                moved += Entries(admin, person).follow_clock(entry, moment)
    return moved


def timesheet_to_stick(admin: Admin, wanted: EventFilter, kind: Literal["csv", "xlsx"]) -> str:
    """Returns the file's name."""
    sheet = timesheet(admin.config, admin.database, wanted)
    if not sheet.days:
        raise EdgefaceError("Nobody has hours in that period. Nothing was written.")

    def write(file: IO[bytes]) -> None:
        if kind == "csv":
            file.writelines(lines.encode() for lines in timesheet_csv(sheet.days))
        else:
            write_workbook(sheet, file)

    days = {day.day for day in sheet.days}
    name = _file_name(admin, f"timesheet-{min(days)}-to-{max(days)}", kind)
    save_on_stick(name, write)
    admin.note_export("timesheet")
    return name


def backup_to_stick(admin: Admin, passphrase: str) -> str:
    """Always encrypted, since sticks get lost. Returns the file's name."""
    admin.require_everything()
    name = _file_name(admin, "backup", "edgeface")
    save_on_stick(name, lambda file: admin.back_up(file, passphrase))
    return name


def _file_name(admin: Admin, what: str, ending: str) -> str:
    now = datetime.now(UTC).astimezone(admin.config.zone)
    return f"{admin.config.device}-{what}-{now:%Y%m%d-%H%M%S}.{ending}"
