import json

import pytest

from edgeface.admin.actor import Actor
from edgeface.admin.service import Admin
from edgeface.errors import ConflictError, NotAllowedError
from edgeface.store.audit import Audit


def entries(admin):
    return list(Audit(admin.database).oldest_first())


def test_a_change_records_who_when_and_both_values_but_no_secret(admin, edgeface, monkeypatch):
    monkeypatch.setenv("SUDO_USER", "installer")
    admin.people.add("A", pin="4711", cards=["98765432"])
    admin.accounts.set_password("a long password")
    _, token = admin.accounts.add_key("feed", "people")
    edgeface("people", "set", "A", "--suspend", "--groups", "none", "--pin", stdin="4712\n")
    shown = edgeface("audit", "--json")
    last = shown.records[-1]
    assert (last["actor"], last["via"], last["action"], last["name"]) == (
        "installer",
        "cli",
        "person.change",
        "A",
    )
    assert last["changes"] == {
        "suspended": [False, True],
        "group_ids": [["All hours at porch"], []],
        "pin_hash": ["set", "changed"],
    }
    changes = json.dumps([record["changes"] for record in shown.records])
    assert not any(secret in changes for secret in ("4711", "scrypt", "98765432", token[-20:]))


def test_exports_and_backups_are_recorded(admin, edgeface, tmp_path):
    admin.back_up(tmp_path / "b")
    edgeface("log", "--csv")
    assert [entry.action for entry in entries(admin)] == ["backup", "export"]
    assert "owner (python, porch)  backup" in edgeface("audit").out


def test_erasure_leaves_who_did_what_but_not_to_whom(admin):
    person = admin.people.add("Quillfeather", external_id="M-1042")
    admin.people.change(person.id, name="Inkwell")
    admin.people.erase(person.id)
    own = [entry for entry in entries(admin) if entry.subject == person.id]
    assert [entry.action for entry in own] == ["person.add", "person.change", "person.erase"]
    assert not any(word in str(entries(admin)) for word in ("Quillfeather", "Inkwell", "M-1042"))


def test_a_refused_change_leaves_no_trace(admin):
    admin.people.add("A")
    admin.people.change("A", suspended=True)
    before = entries(admin)
    with pytest.raises(ConflictError, match="suspended"):
        admin.people.change("A", was={"suspended": False}, name="B", suspended=False)
    assert entries(admin) == before


def test_the_people_role_changes_people_and_nothing_else(config, database, tmp_path):
    desk = Admin(config, database, Actor("desk", "web", "people"))
    assert desk.people.add("A").groups == ("All hours at porch",)
    for act in (
        lambda: desk.groups.set("Staff", "always"),
        lambda: desk.doors.change("porch", unlock_schedule="always"),
        lambda: desk.accounts.add("mine", "a long password", "everything"),
        lambda: desk.accounts.set_password("a long password"),
        lambda: desk.back_up(tmp_path / "b"),
        desk.confirm_clock,
    ):
        with pytest.raises(NotAllowedError):
            act()
