"""Results go to stdout; progress, warnings and errors go to stderr."""

import getpass
import io
import json
import logging
import os
import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence
from datetime import datetime, tzinfo
from typing import Any

from edgeface.errors import EdgefaceError
from edgeface.events import Event


def set_up() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.basicConfig(format="edgeface: %(message)s", level=logging.WARNING)
    logging.getLogger("edgeface").setLevel(logging.INFO)


def say(line: str) -> None:
    print(line, flush=True)


def say_json(record: Any) -> None:
    # Escapes keep the line valid JSON in any locale, and for file names that are not text.
    say(json.dumps(record))


def result(args: Namespace, record: Any, line: str) -> int:
    """Report a success in the form that was asked for."""
    say_json(record) if args.json else say(line)
    return 0


def listing(
    args: Namespace,
    records: Sequence[Any],
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    if_none: str,
) -> int:
    """A line of JSON for each record, or a table."""
    if args.json:
        for record in records:
            say_json(record)
    else:
        table(header, rows) if records else say(if_none)
    return 0


def removed(args: Namespace, name: str) -> int:
    return result(args, {"name": name, "removed": True}, f"Removed {name}.")


def discard_output() -> None:
    """Once stdout's reader has gone, so that flushing it at exit does not fail too."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def complain(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    say("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells))


def confirm(question: str, already: bool) -> None:
    if already:
        return
    if not sys.stdin.isatty():
        raise EdgefaceError(f"Nothing was changed. Add --yes to confirm: {question}")
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise EdgefaceError("Nothing was changed.")


def ask_secret(what: str, twice: bool = True) -> str:
    """From the terminal or a pipe, never from an argument, which other users could read."""
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    secret = getpass.getpass(f"{what}: ")
    if twice and getpass.getpass(f"{what} again: ") != secret:
        raise EdgefaceError("The two differ. Nothing was changed.")
    return secret


def event_line(event: Event, zone: tzinfo | None, with_device: bool) -> str:
    moment = datetime.fromisoformat(event.time).astimezone(zone)
    notes = [event.reason, event.count, event.matcher and f"{event.matcher} {event.score or ''}"]
    notes.append(event.clock and f"clock {event.clock}")
    detail = ", ".join(str(note).strip() for note in notes if note)
    subject = " ".join(filter(None, [event.name, detail and f"({detail})"]))
    device = f"{event.device:<10}  " if with_device else ""
    return f"{moment:%Y-%m-%d %H:%M:%S}  {device}{event.type:<11}  {subject}".rstrip()
