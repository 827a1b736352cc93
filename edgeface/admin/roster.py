"""Imports people and their rules from a membership list: whole or not at all."""

import contextlib
import functools
import re
import string
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime, time
from typing import Any

from edgeface.access.schedule import parse_schedule
from edgeface.admin.dates import read_limit
from edgeface.admin.roster_file import KEYS, MOST_BYTES, Row, at_line, read_rows
from edgeface.admin.service import Admin
from edgeface.errors import ConflictError, EdgefaceError, NotFoundError
from edgeface.passwords import check_pin, hash_pin
from edgeface.store.groups import Groups
from edgeface.store.names import name_key
from edgeface.store.people import People, Person
from edgeface.store.urgency import give_way, giving_way

__all__ = ["MOST_BYTES", "Imported", "import_roster"]

MOST_PINS = 5000  # Each takes a tenth of a second or more to hash.
_CLEAR = "none"
_TRUTH = dict.fromkeys(("yes", "y", "true", "1", "x"), True)
_TRUTH |= dict.fromkeys(("no", "n", "false", "0"), False)


@dataclass
class Imported:
    """What an import did, or in a dry run would do. People are listed by name."""

    dry_run: bool = False
    created: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)  # Found, be they changed or not.
    # A `line`, a `name`, an `action` (add, change or group), and each field's old and new value.
    changes: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class _UndoError(Exception):
    pass


def import_roster(
    admin: Admin,
    text: str,
    ignore: Collection[str] = (),
    day_first: bool | None = None,
    *,
    update_only: bool = False,
    dry_run: bool = False,
) -> Imported:
    """An empty cell changes nothing, since clearing a limit widens access. `none` clears."""
    roster = _Roster(admin, read_rows(text, ignore), day_first, update_only)

    def rehearse() -> Imported:
        with contextlib.suppress(_UndoError), admin.database.writing():
            result = roster.apply(dict.fromkeys(roster.pins, "not hashed yet"))
            raise _UndoError
        result.dry_run = True
        return result

    def write() -> Imported:
        with admin.database.writing():
            return roster.apply(hashes)

    if dry_run:
        return giving_way(admin.database, rehearse)
    if roster.pins:  # A mistake on the last line must not wait for every PIN's hash.
        giving_way(admin.database, rehearse)
    hashes = {line: hash_pin(pin) for line, pin in roster.pins.items()}
    return giving_way(admin.database, write)


