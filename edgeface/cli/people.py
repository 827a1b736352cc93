"""`people`."""

from argparse import Namespace
from typing import Any

from edgeface.cli import console
from edgeface.cli.state import open_admin
from edgeface.store.people import People, Person


def list_people(args: Namespace) -> int:
    with open_admin(args) as admin:
        people = People(admin.database).all(args.search)
    if args.json:
        for person in people:
            console.say_json(person.public())
    elif people:
        rows = [(p.name, p.id, p.samples, ", ".join(p.groups), _access(p)) for p in people]
        console.table(("NAME", "ID", "PHOTOS", "GROUPS", "ACCESS"), rows)
    else:
        console.say("Nobody matches." if args.search else "Nobody is enrolled.")
    return 0


def show(args: Namespace) -> int:
    with open_admin(args) as admin:
        return _show(People(admin.database).get(args.person), args.json)


def change(args: Namespace) -> int:
    changes: dict[str, Any] = {"name": args.name, "suspended": args.suspended}
    changes = {key: value for key, value in changes.items() if value is not None}
    if args.groups is not None:
        changes["groups"] = [] if args.groups.casefold() == "none" else args.groups.split(",")
    for key in ("valid_from", "valid_until"):
        if (text := getattr(args, key)) is not None:
            changes[key] = None if text == "none" else text
    if args.pin is not None:
        changes["pin"] = console.ask_secret("PIN") if args.pin else None
    if not changes:
        args.usage_error("name something to change")
    with open_admin(args) as admin:
        return _show(admin.people.change(args.person, **changes), args.json)


def remove(args: Namespace) -> int:
    with open_admin(args) as admin:
        person = People(admin.database).get(args.person)
        console.confirm(f'Erase "{person.name}", their photos and their name in the log?', args.yes)
        admin.people.erase(person.id)
    return console.result(args, {"person": person.id, "removed": True}, f"Erased {person.name}.")


def _access(person: Person) -> str:
    if person.suspended:
        return "suspended"
    limits = {"from": person.valid_from, "until": person.valid_until}
    return " ".join(f"{word} {day}" for word, day in limits.items() if day) or "active"


def _show(person: Person, as_json: bool) -> int:
    if as_json:
        console.say_json(person.public())
    else:
        rows = [
            ("Id", person.id),
            ("Enrolled", person.created[:10]),
            ("Photos", person.samples),
            ("Groups", ", ".join(person.groups) or "none"),
            ("Access", _access(person)),
            ("PIN", "set" if person.pin_hash else "none"),
        ]
        console.table(("Name", person.name), rows)
    return 0
