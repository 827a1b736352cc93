import json
import shutil
import stat
import zipfile
from datetime import date, datetime

import pytest

from edgeface import EdgefaceError
from edgeface.admin.accounts import administrator_with, key_with
from edgeface.demo.scene import photo_path
from edgeface.events import new_event
from edgeface.store.history import History
from edgeface.store.people import People
from tests.support.commands import run
from tests.support.doors import photo


@pytest.fixture(autouse=True)
def a_door_in_oslo(tmp_path):
    (tmp_path / "default.toml").write_text('device = "porch"\ntimezone = "Europe/Oslo"\n[door]\n')


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("2027-01-02", date(2027, 1, 2)),
        ("2027-01-02T12:00", datetime(2027, 1, 2, 12)),
        ("2027-01-02 00:00", datetime(2027, 1, 2)),
        ("2.1.2027 5pm", datetime(2027, 1, 2, 17)),
        ("2027-07-02T23:30:00Z", datetime(2027, 7, 3, 1, 30)),
        ("2027-01-02T12:00-05:00", datetime(2027, 1, 2, 18)),
    ],
)
def test_a_limit_keeps_its_time(database, text, limit):
    run(f'people add A --valid-until "{text}"')
    assert People(database).get("A").valid_until == limit


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('people set A --valid-until "2027-01-02 12:00 EST"', "zone"),
        ('people set A --valid-until "2027-01-02 12:00 GMT+3"', "zone"),
        ("people set A --valid-until 2027-01-02T25:00", "not a whole date"),
        ('people set A --valid-until ""', "not a whole date"),
        ("people set A --valid-from 2027-01-02T13:00 --valid-until 2027-01-02T12:00", "before it"),
        ("people add a", "--namesake"),
        ("people add B --card 007", 'already belongs to "A"'),
        ("people add B --number 12", 'already belongs to "A"'),
        ("people add B --external-id X", 'already belongs to "A"'),
        ("people add B --number 1a", "1 to 12 digits"),
        ("people add B --card 1,234", "decimal digits"),
        ("people add B --groups Nobody", "no group"),
        ("people add B --card present", "at a terminal"),
        ("people delete-photo A 0 --yes", "no photo 0"),
        ("people erase-face A", "--yes"),
        ("people export A /no/such/folder/a.zip", "folder that exists"),
        ("doors set porch --accept pin", "not a way in"),
        ("doors set porch --unlock-schedule 9-5", "not a schedule"),
        ("doors remove porch", "config"),
        ("door release --door back", "no door"),
        ('door release --door ""', "empty"),
        ("door read-card", "no card reader"),
        ("holidays add 2027-12-25T10:00", "has a time"),
        ("holidays remove 2027-12-25", "not a holiday"),
        ("admins add Sam", "10 to 200"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(database, line, message):
    run("people add A --card 7 --number 12 --external-id X")
    revision = database.revision()
    assert message in run(line, status=1).err
    assert database.revision() == revision


def test_a_new_card_ends_the_lost_one_unless_it_is_added():
    def cards(options):
        return run(f"people set A {options} --json").records[0]["cards"]

    run("people add A --card 1")
    assert [cards(o) for o in ("--card 2", "--add-card 3", "--card none")] == [
        ["2"],
        ["2", "3"],
        [],
    ]


def test_two_people_may_share_a_name_and_then_go_by_id():
    [first], [second] = (run(f"people add A --json {more}").records for more in ("", "--namesake"))
    assert first["person"] in run("people set A --suspend", status=1).err
    run(f"people set {second['person']} --suspend")
    suspended = [p["person"] for p in run("people list --json").records if p["suspended"]]
    assert suspended == [second["person"]]


def test_show_says_where_they_can_enter_or_why_not(admin, monkeypatch, tmp_path):
    def now(command):
        run(command)
        return run("people show A --json").records[0]["access"]

    monkeypatch.setattr("edgeface.store.clock.kernel_is_synchronised", lambda: True)
    assert now("people add A") == "Cannot enter now: they have no photo, card or number."
    admin.people.add_photos(People(admin.database).get("A").id, [photo(1)])
    assert now("people list") == "Cannot enter now: without SFace, they need a PIN."
    run("doors set porch --accept card")
    assert now("people set A --card 5") == "Cannot enter now: the door has no card reader."
    (tmp_path / "default.toml").write_text('device = "porch"\n[door]\nusb_reader = "reader"')
    assert now("people list") == "Can enter now at porch."
    assert now("door lockdown") == "Cannot enter now: there is a lockdown."
    assert now("door normal") == "Can enter now at porch."
    assert now("people set A --valid-from 2099-01-01T08:00").endswith("begins 2099-01-01 08:00.")
    assert now("people set A --groups None") == "Cannot enter now: they are in no group."
    admin.people.change("A", pending=True)
    assert now("people list") == "Cannot enter now: they await approval."
    assert "approval" not in now("people set A --approve")


def test_a_lockdown_that_a_release_outranks_says_so():
    run("door release")
    assert "still holds porch open" in run("door lockdown", status=1).err


def test_the_export_holds_all_of_one_person_and_nothing_of_another(
    app, members, database, tmp_path
):
    five, six = members["Five"], members["Six"]
    app.update("Five", pin="2580", cards=["77"], consent="Form 12")
    events = [new_event("porch", "identified", person=p.id, name=p.name) for p in (five, six)]
    History(database).append(events, unsent=False)
    run(f"people export Five {tmp_path}/five.zip")
    assert "--yes" in run(f"people export Six {tmp_path}/five.zip", status=1).err

    assert stat.S_IMODE((tmp_path / "five.zip").stat().st_mode) == 0o600
    with zipfile.ZipFile(tmp_path / "five.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    entry = json.loads(files["person.json"])
    assert (entry["cards"], entry["consent"]["text"]) == (["77"], "Form 12")
    assert [files[photo["file"]][:2] for photo in entry["photos"]] == [b"\xff\xd8"] * 5
    assert len(files["templates.jsonl"].splitlines()) == 5
    assert json.loads(files["events.jsonl"])["id"] == events[0].id
    assert json.loads(files["audit.jsonl"].splitlines()[0])["action"] == "person.add"
    assert not any(six.id.encode() in content or b"scrypt" in content for content in files.values())


def test_deleting_a_photo_and_then_the_face_keeps_the_membership(admin):
    person = admin.people.add("A", cards=["5"], consent="Form 12")
    admin.people.add_photos(person.id, map(photo, (1, 2, 3)))
    before = [record["digest"] for record in run("people photos A --json").records]
    run("people delete-photo A 1 --yes")
    assert [record["digest"] for record in run("people photos A --json").records] == before[::2]
    [after] = run("people erase-face A --yes --json").records
    assert (after["samples"], after["consent"], after["cards"]) == (0, None, ["5"])
    assert after["groups"] == ["All hours at porch"]


def test_folders_of_strangers_make_no_member(app, tmp_path):
    for name in ("unknown", "Unknown_Faces 2", "Strangers", "train", "Una Known"):
        (tmp_path / "faces" / name).mkdir(parents=True)
        shutil.copy(photo_path(5, 1), tmp_path / "faces" / name)
    assert run(f"enroll --folder {tmp_path}/faces").err.count("keep strangers") == 4
    assert [person.name for person in app.people()] == ["Una Known"]


def test_administrators_and_keys_come_and_go(database):
    run("admins add Owner --role everything", stdin="the first password\n")
    run("admins add Desk", stdin="the second password\n")
    assert "last administrator" in run("admins remove Owner", status=1).err
    run("admins set desk --role everything --password", stdin="short\n", status=1)
    assert administrator_with(database, "desk", "the second password").role == "people"
    run("admins set desk --role everything --password", stdin="the third password\n")
    run("admins remove Owner")
    assert administrator_with(database, "Desk", "the third password").role == "everything"
    assert [account["name"] for account in run("admins list --json").records] == ["Desk"]

    token = run("keys add Billing").out.strip()
    assert key_with(database, token).role == "people"
    assert token.partition(".")[2] not in run("keys list --json").out + run("audit").out
    run("keys revoke billing")
    assert key_with(database, token) is None


def test_groups_holidays_and_doors_are_listed_as_they_were_set():
    run("groups set Staff Mon-Fri --doors Porch")
    run("groups rename staff Team")
    run("doors set porch --default-groups Team --accept 'PIN + card' --unlock-schedule Sat")
    run("people add A")
    run("holidays add 25.12.2027 Christmas")
    run("holidays add 2027-01-01")
    run("holidays remove 2027-01-01")
    assert run("holidays list --json").records == [{"date": "2027-12-25", "name": "Christmas"}]
    assert [person["name"] for person in run("people list --group team --json").records] == ["A"]
    assert run("doors list").out.split("\n")[1].split() == [
        "porch",
        "normal",
        "card+pin",
        "Team",
        "Sat",
    ]
    assert "still has members" in run("groups remove Team", status=1).err


def test_the_python_api_imports_and_sets_modes(app):
    assert app.import_people("\ufeffname,card\nA,5").created == ["A"]
    app.set_mode("lockdown", site=True)
    assert run("doors list --json").records[0]["mode"] == "lockdown"
    with pytest.raises(EdgefaceError, match="not a mode"):
        app.set_mode("open")
