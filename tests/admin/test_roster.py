import tracemalloc
from datetime import date, datetime

import pytest

from edgeface import EdgefaceError
from edgeface.admin.dates import read_date
from edgeface.admin.roster import import_roster
from edgeface.passwords import check_secret
from edgeface.store.groups import Groups
from edgeface.store.people import People
from tests.support.commands import run

CLEAN = """name,groups,schedule,valid_until,suspended
"Zoë, Jr",Staff,Mon-Fri 08:00-18:00,2027-03-31,no
B,Staff,,,yes
"""
EXPECTED = [("B", ("Staff",), None, True), ("Zoë, Jr", ("Staff",), date(2027, 3, 31), False)]


def people(database):
    return [(p.name, p.groups, p.valid_until, p.suspended) for p in People(database).all()]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "Name list, spring;;\r\n\r\n Name ;GROUP;Schedule;Valid until;Suspended;\r\n"
        "Zoë, Jr;Staff;mon - fri 8:00-18:00;31.03.2027;FALSE;\r\n;;;;\r\nB;staff;;;TRUE;\r\n",
        "sep=\t\nsuspended\tname\tgroups\tschedule\tvalid_until\n\t\tStaff\tweekdays\t\n"
        "0\tZoë, Jr\tStaff\t\t3/31/2027\n1\tB\tStaff\n",
    ],
)
def test_files_as_spreadsheets_save_them(database, text, tmp_path, edgeface):
    (tmp_path / "p.csv").write_bytes(text.encode("utf-8-sig"))
    assert edgeface("people", "import", tmp_path / "p.csv").status == 0
    assert people(database) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "C,Nobody's,,,", "Line 4: There is no group"),
        (CLEAN + "C,,,01/02/2027,", "could be 2027-01-02 or 2027-02-01"),
        (CLEAN + "b,,,,", "also on line 3"),
        (CLEAN + "C,,,,maybe", "yes or no"),
        (CLEAN + "C,,,,no,extra", "no column title"),
        (CLEAN + "C,Staff,Sat,,", "another schedule"),
        (CLEAN + '"C,,,,\nD,,,,', "unclosed"),
        (CLEAN.replace("valid_until", "expires"), '"expires" is not one of'),
        ("name,pin\nC,42", "leading 0"),
        ("who,when\nC,now", "No header row"),
    ],
)
def test_one_bad_line_imports_nothing(admin, database, text, message):
    with pytest.raises(EdgefaceError, match=message):
        import_roster(admin, text)
    assert people(database) == Groups(database).all() == []


def test_an_empty_cell_keeps_a_limit_and_none_clears_it(admin, database):
    import_roster(admin, CLEAN)
    import_roster(admin, 'name,valid_until,groups,dept\n"Zoë, Jr",,,x\nB,,none,y', ignore=["Dept"])
    assert people(database) == [("B", (), None, True), EXPECTED[1]]


@pytest.mark.parametrize("text", ["March 2027", "46477", "31/03/27", "2027", "2027-31-03", "soon"])
def test_a_partial_date_is_never_completed_by_a_guess(text):
    with pytest.raises(EdgefaceError, match="not a whole date"):
        read_date(text)


def by_id(database, field):
    return {person.external_id: getattr(person, field) for person in People(database).all()}


@pytest.mark.parametrize(
    ("cell", "limit"),
    [
        ("2027-03-31 12:00", datetime(2027, 3, 31, 12)),
        ("3/31/2027 5:30 PM", datetime(2027, 3, 31, 17, 30)),
        ("2027-03-31T00:00", datetime(2027, 3, 31)),
        ("2027-03-31 00:00:00", date(2027, 3, 31)),
        ("3/31/2027 0:00", date(2027, 3, 31)),
        ("3/31/2027 12:00:00 AM", date(2027, 3, 31)),
    ],
)
def test_a_time_is_kept_and_a_spreadsheets_midnight_is_the_day(admin, database, cell, limit):
    done = import_roster(admin, f"name,valid_until\nA,{cell}")
    assert People(database).get("A").valid_until == limit
    assert bool(done.notes) == (type(limit) is date)


