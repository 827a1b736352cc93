"""A lockdown does not wait for an import or a restore."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from edgeface.access.policy import Mode
from edgeface.admin import restore, roster
from edgeface.admin.service import Admin
from edgeface.events import new_event
from edgeface.store import urgency
from edgeface.store.database import Database
from edgeface.store.history import History
from edgeface.store.people import People
from tools.harness.waiting import eventually


@pytest.fixture
def lock_down_during(admin, monkeypatch):
    """At that call of a function, from another connection. Gives the people that it then saw."""

    def lock_down():
        with closing(Database(admin.database.folder)) as other:
            Admin(admin.config, other, admin.actor).doors.set_mode(Mode.LOCKDOWN, None)
            return People(other).count()

    def arrange(module, name, call):
        real, calls, outcome = getattr(module, name), [], []

        def spy(*arguments):
            calls.append(name)
            if len(calls) == call:
                outcome.append(pool.submit(lock_down))
                eventually(lambda: urgency._is_wanted(admin.database))
            elif outcome and len(calls) == call + 1:
                assert admin.doors.here().locked_down, "The job went on ahead of the lockdown."
                outcome[0].result()
            return real(*arguments)

        monkeypatch.setattr(module, name, spy)
        return outcome

    with ThreadPoolExecutor() as pool:
        yield arrange


@pytest.mark.parametrize("dry_run", [False, True])
def test_an_import_gives_way_and_is_still_whole(admin, database, lock_down_during, dry_run):
    outcome = lock_down_during(roster, "give_way", call=30)
    text = "name\n" + "".join(f"Member {number}\n" for number in range(20))
    done = roster.import_roster(admin, text, dry_run=dry_run)
    assert outcome[0].result() == 0 and admin.doors.here().locked_down
    assert (len(done.created), People(database).count()) == (20, 0 if dry_run else 20)


@pytest.mark.parametrize(("step", "call"), [("give_way", 2), ("execute_giving_way", 3)])
def test_a_restore_gives_way_and_lifts_no_lockdown(
    admin, database, tmp_path, lock_down_during, monkeypatch, step, call
):
    monkeypatch.setattr(urgency, "_STEPS_BETWEEN_LOOKS", 100)
    admin.people.add("A")
    History(database).append([new_event("porch", "test") for _ in range(200)], unsent=False)
    admin.back_up(tmp_path / "backup")
    admin.people.add("B")
    admin.people.add("C")
    outcome = lock_down_during(restore, step, call)
    with admin.restoring(tmp_path / "backup") as restoring:
        restoring.apply(lift_restrictions=True)
    assert outcome[0].result() == 3 and admin.doors.here().locked_down
    assert [person.name for person in People(database).all()] == ["A"]
