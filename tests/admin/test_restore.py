from contextlib import ExitStack, closing
from datetime import UTC, date, datetime, timedelta

import msgspec
import pytest

from edgeface.access.policy import Mode
from edgeface.admin.accounts import administrator_with, key_with
from edgeface.events import new_event, timestamp
from edgeface.passwords import check_secret
from edgeface.store.audit import Audit
from edgeface.store.history import EventFilter, History
from edgeface.store.samples import Samples
from tests.support.doors import Door, exchange, photo


@pytest.fixture
def new_door(tmp_path):
    with ExitStack() as doors:
        yield lambda *names, **options: doors.enter_context(
            closing(Door(tmp_path, *names, **options))
        )


@pytest.fixture
def alone(new_door):
    door = new_door("front", on_a_site=False)
    door.admin.people.add_photos(door.admin.people.add("A").id, [photo(1)])
    return door


@pytest.fixture
def file(tmp_path):
    return tmp_path / "backup"


def log(door, person, days_ago=0):
    event = new_event("front", "identified", person=person.id, name=person.name)
    time = timestamp(datetime.now(UTC) - timedelta(days=days_ago))
    History(door.database).append([msgspec.structs.replace(event, time=time)], unsent=False)


def names_in_log(door):
    return [event.name for _, event in History(door.database).oldest_first(EventFilter())]


def test_the_prompt_lists_what_stays_and_only_asking_lifts_it(admin, app, edgeface, file):
    admin.people.add("A")
    admin.people.add("B", pin="1111")
    admin.back_up(file)
    admin.people.change("A", suspended=True, name="Renamed")
    admin.people.change("B", pin="2222")
    prompt = edgeface("restore", file).err
    assert '"Renamed" is suspended' in prompt and '"B" has another PIN' in prompt
    [done] = edgeface("restore", file, "--yes", "--json").records
    assert len(done["restrictions_kept"]) == 2
    assert app.person("A").suspended and check_secret("2222", app.person("B").pin_hash)
    edgeface("restore", file, "--yes", "--lift-restrictions")
    assert not app.person("A").suspended and check_secret("1111", app.person("B").pin_hash)


@pytest.mark.parametrize(
    "take_away",
    [
        lambda admin: admin.people.change("A", groups=[]),
        lambda admin: admin.people.change("A", valid_until=date(2026, 1, 1)),
        lambda admin: admin.groups.change("All hours at front", schedule="Sun"),
        lambda admin: admin.groups.change("All hours at front", doors=[]),
    ],
)
def test_no_kind_of_restriction_is_undone(alone, file, take_away):
    alone.admin.back_up(file)
    take_away(alone.admin)
    assert len(alone.restore(file).restrictions) == 1 and alone.refusal("A")


def test_what_was_given_since_goes_back(alone, file):
    alone.admin.people.change("A", groups=[])
    alone.admin.back_up(file)
    person = alone.admin.people.change("A", groups=["All hours at front"], cards=["7"])
    alone.admin.people.add_photos(person.id, [photo(2)])
    assert alone.restore(file).restrictions == []
    assert (alone.refusal("A"), alone.people.get("A").cards, alone.photos("A")) == (
        "no_access",
        (),
        [1],
    )


def test_old_passwords_keys_cards_and_photos_stay_gone(alone, file):
    admin = alone.admin
    admin.accounts.set_password("the old password")
    _, token = admin.accounts.add_key("feed", "people")
    admin.people.change("A", cards=["7"])
    admin.back_up(file)
    admin.accounts.set_password("the new password")
    admin.accounts.revoke_key("feed")
    admin.people.change("A", cards=[])
    admin.people.delete_photo("A", 0)
    alone.restore(file)
    assert administrator_with(alone.database, "admin", "the new password")
    assert not (key_with(alone.database, token) or alone.people.get("A").cards or alone.photos("A"))


def test_a_restore_neither_ends_a_lockdown_nor_holds_a_door_open(alone, new_door, file):
    alone.admin.doors.set_mode(Mode.RELEASE, None)
    alone.admin.back_up(file)
    alone.admin.doors.set_mode(Mode.NORMAL, None)
    alone.admin.doors.set_mode(Mode.LOCKDOWN, None)
    new_card = new_door("front", on_a_site=False, data="new")
    for door in (alone, new_card):
        door.restore(file, lift_restrictions=True)
    modes = [
        (d.admin.doors.here().locked_down, d.admin.doors.here().released) for d in (alone, new_card)
    ]
    assert modes == [(True, False), (False, False)]


@pytest.mark.parametrize("card_died", [False, True])
def test_a_backup_from_before_joining_undoes_nothing_on_the_site(alone, new_door, file, card_died):
    alone.admin.people.add("B", pin="1111")
    alone.admin.back_up(file)
    front, back = new_door("front"), new_door("back")
    exchange(front, back)
    back.admin.people.change("A", suspended=True)
    back.admin.people.change("B", pin="2222")
    back.admin.people.add("Since")
    exchange(front, back)
    front = new_door("front", data="new") if card_died else front
    front.restore(file)
    exchange(front, back)
    for door in (front, back):
        assert door.people.get("A").suspended and door.people.get("Since")
        assert check_secret("2222", door.people.get("B").pin_hash)
    assert (front.refusal("B"), back.refusal("B")) == (None, "no_access")


@pytest.mark.parametrize(
    ("name", "on_a_site", "reason"),
    [("front", True, None), ("other", False, None), ("other", True, "no_access")],
)
def test_a_backup_gives_its_members_only_to_the_door_that_replaces_it(
    alone, new_door, file, name, on_a_site, reason
):
    alone.admin.back_up(file)
    door = new_door(name, on_a_site=on_a_site, data="new")
    assert door.restore(file).door == (None if name == "front" else "front")
    assert door.refusal("A") == reason
    assert (door.admin.doors.own_id() == alone.admin.doors.own_id()) == (name == "front")


@pytest.mark.parametrize("was_suspended", [False, True])
def test_someone_dropped_leaves_no_name_and_a_later_backup_brings_them_back(
    alone, file, tmp_path, was_suspended
):
    alone.admin.back_up(file)
    log(alone, alone.admin.people.add("Quillfeather"))
    alone.admin.back_up(tmp_path / "later")
    alone.admin.people.change("Quillfeather", suspended=was_suspended)
    assert alone.restore(file).dropped == ["Quillfeather"]
    assert names_in_log(alone) == [None]
    assert "Quillfeather" not in str(list(Audit(alone.database).oldest_first()))
    alone.restore(tmp_path / "later")
    assert names_in_log(alone) == ["Quillfeather"]
    assert alone.refusal("Quillfeather") == ("suspended" if was_suspended else None)


def test_the_log_stays_in_time_order(alone, new_door, file):
    log(alone, alone.people.get("A"), days_ago=2)
    alone.admin.back_up(file)
    door = new_door("front", data="new")
    log(door, door.admin.people.add("Today"))
    door.restore(file)
    history = History(door.database)
    [(position, newest)] = history.newest(EventFilter(), 1)
    [(_, before)] = history.newest(EventFilter(), 5, position)
    assert names_in_log(door) == ["A", "Today"] == [before.name, newest.name]


def test_learned_views_stay_out_of_backups(alone, file):
    sample, _ = photo(0)
    Samples(alone.database).add(
        alone.people.get("A").id, sample._replace(jpeg=b"a view"), {}, "learned"
    )
    alone.admin.back_up(file)
    assert b"a view" not in file.read_bytes()
    alone.restore(file)
    assert len(alone.photos("A")) == 2