def test_a_feed_follows_external_ids_through_namesakes_renames_and_swapped_cards(admin, database):
    enrolled = admin.people.add("Bo")
    import_roster(admin, "Member ID,Name,Card,Number\n1,Al,11,0042\n2,Al,0022|23,\n3,bo,33.0,")
    assert by_id(database, "name") == {"1": "Al", "2": "Al", "3": "Bo"}
    assert by_id(database, "id")["3"] == enrolled.id
    import_roster(admin, "external_id,name,cards,number\n1,,22,42\n2,Cy,11,", update_only=True)
    assert by_id(database, "cards") == {"1": ("22",), "2": ("11",), "3": ("33",)}
    assert by_id(database, "name")["2"] == "Cy" and by_id(database, "number")["1"] == "0042"


def test_the_same_feed_again_changes_nothing(admin, database):
    feed = (
        "external_id,name,groups,schedule,doors,consent\n1,A,Staff,Mon,porch,Form 1\n2,A,Staff,,,no"
    )
    assert len(import_roster(admin, feed).changes) == 3
    revision = database.revision()
    assert import_roster(admin, feed).changes == [] and database.revision() == revision


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,suspended\nAl,yes", '2 are called "Al"'),
        ("external_id,name\n1,Al", "has the external id 01, not 1"),
        ("external_id,name\n7,Bo\n8,Bo", 'unclear which "Bo"'),
        ("external_id,name\n7,Cy\n7,Di", "also on line 2"),
        ("external_id,suspended\n7,yes", "Nobody has the external id 7"),
        ("name,card\nCy,11", 'already belongs to "Al"'),
        ("name,card\nCy,5\nDi,5", "already belongs to"),
        ("name,card\nCy,1.23457E+11", "rounded"),
        ('name,card\nCy,"1,234,567"', "one card or several"),
        ("name,doors\nCy,porch", "belong to a group"),
    ],
)
def test_a_feed_never_guesses_whom_it_means(admin, database, text, message):
    import_roster(admin, "external_id,name,card\n01,Al,11\n02,Al,\n,Bo,")
    revision = database.revision()
    with pytest.raises(EdgefaceError, match=message):
        import_roster(admin, text)
    assert database.revision() == revision


def test_a_mistyped_name_is_caught_by_a_dry_run_and_by_update_only(admin, database, tmp_path):
    admin.people.add("Member 5")
    admin.people.add("Member 6")
    (tmp_path / "p.csv").write_text("name,suspended,pin\nMember 6,yes,2580\nMembr 5,yes,")
    before = database.revision(), database.query("SELECT * FROM audit")
    lines = run(f"people import {tmp_path}/p.csv --dry-run").out.splitlines()
    assert lines[0] == "Line 2: change Member 6  suspended: no -> yes; pin: none -> set"
    assert lines[1].startswith("Line 3: add Membr 5") and "nothing was saved" in lines[2]
    refusal = run(f"people import {tmp_path}/p.csv --update-only", status=1).err
    assert 'Line 3: Nobody is enrolled as "Membr 5". Did you mean "Member 5"?' in refusal
    assert (database.revision(), database.query("SELECT * FROM audit")) == before
    run(f"people import {tmp_path}/p.csv")
    assert check_secret("2580", People(database).get("Member 6").pin_hash)


@pytest.mark.parametrize(("row", "message"), [("a\n", "rows"), ("a,", "longer than")])
def test_a_huge_file_is_refused_without_filling_the_memory(admin, row, message):
    text = "name\n" + row * 9_500_000
    tracemalloc.start()
    with pytest.raises(EdgefaceError, match=message):
        import_roster(admin, text)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5_000_000
