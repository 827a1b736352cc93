from datetime import date

import pytest

from edgeface import EdgefaceError
from edgeface.admin.dates import read_date
from edgeface.admin.roster import import_roster
from edgeface.store.groups import Groups
from edgeface.store.people import People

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
