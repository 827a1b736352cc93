"""Enrols, merges or restores without end, printing a line after each change, until it is killed."""

import itertools
import sys
import uuid
from pathlib import Path

from edgeface import Edgeface
from edgeface.demo.scene import photo_path
from edgeface.store.database import Database
from edgeface.store.edits import edited
from edgeface.store.samples import SharedPhoto
from edgeface.sync.records import Record
from edgeface.sync.replica import Replica


def main(job, *backups):
    app = Edgeface()
    database = Database(app.config.data_dir)
    for turn in itertools.count():
        name = uuid.uuid4().hex
        if job == "enrol":
            app.enroll(name, photo_path(5, 1 + turn % 7), force=True)
        elif job == "merge":
            person = Record(f"person/p{name}", edited({}, {"name": name}))
            sample = database.query("SELECT jpeg, points FROM samples LIMIT 1")[0]
            photo = Record(f"photo/p{name}/0", photo=SharedPhoto(1, *sample))
            Replica(database).merge([person, photo])
        else:
            with app.admin.restoring(Path(backups[turn % 2])) as restore:
                restore.apply()
        print(name, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
