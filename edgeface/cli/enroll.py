"""`enroll`."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from edgeface.admin.actor import system_user
from edgeface.api import Edgeface
from edgeface.cli import console
from edgeface.errors import EdgefaceError, PhotoError
from edgeface.gallery.enrolment import CAPTURES, Capture, Enrolled
from edgeface.gallery.folders import is_for_strangers, loose_files, people_in
from edgeface.store.names import clean_name


def enroll(args: Namespace) -> int:
    ways = sum(map(bool, (args.photos, args.source, args.folder)))
    if ways != 1 or (args.name is None) != bool(args.folder):
        args.usage_error("give NAME PHOTO..., or NAME --source S, or --folder DIR")
    with Edgeface(args.config, actor=system_user("cli")) as app:
        if args.source:
            return _from_source(app, args)
        if not args.folder:
            return _from_photos(app, [(clean_name(args.name), file) for file in args.photos], args)
        people = people_in(Path(args.folder))
        for name in list(filter(is_for_strangers, people)):
            del people[name]
            console.complain(
                f"{Path(args.folder, name)}: skipped, as other products keep strangers under that "
                "name. If it is one person, use: enroll NAME PHOTO..."
            )
        for name in (name for name, files in people.items() if not files):
            console.complain(f"{Path(args.folder, name)}: skipped, as it holds no photos")
        for file in loose_files(Path(args.folder)):
            console.complain(f"{file}: skipped, as it is in no person's sub-folder")
        jobs = [(name, str(file)) for name, files in people.items() for file in files]
        return _from_photos(app, jobs, args)


def _from_photos(app: Edgeface, jobs: Sequence[tuple[str, str]], args: Namespace) -> int:
    names: dict[str, str] = {}
    added = refused = 0
    shown = tqdm(jobs, unit="photo", leave=False, disable=None if jobs[3:] else True)
    for (_, file), result in zip(shown, app.enroll_each(jobs, force=args.force), strict=True):
        if isinstance(result, Enrolled):
            names[result.person.id] = result.person.name
            added += result.added
            _report(file, result, args.json)
        elif isinstance(result, PhotoError) or args.folder:
            refused += 1
            tqdm.write(f"{file}: refused: {result.for_terminal()}", sys.stderr)
            if args.json:
                reason = result.reason if isinstance(result, PhotoError) else "error"
                console.say_json({"file": file, "error": str(result), "reason": reason})
        else:
            raise result
    if not args.json:
        who = next(iter(names.values())) if len(names) == 1 else f"{len(names)} people"
        known = len(jobs) - added - refused
        counts = [
            f"{added} added",
            known and f"{known} already there",
            refused and f"{refused} refused",
        ]
        console.say(
            f"Enrolled {who if names else 'nobody'}. Photos: {', '.join(map(str, filter(None, counts)))}."
        )
    return 1 if refused else 0


def _from_source(app: Edgeface, args: Namespace) -> int:
    with tqdm(total=CAPTURES, desc="Look at the camera", leave=False, disable=None) as bar:

        def show(capture: Capture) -> None:
            bar.n = len(capture.probes)
            bar.set_postfix_str(str(capture.refusal or "turn your head a little"))

        try:
            result = app.enroll_from_source(
                args.name, args.source, force=args.force, on_progress=show
            )
        except PhotoError as error:
            raise EdgefaceError(f"Nobody was enrolled: {error.for_terminal()}.") from error
    _report("camera", result, args.json)
    if not args.json:
        console.say(f"Enrolled {result.person.name}. Views: {result.added} added.")
    return 0


def _report(file: str, result: Enrolled, as_json: bool) -> None:
    for warning in result.warnings:
        tqdm.write(f"{file}: warning: {warning}", sys.stderr)
    if as_json:
        person = {"person": result.person.id, "name": result.person.name}
        console.say_json(
            {"file": file, **person, "added": result.added, "warnings": result.warnings}
        )
