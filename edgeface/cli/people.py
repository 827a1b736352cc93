"""`people list`, `show`, `add` and `set`."""

from argparse import Namespace
from typing import Any

from edgeface.admin.dates import limit_text
from edgeface.admin.service import Admin
from edgeface.cli import console
from edgeface.cli.cards import confirmed_card
from edgeface.cli.state import is_none, open_admin, split_list
from edgeface.errors import ConflictError
from edgeface.store.groups import Groups
from edgeface.store.people import People, Person

_CLEARABLE = ("valid_from", "valid_until", "number", "external_id", "consent")


def list_people(args: Namespace) -> int:
    with open_admin(args) as admin:
        group = Groups(admin.database).get(args.group).id if args.group else None
        people = People(admin.database).all(args.search, group_id=group)
    if args.json:
        for person in people:
            console.say_json(person.public())
    elif people:
        rows = [(p.name, p.id, p.samples, ", ".join(p.groups), _state(p)) for p in people]
        console.table(("NAME", "ID", "PHOTOS", "GROUPS", "ACCESS"), rows)
    else:
        console.say("Nobody matches." if args.search or group else "Nobody is enrolled.")
    return 0


def show(args: Namespace) -> int:
    with open_admin(args) as admin:
        return _show(admin, People(admin.database).get(args.person), args.json)


def add(args: Namespace) -> int:
    with open_admin(args) as admin:
        if not args.namesake and (known := People(admin.database).named(args.person)):
            raise ConflictError(
                f'Someone is already enrolled as "{known[0].name}".',
                cli_hint="Use `people set`, or --namesake for another person of that name.",
            )
        changes = _changes(admin, args, None)
        person = admin.people.add(args.person, namesake=args.namesake, **changes)
        return _show(admin, person, args.json)


def change(args: Namespace) -> int:
    if args.card and args.add_card:
        args.usage_error("choose --card or --add-card")
    with open_admin(args) as admin:
        person = People(admin.database).get(args.person)
        if not (changes := _changes(admin, args, person)):
            args.usage_error("name something to change")
        # A card that was taken away while this one waited to be presented must not come back.
        was = {"cards": list(person.cards)} if args.add_card else None
        return _show(admin, admin.people.change(person.id, was=was, **changes), args.json)


def _changes(admin: Admin, args: Namespace, person: Person | None) -> dict[str, Any]:
    given = {key: value for key, value in vars(args).items() if value is not None}
    changes: dict[str, Any] = {k: given[k] for k in ("name", "suspended", "pending") if k in given}
    changes |= {k: None if is_none(given[k]) else given[k] for k in _CLEARABLE if k in given}
    if "groups" in given:
        changes["groups"] = split_list(args.groups)
    if cards := args.card or ([args.add_card] if "add_card" in given else []):
        kept = person.cards if person and args.add_card else ()
        lost = set(person.cards if person else ()) - {*kept, *cards}
        name = person.name if person else args.person
        changes["cards"] = [
            confirmed_card(admin, args.reader_at, name, lost) if card == "present" else card
            for card in (*kept, *cards)
            if not is_none(card)
        ]
    if "pin" in given:
        changes["pin"] = console.ask_secret("PIN") if args.pin else None
    return changes


def _state(person: Person) -> str:
    if person.suspended or person.pending:
        return "suspended" if person.suspended else "awaits approval"
    limits = {"from": person.valid_from, "until": person.valid_until}
    words = " ".join(f"{word} {limit_text(limit)}" for word, limit in limits.items() if limit)
    return (words or "active") if person.groups else f"no group {words}".rstrip()


def _show(admin: Admin, person: Person, as_json: bool) -> int:
    standing, consent = admin.people.standing(person), person.consent
    if as_json:
        console.say_json(person.public() | standing.public())
        return 0
    rows = [
        ("Id", person.id),
        ("External id", person.external_id),
        ("Enrolled", person.created[:10]),
        ("Consent", consent and f"{consent.time[:10]}, by {consent.recorded_by}: {consent.text}"),
        ("Photos", str(person.samples)),
        ("Cards", ", ".join(person.cards)),
        ("Number", person.number),
        ("PIN", "set" if person.pin_hash else "none"),
        ("Groups", ", ".join(person.groups) or "none"),
        ("Access", _state(person)),
        ("Now", standing.line),
    ]
    console.table(("Name", person.name), [row for row in rows if row[1]])
    return 0
