"""Imports people and their rules from a CSV file, as spreadsheets save it: whole or not at all."""

import csv
import io
import re
import string
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

from dateutil import parser as dates

from edgeface.access.schedule import Schedule, parse_schedule
from edgeface.admin.service import Admin
from edgeface.errors import EdgefaceError
from edgeface.store.names import name_key
from edgeface.store.people import MOST_PEOPLE, People

MOST_BYTES = 20_000_000
COLUMNS = ("name", "groups", "schedule", "valid_from", "valid_until", "suspended", "pin")
_ALIASES = {"group": "groups", "full_name": "name", "valid_to": "valid_until"}
_MOST_TITLE_ROWS = 30
_CLEAR = "none"
_TRUTH = dict.fromkeys(("yes", "y", "true", "1", "x"), True)
_TRUTH |= dict.fromkeys(("no", "n", "false", "0"), False)

_Row = dict[str, str]


@dataclass
class Imported:
    created: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)


def import_roster(
    admin: Admin, text: str, ignore: Collection[str] = (), day_first: bool | None = None
) -> Imported:
    """An empty cell changes nothing, since clearing a limit widens access. `none` clears."""
    rows = _read_rows(text, {_column(title) for title in ignore})
    changes: dict[int, dict[str, Any]] = {}
    lines_by_name: dict[str, int] = {}
    for line, row in rows.items():  # Before the write lock is taken: PINs are slow to hash.
        with _at(line):
            changes[line] = admin.people.prepared(_changes(row, day_first))
            if "name" in row and lines_by_name.setdefault(name_key(row["name"]), line) != line:
                raise EdgefaceError(
                    f'"{row["name"]}" is also on line {lines_by_name[name_key(row["name"])]}.'
                )
    people, result = People(admin.database), Imported()
    with admin.database.writing():
        _define_groups(admin, rows)
        for line in lines_by_name.values():
            with _at(line):
                name = rows[line]["name"]
                known = people.find(name)
                person = admin.people.save(known, changes[line] | ({} if known else {"name": name}))
                (result.updated if known else result.created).append(person.name)
    return result


@contextmanager
def _at(line: int) -> Iterator[None]:
    try:
        yield
    except EdgefaceError as error:
        raise EdgefaceError(
            f"Nothing was imported. Line {line}: {error}", cli_hint=error.cli_hint
        ) from error


def _column(title: str) -> str:
    plain = re.sub(r"[\s_-]+", "_", title.strip().casefold())
    return _ALIASES.get(plain, plain)


def _find_header(text: str) -> tuple[str, int]:
    """The delimiter and the row, chosen by which of them show the most known titles."""
    candidates = []
    for delimiter in ",;\t|":
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True
        )
        for index, cells in zip(range(_MOST_TITLE_ROWS), reader, strict=False):
            titles = set(map(_column, cells))
            if "name" in titles:
                candidates.append((len(titles & set(COLUMNS)), -index, delimiter))
    if not candidates:
        raise EdgefaceError(
            f'Nothing was imported. No header row has a "name" column: {", ".join(COLUMNS)}.'
        )
    _, index, delimiter = max(candidates, key=lambda candidate: candidate[:2])
    return delimiter, -index


def _read_rows(text: str, ignored: set[str]) -> dict[int, _Row]:
    try:
        delimiter, header_index = _find_header(text)
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True
        )
        table = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise EdgefaceError(f"Nothing was imported. The file is not valid CSV: {error}.") from error
    (header_line, titles), *body = table[header_index:]
    columns = list(map(_column, titles))
    with _at(header_line):
        if len(body) > 2 * MOST_PEOPLE:
            raise EdgefaceError(f"more than {2 * MOST_PEOPLE:,} rows follow.")
        for title, column in zip(titles, columns, strict=True):
            if column and column not in (*COLUMNS, *ignored):
                # A misspelt limit must not pass as no limit.
                known = ", ".join(COLUMNS)
                raise EdgefaceError(
                    f'"{title}" is not one of {known}. Rename it.', cli_hint="Or use --ignore."
                )
            if column and columns.count(column) > 1:
                raise EdgefaceError(f'there are two "{title}" columns.')
    rows = {}
    for line, cells in body:
        with _at(line):
            if any(cell and not "".join(columns[at : at + 1]) for at, cell in enumerate(cells)):
                raise EdgefaceError(
                    f'a cell has no column title. Quote any text that holds "{delimiter}".'
                )
            if any("\n" in cell or "\r" in cell for cell in cells[columns.index("name") :][:1]):
                raise EdgefaceError("a name runs over several lines. Is a quotation mark unclosed?")
            row = {
                key: cell
                for key, cell in zip(columns, cells, strict=False)
                if cell and key not in ignored
            }
            if row and cells != titles:
                rows[line] = row
    return rows


