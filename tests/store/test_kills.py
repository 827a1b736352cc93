import random
import subprocess
import sys
import time

from edgeface.store.backup import save_backup
from tests.support.scale import scaled


def killed(rng, *arguments):
    """What the writer acknowledged before it died."""
    command = [sys.executable, "-m", "tests.support.writer", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as writer:
        first = writer.stdout.readline()
        assert first
        time.sleep(rng.uniform(0, 0.04))
        writer.kill()
        return set((first + writer.stdout.read()).split())


def is_sound(database):
    return database.query("PRAGMA integrity_check") == [("ok",)] and not database.query(
        "PRAGMA foreign_key_check"
    )


def test_kills_during_enrolment_and_sync_lose_nothing_acknowledged(app, database):
    rng, acknowledged = random.Random(0), set()
    for turn in range(scaled(140)):
        acknowledged |= killed(rng, ("enrol", "merge")[turn % 2])
        people = app.people()
        assert acknowledged <= {person.name for person in people}
        assert {person.samples for person in people} == {1} and is_sound(database)


def test_a_killed_restore_leaves_one_backup_or_the_other(app, database, members, tmp_path):
    rng, states = random.Random(0), []
    for name in ("a", "b"):
        for person in members.values():
            app.update(person.id, name=f"{person.name} {name}")
        states.append(app.people())
        save_backup(database, tmp_path / name)
    for _ in range(scaled(60)):
        killed(rng, "restore", tmp_path / "a", tmp_path / "b")
        assert app.people() in states and is_sound(database)
    app.remove(members["Five"].id)
    assert not list(database.folder.glob(".scratch-*"))
