"""The options of `people`."""

import argparse
from typing import Any

from edgeface.cli.parser.common import add_command, add_flag, subcommands


def add_people(commands: Any) -> None:
    actions = subcommands(add_command(commands, "people", "", "add, list, change or erase people"))
    listing = add_command(actions, "list", "people:list_people", "list everyone")
    listing.add_argument("search", nargs="?", default="", metavar="TEXT", help="part of a name")
    listing.add_argument("--group", metavar="NAME", help="only its members")

    def about_one(name: str, handler: str, summary: str) -> argparse.ArgumentParser:
        command = add_command(actions, name, handler, summary)
        command.add_argument("person", metavar="NAME", help="a name or an id")
        return command

    about_one("show", "people:show", "show one person, and where they can enter now")
    add = add_command(actions, "add", "people:add", "add a person, who needs no photo")
    add.add_argument("person", metavar="NAME")
    add_flag(add, "--namesake", "they are not the person who already has this name")
    _add_details(add)
    change = about_one("set", "people:change", "rename a person or change their access")
    change.add_argument("--name", metavar="NEW")
    change.add_argument("--add-card", metavar="N", help="as --card, but keeps their other cards")
    change.add_argument(
        "--approve",
        dest="pending",
        action="store_const",
        const=False,
        help="admit someone who enrolled themselves",
    )
    _add_details(change)

    about_one("photos", "person_data:list_photos", "list their photos")
    photo = about_one("delete-photo", "person_data:delete_photo", "delete one of their photos")
    photo.add_argument("number", metavar="N", type=int, help="as `people photos` lists it")
    face = about_one("erase-face", "person_data:erase_face", "erase their face, and keep the rest")
    export = about_one("export", "person_data:export", "save all that is held on them")
    export.add_argument("file", metavar="FILE", help="a ZIP file to write")
    remove = about_one("remove", "person_data:remove", "erase a person for good")
    for command in (photo, face, export, remove):
        add_flag(command, "--yes", "do not ask for confirmation")

    roster = add_command(
        actions, "import", "roster:import_people", "read people and rules from a CSV file"
    )
    roster.add_argument("file", metavar="FILE")
    roster.add_argument("--ignore", action="append", default=[], metavar="COLUMN")
    roster.add_argument("--dates", choices=("dmy", "mdy"), help="how to read 01/02/2027")
    add_flag(roster, "--update-only", "refuse the file if it names anyone new")
    add_flag(roster, "--dry-run", "list what would change, and change nothing")


def _add_details(command: argparse.ArgumentParser) -> None:
    state = command.add_mutually_exclusive_group()
    state.add_argument("--suspend", dest="suspended", action="store_const", const=True)
    state.add_argument("--resume", dest="suspended", action="store_const", const=False)
    option = command.add_argument
    option("--groups", metavar="A,B", help="or none, which leaves no access")
    option("--valid-from", metavar="WHEN", help="the first day, 2027-01-31T13:00, or none")
    option("--valid-until", metavar="WHEN", help="the last day, 2027-01-31T17:00, or none")
    option(
        "--card",
        action="append",
        metavar="N",
        help="replaces their cards; may be repeated. `present` reads one at the door; or none",
    )
    option("--reader-at", metavar="STATION", help="where a card is presented; else the main one")
    option("--number", metavar="N", help="typed before the PIN, in place of a face; or none")
    option("--pin", action=argparse.BooleanOptionalAction, help="asks for it, or clears it")
    option("--external-id", metavar="X", help="their id in a membership system, or none")
    option("--consent", metavar="TEXT", help="what they agreed to or where it is filed, or none")
