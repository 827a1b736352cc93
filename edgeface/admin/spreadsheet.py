"""Writes a timesheet as a spreadsheet in the .xlsx format.

The XML is written here because XlsxWriter, with a call for each cell, takes ten times as long.
"""

import functools
import itertools
import re
import string
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from typing import IO, Any
from xml.sax.saxutils import escape

import msgspec

from edgeface.admin.timesheets import Day, Timesheet, Total
from edgeface.errors import EdgefaceError

MOST_ROWS = 1_048_575  # Excel's limit, less the header.
_ROWS_A_PIECE = 2000
_DAY_ZERO = date(1899, 12, 30)
_NOT_IN_XML = re.compile("[\x00-\x1f\ufffe\uffff]")
_ROW = "\0"  # Stands for a row's number.
_STYLES = ["", *(f' s="{number}"' for number in range(1, 5))]
_WIDTHS = {"name": 28, "notes": 36, "person": 16, "external_id": 16}

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATION = f"{_SCHEMAS}/officeDocument/2006/relationships"
_PART = "application/vnd.openxmlformats-officedocument.spreadsheetml"


def _relations(*parts: tuple[str, str]) -> str:
    listed = "".join(
        f'<Relationship Id="r{number}" Type="{_RELATION}/{kind}" Target="{target}"/>'
        for number, (kind, target) in enumerate(parts, 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{listed}</Relationships>'


_FIXED_PARTS = {
    "[Content_Types].xml": f"""<Types xmlns="{_SCHEMAS}/package/2006/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Default Extension="xml" ContentType="application/xml"/>
<Override PartName="/xl/workbook.xml" ContentType="{_PART}.sheet.main+xml"/>
<Override PartName="/xl/styles.xml" ContentType="{_PART}.styles+xml"/>
<Override PartName="/xl/totals.xml" ContentType="{_PART}.worksheet+xml"/>
<Override PartName="/xl/days.xml" ContentType="{_PART}.worksheet+xml"/></Types>""",
    "_rels/.rels": _relations(("officeDocument", "xl/workbook.xml")),
    "xl/_rels/workbook.xml.rels": _relations(
        ("worksheet", "totals.xml"), ("worksheet", "days.xml"), ("styles", "styles.xml")
    ),
    "xl/workbook.xml": f"""<workbook {_MAIN} xmlns:r="{_RELATION}"><sheets>
<sheet name="Totals" sheetId="1" r:id="r1"/><sheet name="Days" sheetId="2" r:id="r2"/>
</sheets></workbook>""",
    # A cell's `s` picks a style: 0 plain, 1 bold, 2 a date, 3 a time, 4 two decimals.
    "xl/styles.xml": f"""<styleSheet {_MAIN}>
<numFmts><numFmt numFmtId="164" formatCode="yyyy-mm-dd"/></numFmts>
<fonts><font><sz val="11"/><name val="Calibri"/></font>
<font><b/><sz val="11"/><name val="Calibri"/></font></fonts>
<fills><fill><patternFill patternType="none"/></fill>
<fill><patternFill patternType="gray125"/></fill></fills><borders><border/></borders>
<cellStyleXfs><xf/></cellStyleXfs><cellXfs><xf/><xf fontId="1" applyFont="1"/>
<xf numFmtId="164" applyNumberFormat="1"/><xf numFmtId="21" applyNumberFormat="1"/>
<xf numFmtId="2" applyNumberFormat="1"/></cellXfs>
<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>""",
}


def write_workbook(sheet: Timesheet, out: IO[bytes]) -> None:
    if len(sheet.days) > MOST_ROWS:
        raise EdgefaceError(f"A spreadsheet holds {MOST_ROWS:,} rows. Choose fewer days, or CSV.")
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        for name, content in _FIXED_PARTS.items():
            book.writestr(name, content)
        for name, header, rows in (
            ("totals", Total.__struct_fields__, sheet.totals),
            ("days", Day.__struct_fields__, sheet.days),
        ):
            with book.open(f"xl/{name}.xml", "w") as part:
                for piece in _worksheet(header, rows):
                    part.write(piece.encode())


def _worksheet(header: Sequence[str], rows: Iterable[Day | Total]) -> Iterator[str]:
    widths = "".join(
        f'<col min="{number}" max="{number}" width="{_WIDTHS.get(title, 12)}" customWidth="1"/>'
        for number, title in enumerate(header, 1)
    )
    yield f"""<worksheet {_MAIN}><sheetViews><sheetView workbookViewId="0">
<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>
<cols>{widths}</cols><sheetData>"""
    columns = list(zip(string.ascii_uppercase, header, strict=False))
    yield _row(1, [_cell(letter, lambda text: _text(text, 1), title) for letter, title in columns])
    # Few values differ, so each is written out once, with a mark where its row's number goes.
    writers = [
        functools.cache(functools.partial(_cell, letter, _CELLS.get(title, _text)))
        for letter, title in columns
    ]
    numbers, remaining = itertools.count(2), iter(rows)
    while piece := list(itertools.islice(remaining, _ROWS_A_PIECE)):
        cells = map(map, writers, zip(*map(msgspec.structs.astuple, piece), strict=True))
        yield "".join(map(_row, itertools.islice(numbers, len(piece)), zip(*cells, strict=True)))
    yield "</sheetData></worksheet>"


def _row(number: int, cells: Iterable[str]) -> str:
    return f'<row r="{_ROW}">{"".join(cells)}</row>'.replace(_ROW, str(number))


def _cell(letter: str, write: Callable[[Any], str], value: object) -> str:
    """The standard lets a cell leave its place out, but not every reader does."""
    return "" if value is None or value == "" else f'<c r="{letter}{_ROW}"{write(value)}</c>'


def _text(text: str, style: int = 0) -> str:
    """Such a cell is never run as a formula."""
    return f'{_STYLES[style]} t="inlineStr"><is><t>{escape(_NOT_IN_XML.sub(" ", text))}</t></is>'


def _number(value: float, style: int = 0) -> str:
    return f"{_STYLES[style]}><v>{value:.10g}</v>"


def _time(text: str) -> str:
    return _number((int(text[:2]) * 3600 + int(text[3:5]) * 60 + int(text[6:])) / 86_400, 3)


_CELLS: dict[str, Callable[[Any], str]] = {
    "day": lambda text: _number((date.fromisoformat(text) - _DAY_ZERO).days, 2),
    "first_in": _time,
    "last_out": _time,
    "shifts": _number,
    "days": _number,
    "hours": lambda hours: _number(hours, 4),
}