def _changes(row: _Row, day_first: bool | None) -> dict[str, Any]:
    if "name" not in row and row.keys() != {"groups", "schedule"}:
        raise EdgefaceError("the name is missing.")
    values: dict[str, Any] = {}
    for column, cell in row.items():
        is_cleared = cell.casefold() == _CLEAR
        if column == "name" and not cell.strip(string.punctuation):
            raise EdgefaceError(f'"{cell}" is not a name.')
        if column == "groups":
            values[column] = [] if is_cleared else _split(cell)
        elif column in ("valid_from", "valid_until"):
            values[column] = None if is_cleared else read_date(cell, day_first)
        elif column == "pin":
            if cell.isdecimal() and len(cell) < 4:
                raise EdgefaceError("the PIN is too short. Did the spreadsheet drop a leading 0?")
            values[column] = None if is_cleared else cell
        elif column == "suspended":
            if cell.casefold() not in _TRUTH:
                raise EdgefaceError(f'suspended is "{cell}"; write yes or no.')
            values[column] = _TRUTH[cell.casefold()]
    return values


def _split(cell: str) -> list[str]:
    if names := [name.strip() for name in re.split(r"[,;|\n]", cell) if name.strip()]:
        return names
    raise EdgefaceError(f'"{cell}" names no group.')


def _define_groups(admin: Admin, rows: dict[int, _Row]) -> None:
    defined: dict[str, Schedule] = {}
    for line, row in rows.items():
        if "schedule" in row:
            with _at(line):
                names = _split(row["groups"]) if "groups" in row else []
                if len(names) != 1 or names[0].casefold() == _CLEAR:
                    raise EdgefaceError(
                        "a schedule belongs to a group, so the row must name exactly one."
                    )
                schedule = parse_schedule(row["schedule"])
                if defined.setdefault(name_key(names[0]), schedule) != schedule:
                    raise EdgefaceError(f'"{names[0]}" has another schedule further up.')
                admin.groups.set(names[0], row["schedule"])


def read_date(text: str, day_first: bool | None = None) -> date:
    """Any usual way of writing a whole date, unless it could mean two days."""
    if re.match(r"\d{4}", text):
        orders = [False]
    elif day_first is None and not re.match(r"\d\d?\. ?\d\d?\.", text):
        orders = [False, True]
    else:
        orders = [day_first is not False]  # Dates with dots put the day first everywhere.
    try:
        if not re.search(r"(?<!\d)(19|2\d)\d\d", text):
            raise ValueError("no year")
        # Two defaults expose a date that lacks its day or its month.
        readings = {
            (first, dates.parse(text, default=default, dayfirst=first, ignoretz=True).date())
            for first in orders
            for default in (datetime(2001, 1, 1), datetime(2002, 3, 3))
        }
        if len(readings) > len(orders):
            raise ValueError("incomplete")
    except (ValueError, OverflowError) as error:
        raise EdgefaceError(f'"{text}" is not a whole date. Write it as 2027-01-31.') from error
    days = sorted({day for _, day in readings})
    if len(days) > 1:
        raise EdgefaceError(
            f'"{text}" could be {days[0]} or {days[1]}. Write it so.', cli_hint="Or use --dates."
        )
    return days[0]
