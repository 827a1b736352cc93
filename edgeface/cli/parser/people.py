"""The options of `people`."""

import argparse
from typing import Any

from edgeface.cli.parser.common import (
    add_command,
    add_flag,
    subcommands,
)


def add_people(commands: Any) -> None:
    actions = subcommands(add_command(commands, "people", "", "list, show, change or erase people"))
    listing = add_command(actions, "list", "people:list_people", "list everyone")
    listing.add_argument("search", nargs="?", default="", metavar="TEXT", help="part of a name")
    show = add_command(actions, "show", "people:show", "show one person")
    change = add_command(actions, "set", "people:change", "rename a person or change their access")
    remove = add_command(actions, "remove", "people:remove", "erase a person for good")
    for command in (show, change, remove):
        command.add_argument("person", metavar="NAME", help="a name or an id")
    add_flag(remove, "--yes", "do not ask for confirmation")
    change.add_argument("--name", metavar="NEW")
    state = change.add_mutually_exclusive_group()
    state.add_argument("--suspend", dest="suspended", action="store_const", const=True)
    state.add_argument("--resume", dest="suspended", action="store_const", const=False)
    change.add_argument("--groups", metavar="A,B", help="or none, which leaves no access")
    change.add_argument("--valid-from", metavar="DATE", help="the first day, or none")
    change.add_argument("--valid-until", metavar="DATE", help="the last day, or none")
    change.add_argument(
        "--pin", action=argparse.BooleanOptionalAction, help="asks for it, or clears it"
    )
    roster = add_command(
        actions, "import", "door:import_people", "read people and rules from a CSV file"
    )
    roster.add_argument("file", metavar="FILE")
    roster.add_argument("--ignore", action="append", default=[], metavar="COLUMN")
    roster.add_argument("--dates", choices=("dmy", "mdy"), help="how to read 01/02/2027")
