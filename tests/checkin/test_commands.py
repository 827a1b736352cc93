import csv
import io
import json
from datetime import datetime, time

import openpyxl
import pytest
import time_machine

from edgeface.cli import main


@pytest.fixture
def run(capfd):
    def run(*arguments):
        assert main(list(map(str, arguments))) == 0
        return capfd.readouterr()

    return run


def rows(output):
    return list(csv.DictReader(io.StringIO(output.out.removeprefix("\ufeff"))))


def test_filters_exports_and_lines_use_the_sites_zone(run, log):
    for time_of_day, type in (("09:00", "identified"), ("17:30", "left")):
        log("Ada", type, f"01-31 {time_of_day}", clock="untrusted")
    log("Ada", "identified", "02-01 00:00")
    january = "log", "--since", "2027-01-01", "--until", "2027-01-31"
    assert [row["local_time"][8:] for row in rows(run(*january, "--csv"))] == [
        "31 09:00:00",
        "31 17:30:00",
    ]
    assert run(*january).out.startswith("2027-01-31 09:00:00  identified   Ada (clock untrusted)")
    [day] = rows(output := run(*january, "--attendance", "--csv"))
    assert list(day.values())[3:] == [
        "09:00:00",
        "17:30:00",
        "1",
        "",
        "clock_untrusted",
        "sightings",
    ]
    assert "sightings, not check-ins" in output.err


def test_at_a_door_only_those_let_in_attended(run, log):
    for name, outcome in (("Ada", "granted"), ("Photo", "denied")):
        for type in ("identified", outcome, "left"):
            log(name, type, "01-04 09:00")

    def names(*options):
        return [row["name"] for row in rows(run("log", "--attendance", "--csv", *options))]

    assert names() == names("--type", "granted") == ["Ada"]
    assert names("--type", "denied") == ["Photo"]
    assert names("--type", "identified") == ["Ada", "Photo"]


def test_from_a_forgotten_check_out_to_payroll(run, log, tmp_path):

    name = '=1+1 <&> "Zoë"'
    log(name, "checked_in", "01-04 22:05")
    with time_machine.travel("2027-01-05T05:00-08:00"):
        assert json.loads(run("present", "--json").out)["name"] == name
    with time_machine.travel("2027-01-20T12:00-08:00"):
        assert run("present").out == ""
        assert "missing_check_out" in run("timesheet").out
        added = run("timesheet", "add", name, "out", "2027-01-05 07:00", "--json").out
        run("timesheet", "correct", name, json.loads(added)["entry"], "--time", "2027-01-05 06:05")
        assert "was  2027-01-05 07:00:00  out" in run("timesheet", "entries", name).out
        assert rows(run("timesheet", "--csv", "--totals"))[0]["name"] == f"'{name}"
        [day] = rows(run("timesheet", "--csv"))
        assert (day["name"], day["last_out"], day["external_id"]) == (f"'{name}", "06:05:00", "")
        assert rows(run("log", "--attendance", "--csv"))[0]["hours"] == "8.0"
        run("timesheet", "--xlsx", tmp_path / "january.xlsx")
    book = openpyxl.load_workbook(tmp_path / "january.xlsx")
    day, cell, _, *rest = book["Days"][2]
    assert (day.value, cell.value, cell.data_type) == (datetime(2027, 1, 4), name, "s")
    assert [c.value for c in rest] == [time(22, 5), time(6, 5), 1, 8, "overnight corrected", None]
    assert book["Totals"]["D2"].value == 8
