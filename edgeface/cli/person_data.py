"""`people photos`, `delete-photo`, `erase-face`, `export` and `remove`."""

import tempfile
from argparse import Namespace
from pathlib import Path

from edgeface.cli import console
from edgeface.cli.state import open_admin
from edgeface.errors import EdgefaceError, NotFoundError
from edgeface.store.people import People
from edgeface.store.samples import Samples


def list_photos(args: Namespace) -> int:
    with open_admin(args) as admin:
        photos = Samples(admin.database).photos(People(admin.database).get(args.person).id)
    records = [{"number": number, **photo._asdict()} for number, photo in enumerate(photos)]
    rows = [(r["number"], r["origin"], str(r["added"])[:10]) for r in records]
    return console.listing(args, records, ("N", "FROM", "ADDED"), rows, "They have no photo.")


def delete_photo(args: Namespace) -> int:
    with open_admin(args) as admin:
        person = People(admin.database).get(args.person)
        photo = dict(enumerate(Samples(admin.database).photos(person.id))).get(args.number)
        if photo is None:
            raise NotFoundError(
                f'"{person.name}" has no photo {args.number}.', cli_hint="See: people photos NAME"
            )
        console.confirm(f'Delete photo {args.number} of "{person.name}"?', args.yes)
        person = admin.people.delete_photo(person.id, args.number, photo.digest)
    return console.result(args, person.public(), f"Deleted. Photos left: {person.samples}.")


def erase_face(args: Namespace) -> int:
    with open_admin(args) as admin:
        person = People(admin.database).get(args.person)
        console.confirm(f'Erase every photo of "{person.name}", on every door?', args.yes)
        person = admin.people.erase_face(person.id)
        line = f"Erased the face of {person.name}. {admin.people.standing(person).line}"
    return console.result(args, person.public(), line)


def export(args: Namespace) -> int:
    target = Path(args.file)
    with open_admin(args) as admin:
        person = People(admin.database).get(args.person)
        if target.is_dir() or not target.absolute().parent.is_dir():
            raise EdgefaceError(f"{target} must be a file's name, in a folder that exists.")
        if target.resolve().parent == admin.config.data_dir.resolve():
            raise EdgefaceError("Save it outside the data folder, where erasure would miss it.")
        console.confirm(f"Replace {target}?", args.yes or not target.exists())
        # Readable only by its owner, and whole or not there.
        with tempfile.TemporaryDirectory(dir=target.absolute().parent) as folder:
            draft = Path(folder, "export")
            draft.touch(0o600)
            with draft.open("wb") as file:
                admin.people.export(person.id, file)
            draft.replace(target)
    record = {"person": person.id, "file": str(target)}
    return console.result(args, record, f"Saved all that is held on {person.name} to {target}.")


def remove(args: Namespace) -> int:
    with open_admin(args) as admin:
        person = People(admin.database).get(args.person)
        console.confirm(f'Erase "{person.name}", their photos and their name in the log?', args.yes)
        admin.people.erase(person.id)
    return console.result(args, {"person": person.id, "removed": True}, f"Erased {person.name}.")
