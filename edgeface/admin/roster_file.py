"""Finds the table in a CSV file as spreadsheets save it, a row at a time."""

import csv
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from edgeface.errors import EdgefaceError
from edgeface.store.people import MOST_PEOPLE

MOST_BYTES = 20_000_000
MOST_ROWS = MOST_PEOPLE + 1000  # A row may also define a group.
KEYS = ("name", "external_id", "person")
COLUMNS = (
    *KEYS,
    *("groups", "schedule", "doors", "valid_from", "valid_until", "suspended"),
    *("cards", "number", "pin", "consent"),
)
_ALIASES = {
    "full_name": "name",
    "member_id": "external_id",
    "membership_id": "external_id",
    "group": "groups",
    "door": "doors",
    "valid_to": "valid_until",
    "card": "cards",
    "card_number": "cards",
}
_MOST_TITLE_ROWS = 30
_MOST_LINES = 1_100_000  # A spreadsheet may save all of its 1,048,576 rows, empty or not.
_MOST_LINE_CHARACTERS = 20_000
_MOST_COLUMNS = 1000
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")

Row = dict[str, str]  # The cells that are not empty, by column.


@contextmanager
def at_line(line: int) -> Iterator[None]:
    try:
        yield
    except EdgefaceError as error:
        message = f"Nothing was imported. Line {line}: {error}"
        raise type(error)(message, cli_hint=error.cli_hint) from error


def read_rows(text: str, ignore: Collection[str]) -> dict[int, Row]:
    """By the number of their line."""
    if max(text.count("\n"), text.count("\r")) > _MOST_LINES:
        raise _too_long()
    try:
        return dict(_rows(text, set(map(_column, ignore))))
    except csv.Error as error:
        raise EdgefaceError(f"Nothing was imported. The file is not valid CSV: {error}.") from error


def _rows(text: str, ignored: set[str]) -> Iterator[tuple[int, Row]]:
    delimiter, header_line = _find_header(text)
    table = _table(text, delimiter)
    titles = next(cells for line, cells in table if line == header_line)
    columns = list(map(_column, titles))
    with at_line(header_line):
        _check_titles(titles, columns, ignored)
    count = 0
    for line, cells in table:
        if cells == titles:
            continue
        row = {key: cell for key, cell in zip(columns, cells, strict=False) if cell}
        if "" in row or any(cells[len(columns) :]):
            with at_line(line):
                raise EdgefaceError(
                    f'a cell has no column title. Quote any text that holds "{delimiter}".'
                )
        if any("\n" in row.get(key, "") or "\r" in row.get(key, "") for key in KEYS):
            with at_line(line):
                raise EdgefaceError("a name runs over several lines. Is a quotation mark unclosed?")
        if row := {key: cell for key, cell in row.items() if key not in ignored}:
            if (count := count + 1) > MOST_ROWS:
                raise _too_long()
            yield line, row


def _check_titles(titles: list[str], columns: list[str], ignored: set[str]) -> None:
    for title, column in zip(titles, columns, strict=True):
        if column in ignored or not column:
            continue
        if column not in COLUMNS:  # A misspelt limit must not pass as no limit.
            raise EdgefaceError(
                f'"{title}" is not one of {", ".join(COLUMNS)}. Rename it.',
                cli_hint="Or use --ignore.",
            )
        if columns.count(column) > 1:
            raise EdgefaceError(f'there are two "{title}" columns.')


def _find_header(text: str) -> tuple[str, int]:
    """The delimiter and the line, chosen by which of them show the most known titles."""
    candidates = []
    for delimiter in ",;\t|":
        for _, (line, cells) in zip(range(_MOST_TITLE_ROWS), _table(text, delimiter), strict=False):
            titles = set(map(_column, cells))
            if titles & set(KEYS):
                candidates.append((len(titles & set(COLUMNS)), -line, delimiter))
    if not candidates:
        raise EdgefaceError(
            'Nothing was imported. No header row has a "name" or "external_id" column: '
            f"{', '.join(COLUMNS)}."
        )
    _, line, delimiter = max(candidates, key=lambda candidate: candidate[:2])
    return delimiter, -line


def _table(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty."""
    reader = csv.reader(_lines(text), delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        if any(cells[_MOST_COLUMNS:]):
            with at_line(reader.line_num):
                raise EdgefaceError(f"there are more than {_MOST_COLUMNS:,} columns.")
        if any(cells):
            yield reader.line_num, [cell.strip() for cell in cells[:_MOST_COLUMNS]]


def _lines(text: str) -> Iterator[str]:
    for number, line in enumerate(_LINE.finditer(text), 1):
        if line.end() - line.start() > _MOST_LINE_CHARACTERS:
            with at_line(number):
                raise EdgefaceError(f"it is longer than {_MOST_LINE_CHARACTERS:,} characters.")
        yield line[0]


def _column(title: str) -> str:
    plain = re.sub(r"[\s_-]+", "_", title.strip().casefold())
    return _ALIASES.get(plain, plain)


def _too_long() -> EdgefaceError:
    return EdgefaceError(f"Nothing was imported. The file has more than {MOST_ROWS:,} rows.")