class _Roster:
    def __init__(
        self, admin: Admin, rows: dict[int, Row], day_first: bool | None, update_only: bool
    ) -> None:
        self._admin, self._people = admin, People(admin.database)
        self._rows, self._day_first, self._update_only = rows, day_first, update_only
        self._midnights = 0
        self.pins: dict[int, str] = {}
        self._values: dict[int, dict[str, Any]] = {}
        for line, row in rows.items():
            with at_line(line):
                if row.keys() & set(KEYS):
                    self._values[line] = admin.people.prepared(self._read(line, row))
                elif not {"groups", "schedule"} <= row.keys() <= {"groups", "schedule", "doors"}:
                    raise EdgefaceError("the name is missing.")
        self._names = Counter(name_key(v["name"]) for v in self._values.values() if "name" in v)

    def apply(self, pin_hashes: Mapping[int, str]) -> Imported:
        result = Imported()
        self._define_groups(result)
        saved: dict[int, tuple[Person | None, Person]] = {}
        default_groups = functools.cache(self._admin.doors.groups_for_newcomers)
        for line, known in self._match().items():
            with self._at(line):
                values = self._for(known, self._values[line])
                if known is None and "groups" not in values:
                    values["group_ids"] = default_groups()
                values |= {"pin_hash": pin_hashes[line]} if line in pin_hashes else {}
                saved[line] = known, self._admin.people.save(known, values, checks_keys=False)
        for line, (known, person) in saved.items():
            with self._at(line):  # Only now, since two people may have swapped cards.
                self._admin.people.check_keys(known, person)
            (result.updated if known else result.created).append(person.name)
            if changes := self._admin.changes_between(known, person):
                action = "change" if known else "add"
                result.changes.append(
                    {"line": line, "name": person.name, "action": action, "fields": changes}
                )
        if self._midnights:
            result.notes.append(
                f"A valid_until at 00:00 was read as the whole of that day ({self._midnights}), "
                "as spreadsheets mean it. For the midnight itself, write 2027-01-31T00:00."
            )
        return result

    def _at(self, line: int) -> contextlib.AbstractContextManager[None]:
        give_way(self._admin.database)
        return at_line(line)

    def _match(self) -> dict[int, Person | None]:
        """Whom each line means, as things stood before the import. None for a newcomer."""
        matches: dict[int, Person | None] = {}
        lines: dict[tuple[str, str], int] = {}
        for line, values in self._values.items():
            with self._at(line):
                matches[line] = known = self._find(self._rows[line], values)
                if known is None:
                    self._check_newcomer(values)
                outer = values.get("external_id")
                keys = [("id", known.id)] if known else []
                keys += [("outer", outer)] if outer else []
                keys += [] if known or outer else [("name", name_key(values["name"]))]
                for key in keys:
                    if lines.setdefault(key, line) != line:
                        raise EdgefaceError(
                            f'"{values.get("name") or key[1]}" is also on line {lines[key]}. '
                            "Two people need an external_id each."
                        )
        return matches

    def _find(self, row: Row, values: dict[str, Any]) -> Person | None:
        if "person" in row:
            return self._people.get(row["person"])
        outer, name = values.get("external_id"), values.get("name")
        if not outer:
            if name is None:
                raise EdgefaceError("the name is missing.")
            return self._people.find(name)
        if holders := self._people.holding("external_id", outer):
            if len(holders) > 1:
                ids = ", ".join(holder.id for holder in holders)
                raise ConflictError(f"{ids} all have the external id {outer}. Leave it to one.")
            return holders[0]
        namesakes = self._people.named(name) if name else []
        for other in namesakes:
            if other.external_id and _loosely(other.external_id) == _loosely(outer):
                raise ConflictError(
                    f'"{other.name}" has the external id {other.external_id}, not {outer}. '
                    "Did the spreadsheet change it?"
                )
        unlinked = [person for person in namesakes if not person.external_id]
        if unlinked and (len(unlinked) > 1 or self._names[name_key(unlinked[0].name)] > 1):
            raise ConflictError(
                f'it is unclear which "{name}" is {unlinked[0].id}, who is already enrolled. '
                "Give them their external id first."
            )
        return next(iter(unlinked), None)

    def _check_newcomer(self, values: dict[str, Any]) -> None:
        outer, name = values.get("external_id"), values.get("name")
        if outer and (self._update_only or name is None):
            nameless = "" if name else ", and the row has no name for a newcomer"
            raise NotFoundError(f"Nobody has the external id {outer}{nameless}.")
        if self._update_only:
            self._people.get(values["name"])  # Raises, naming the nearest.

    def _for(self, known: Person | None, values: dict[str, Any]) -> dict[str, Any]:
        """Less what differs only as a spreadsheet makes it differ."""
        values = dict(values)
        if known and name_key(values.get("name", known.id)) in (name_key(known.name), known.id):
            values.pop("name", None)
        if known and known.number and values.get("number") == known.number.lstrip("0"):
            del values["number"]
        return values

    def _read(self, line: int, row: Row) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for column, cell in row.items():
            is_cleared = cell.casefold() == _CLEAR
            if column == "name":
                if not cell.strip(string.punctuation):
                    raise EdgefaceError(f'"{cell}" is not a name.')
                values[column] = cell
            elif column == "groups":
                values[column] = [] if is_cleared else _split(cell)
            elif column == "cards":
                values[column] = [] if is_cleared else _cards(cell)
            elif column == "suspended":
                if cell.casefold() not in _TRUTH:
                    raise EdgefaceError(f'suspended is "{cell}"; write yes or no.')
                values[column] = _TRUTH[cell.casefold()]
            elif column in ("person", "schedule", "doors"):
                continue
            elif is_cleared or (column == "consent" and _TRUTH.get(cell.casefold()) is False):
                values[column] = None
            elif column in ("valid_from", "valid_until"):
                values[column] = self._limit(column, cell)
            elif column == "pin":
                self._keep_pin(line, _whole(cell))
            else:
                values[column] = cell if column == "consent" else _whole(cell)
        return values

    def _limit(self, column: str, cell: str) -> date:
        try:
            limit = read_limit(cell, self._admin.config.timezone, self._day_first)
        except EdgefaceError as error:
            error.cli_hint = "Or use --dates." if "could be" in str(error) else ""
            raise
        # A spreadsheet puts a space and midnight after a date that it holds as a moment.
        is_padded = re.search(r" (0?0:00(:00(\.0+)?)?|12:00(:00)? ?am)$", cell, re.IGNORECASE)
        if is_padded and isinstance(limit, datetime) and limit.time() == time.min:
            self._midnights += column == "valid_until"
            return limit.date()
        return limit

    def _keep_pin(self, line: int, pin: str) -> None:
        if pin.isdecimal() and len(pin) < 4:
            raise EdgefaceError("the PIN is too short. Did the spreadsheet drop a leading 0?")
        check_pin(pin)
        self.pins[line] = pin
        if len(self.pins) > MOST_PINS:
            raise EdgefaceError(f"a file may set at most {MOST_PINS:,} PINs.")

    def _define_groups(self, result: Imported) -> None:
        defined: dict[tuple[str, str], object] = {}
        groups = Groups(self._admin.database)
        for line, row in self._rows.items():
            if not row.keys() & {"schedule", "doors"}:
                continue
            with self._at(line):
                names = _split(row["groups"]) if "groups" in row else []
                if len(names) != 1 or names[0].casefold() == _CLEAR:
                    raise EdgefaceError(
                        "a schedule and doors belong to a group, so the row must name exactly one."
                    )
                doors = _split(row["doors"]) if "doors" in row else None
                given = {
                    "another schedule": "schedule" in row and parse_schedule(row["schedule"]),
                    "other doors": doors and set(map(name_key, doors)),
                }
                count = len(defined)
                for what, value in given.items():
                    if value and defined.setdefault((name_key(names[0]), what), value) != value:
                        raise EdgefaceError(f'"{names[0]}" has {what} further up.')
                if len(defined) == count:
                    continue
                before = groups.find(names[0])
                schedule = row.get("schedule") or groups.get(names[0]).schedule
                group = self._admin.groups.set(names[0], schedule, doors)
                if changes := self._admin.changes_between(before, group):
                    result.changes.append(
                        {"line": line, "name": group.name, "action": "group", "fields": changes}
                    )


def _split(cell: str) -> list[str]:
    if names := [name.strip() for name in re.split(r"[,;|\n]", cell) if name.strip()]:
        return names
    raise EdgefaceError(f'"{cell}" names nothing.')


def _cards(cell: str) -> list[str]:
    # Read as a list, 1,234,567 would let in the holders of three other cards.
    if re.fullmatch(r"\d{1,3}(,\d{3})+|\d+,\d{1,2}|\d{1,3},\d{5}", cell):
        raise EdgefaceError(
            f'"{cell}" could be one card or several. Write digits only, with | between cards.'
        )
    return [_whole(card) for card in _split(_whole(cell))]


def _whole(cell: str) -> str:
    """Digits that a spreadsheet took for a quantity."""
    if re.fullmatch(r"\d[.,]\d+E\+\d+|\dE\+\d+", cell, re.IGNORECASE):
        raise EdgefaceError(f'the spreadsheet rounded "{cell}". Format that column as text.')
    return re.sub(r"^(\d+)\.0$", r"\1", cell)


def _loosely(external_id: str) -> str:
    return re.sub(r"[\s,.]", "", external_id.casefold()).lstrip("0")
