"""`models`."""

from argparse import Namespace
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from edgeface.bundle import SHIPPED, Bundle
from edgeface.cli import console
from edgeface.config import Config, load_config
from edgeface.errors import EdgefaceError
from edgeface.gallery.crops import to_shot
from edgeface.gallery.gallery import Gallery
from edgeface.matchers import registry, sface
from edgeface.matchers.published import SYSTEMS
from edgeface.store.copies import note_fitted_on
from edgeface.store.database import Database
from edgeface.store.people import People
from edgeface.store.samples import Samples
from edgeface.system.instance import running_faults


def list_models(args: Namespace) -> int:
    data_dir = load_config(args.config).data_dir
    folders: dict[str, Path | None] = {
        n: SHIPPED / n for n in ("detector", "landmarks", "humans", "pupils")
    }
    folders |= {name: registry.locate(data_dir, name) for name in registry.KINDS}
    records = [_inspect(name, folder) for name, folder in folders.items()]
    if args.json:
        for record in records:
            console.say_json(record)
    else:
        rows = [(r["name"], r["state"], (r["sha256"] or "")[:16]) for r in records]
        console.table(("MODEL", "STATE", "SHA-256"), rows)
    return int(any(record["state"] == "damaged" for record in records))


def _inspect(name: str, folder: Path | None) -> dict[str, Any]:
    state, checksum = "not installed", None
    if folder:
        try:
            checksum = Bundle(folder).manifest.sha256
            state = "built in" if folder.is_relative_to(SHIPPED) else "installed"
        except EdgefaceError as error:
            state = "damaged"
            console.complain(str(error))
    return {"name": name, "state": state, "sha256": checksum}


def install(args: Namespace) -> int:
    from edgeface.matchers.install import SFACE_BYTES, install_bundle, install_sface

    config, name = load_config(args.config), args.model.lower()
    registry.check_name(name)
    origin = Path(args.origin) if args.origin else None
    if name == sface.NAME:
        quiet = True if origin else None
        with tqdm(total=SFACE_BYTES, unit="B", unit_scale=True, leave=False, disable=quiet) as bar:
            install_sface(config.data_dir, origin, bar.update)
    elif origin:
        install_bundle(config.data_dir, name, origin)
    else:
        raise EdgefaceError(
            f"Give --from FOLDER, with a bundle of {name} from tools/export_models.py."
        )
    return _put_to_use(config, name, args.json)


def fit(args: Namespace) -> int:
    from edgeface.matchers.install import staged
    from edgeface.research import fitting

    config, name = load_config(args.config), args.model.lower()
    if name not in SYSTEMS:
        raise EdgefaceError(f"Only these can be fitted here: {', '.join(SYSTEMS)}.")
    with closing(Database(config.data_dir)) as database:
        people = People(database).all()
        rows = [
            (SYSTEMS[name].features(to_shot(sample)).astype(np.float32), person.id)
            for person in people
            for sample in Samples(database).of(person.id).values()
        ]
    fitted = fitting.fit(name, np.array([row[0] for row in rows]), [row[1] for row in rows])
    with staged(config.data_dir, name) as folder:
        fitted.export(folder)
        note_fitted_on(folder, people)
    return _put_to_use(config, name, args.json)


def _put_to_use(config: Config, name: str, as_json: bool) -> int:
    with (
        closing(Database(config.data_dir)) as database,
        tqdm(desc="Templates", unit="photo", leave=False, disable=None) as bar,
    ):
        gallery, made = Gallery(database, [registry.load_matcher(config.data_dir, name)]), 0
        while count := gallery.make_some_templates():
            made += count
            bar.update(count)
        is_running = running_faults(config) is not None
        if not is_running:  # Otherwise it does so at its next start.
            gallery.drop_superseded()
    if as_json:
        console.say_json({"name": name, "state": "installed", "templates": made})
    else:
        console.say(f"Installed {name}, and made its templates for {made} enrolled photos.")
    if is_running:
        console.complain("Restart the running daemon for it to use the new model.")
    return 0
