"""The options of `present` and `timesheet`."""

import argparse
from typing import Any

from edgeface.cli.parser.common import add_command, add_flag

_PERIOD = {"--since": "as for log; else this month", "--until": "a bare date includes that day"}
_TIME = "on the site's clock, such as '2027-01-31 17:30'"


def add_timesheet(commands: Any) -> None:
    present = add_command(commands, "present", "timesheet:present", "show who is on site now")
    sheet = add_command(commands, "timesheet", "timesheet:show", "show, export or correct hours")
    actions = sheet.add_subparsers(title="corrections", metavar="COMMAND")
    entries = add_command(actions, "entries", "timesheet:entries", "list a person's check-ins")
    add = add_command(actions, "add", "timesheet:add", "add a forgotten check-in or check-out")
    correct = add_command(actions, "correct", "timesheet:correct", "change an entry")
    remove = add_command(actions, "remove", "timesheet:remove", "strike an entry out")

    sheet.add_argument("--person", metavar="NAME")
    for command, default in ((sheet, None), (entries, argparse.SUPPRESS)):
        for name, summary in _PERIOD.items():
            command.add_argument(name, metavar="WHEN", default=default, help=summary)
    add_flag(sheet, "--totals", "a line for each person, in place of one for each day")
    for command in (present, sheet):
        add_flag(command, "--csv", "print CSV")
    sheet.add_argument("--xlsx", metavar="FILE", help="write a spreadsheet, with totals and days")

    for command in (entries, add, correct, remove):
        command.add_argument("person", metavar="NAME")
    add.add_argument("direction", choices=("in", "out"))
    add.add_argument("time", metavar="TIME", help=_TIME)
    for command in (correct, remove):
        command.add_argument("entry", metavar="ENTRY", help="as `timesheet entries` lists it")
    correct.add_argument("--direction", choices=("in", "out"))
    correct.add_argument("--time", help=_TIME)
    for command in (add, correct, remove):
        command.add_argument("--note", default="", help="why")
