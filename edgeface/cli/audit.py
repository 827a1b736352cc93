"""`audit`."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterable
from datetime import datetime
from zoneinfo import ZoneInfo

import msgspec

from edgeface.admin.reports import csv_lines, local_time, read_moment
from edgeface.cli import console
from edgeface.cli.state import open_admin
from edgeface.store.audit import Audit, AuditEntry
from edgeface.store.people import People


def audit(args: Namespace) -> int:
    if args.csv and args.json:
        args.usage_error("choose --csv or --json")
    with open_admin(args) as admin:
        subject = People(admin.database).get(args.person).id if args.person else None
        zone = admin.config.zone
        since = read_moment(args.since, False, zone) if args.since else None
        entries: Iterable[AuditEntry] = Audit(admin.database).oldest_first(subject, since)
        if args.csv:
            admin.note_export("audit")
            rows = (
                (*msgspec.structs.astuple(e)[:-1], _changes(e), local_time(e.time, zone))
                for e in entries
            )
            lines = csv_lines((*AuditEntry.__struct_fields__, "local_time"), rows)
            sys.stdout.buffer.writelines(line.encode() for line in lines)
        elif args.json:
            sys.stdout.buffer.writelines(msgspec.json.encode(e) + b"\n" for e in entries)
        else:
            for entry in entries:
                console.say(_line(entry, zone))
    return 0


def _line(entry: AuditEntry, zone: ZoneInfo | None) -> str:
    moment = datetime.fromisoformat(entry.time).astimezone(zone)
    who = f"{entry.actor} ({entry.via}, {entry.device})"
    what = "  ".join(filter(None, [entry.action, entry.name or entry.subject, _changes(entry)]))
    return f"{moment:%Y-%m-%d %H:%M:%S}  {who}  {what}"


def _changes(entry: AuditEntry) -> str:
    def text(value: object) -> str:
        return json.dumps(value, ensure_ascii=False)

    return "; ".join(f"{k}: {text(old)} -> {text(new)}" for k, (old, new) in entry.changes.items())
