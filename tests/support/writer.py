"""Enrols, merges or restores without end, printing a line after each change, until it is killed."""

import itertools
import sys
import uuid
from pathlib import Path

from edgeface import Edgeface
from edgeface.demo.scene import photo_path
from edgeface.store.backup import open_backup
from edgeface.store.database import Database
from edgeface.store.shared import Record, Shared


def main(job, *backups):
    app = Edgeface()
    database = Database(app.config.data_dir)
    for turn in itertools.count():
        name = uuid.uuid4().hex
        if job == "enrol":
            app.enroll(name, photo_path(5, 1 + turn % 7), force=True)
        elif job == "merge":
            fields = {"name": (1, name), "created": (1, "2027-01-01T00:00:00.000Z")}
            sample = database.query("SELECT jpeg, points FROM samples LIMIT 1")[0]
            Shared(database).merge(
                [Record(f"person/p{name}", fields), Record(f"sample/p{name}/0", sample=sample)]
            )
        else:
            with open_backup(database, Path(backups[turn % 2])) as restore:
                restore.apply()
        print(name, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
