import csv
import io
import signal
import subprocess
import sys

import msgspec
import pytest
from PIL import Image

from edgeface.demo.scene import photo_path
from edgeface.events import new_event
from edgeface.store.history import History
from tests.support.folders import people_folder
from tools.harness.clips import write_video
from tools.harness.stage import FIVE, STRANGER, TEN, film, head_turn, portrait
from tools.harness.waiting import free_port


def test_the_demo_names_members_and_not_the_stranger(edgeface, broker, subscribe, config):
    watcher = subscribe(broker)
    demo = edgeface("demo", "--json", "--mqtt", broker.url)
    assert [event.get("name") for event in demo.records[::2]] == [
        "Member 5",
        None,
        "Member 6",
        "Member 10",
    ]
    assert [event["type"] for event in demo.records[1::2]] == ["left"] * 4
    assert watcher.settle().records("edgeface/demo/event") == demo.records
    assert demo.status == 0 and not config.data_dir.exists()


def test_a_folder_with_litter_and_bad_files_enrols_the_rest(edgeface, tmp_path):
    folder = people_folder(tmp_path / "people", (FIVE, TEN), (1, 2))
    for name in ("s5/broken.jpg", "s5/.DS_Store", "s5/._s5-1.png", "s10/Thumbs.db", "loose.jpg"):
        (folder / name).write_text("not a photo")
    outcome = edgeface("enroll", "--folder", folder)
    assert (outcome.status, outcome.out) == (1, "Enrolled 2 people. Photos: 4 added, 1 refused.\n")
    assert len(outcome.err.splitlines()) == 2 and "broken.jpg: refused: not a photo" in outcome.err


def test_identify_prints_a_line_a_photo(edgeface, members, tmp_path):
    files = [str(photo_path(FIVE, 1)), "missing.jpg", str(photo_path(STRANGER, 1))]
    outcome = edgeface("identify", *files, "--json", "--annotate", tmp_path / "drawn")
    member, missing, stranger = outcome.records
    assert [record["file"] for record in outcome.records] == files and outcome.status == 1
    assert missing.keys() == {"file", "error"}
    [face], [unknown] = member["faces"], stranger["faces"]
    assert (face["person"], face["name"], unknown["person"], unknown["name"]) == (
        members["Five"].id,
        "Five",
        None,
        None,
    )
    (x, y, width, height), points = face["box"], face["points"]
    assert x < points["right_pupil"][0] < points["mouth"][0] < points["left_pupil"][0] < x + width
    assert y < points["left_pupil"][1] < points["mouth"][1] < y + height
    assert not Image.open(member["annotated"]).getcolors(256)


def test_annotate_never_overwrites_a_photo(edgeface, tmp_path):
    (tmp_path / "mine.png").write_bytes(photo_path(FIVE, 1).read_bytes())
    assert edgeface("identify", "--annotate", tmp_path / "mine.png", photo_path(TEN, 1)).status == 1
    assert (tmp_path / "mine.png").read_bytes() == photo_path(FIVE, 1).read_bytes()


def test_managing_people(edgeface, members):
    edgeface("groups", "set", "Staff", "Mon-Fri")
    changes = (
        "--name",
        "Cinq",
        "--groups",
        "staff",
        "--valid-until",
        "2027-12-31",
        "--suspend",
        "--pin",
    )
    edgeface("people", "set", "five", *changes, stdin="0042\n")
    [shown] = edgeface("people", "show", "Cinq", "--json").records
    expected = {
        "groups": ["Staff"],
        "valid_until": "2027-12-31",
        "suspended": True,
        "has_pin": True,
    }
    assert shown.items() >= expected.items() and "pin_hash" not in shown
    assert "already enrolled" in edgeface("people", "set", "Six", "--name", "CINQ").err
    assert 'Did you mean "Cinq"' in edgeface("people", "remove", "Cinque", "--yes").err
    assert "--yes" in edgeface("people", "remove", "Six").err
    edgeface("people", "remove", "Six", "--yes")
    assert [person["name"] for person in edgeface("people", "list", "--json").records] == ["Cinq"]


def test_a_recording_with_a_door_and_a_dead_broker_still_ends_well(
    edgeface, sface, members, tmp_path
):
    write_video(
        tmp_path / "v.avi",
        [picture for _, picture in film(head_turn(FIVE), (portrait(FIVE), 1))],
        15,
    )
    (tmp_path / "c.toml").write_text("[door]\nrelay_pin = 17\nrelay_active = 'low'\ncued = false")
    options = (
        "--config",
        tmp_path / "c.toml",
        "--mqtt",
        f"mqtt://user:hunter2@127.0.0.1:{free_port()}",
    )
    outcome = edgeface("run", "--source", tmp_path / "v.avi", "--json", *options)
    assert [e["type"] for e in outcome.records if "name" in e] == ["identified", "granted", "left"]
    assert (
        outcome.status == 0 and "cannot be reached" in outcome.err and "hunter2" not in outcome.err
    )


@pytest.fixture
def logged(database, app, members, monkeypatch):
    monkeypatch.setenv("TZ", "UTC")
    five = app.update("Five", name='=SUM(A1), "é"')

    def on(time, type, person=None):
        event = new_event("porch", type, person=person and person.id, name=person and person.name)
        return msgspec.structs.replace(event, time=f"2027-01-{time}:00:00.000Z")

    events = [on("04T08", "identified", five), on("04T09", "unknown"), on("04T17", "left", five)]
    events.append(on("05T08", "identified", members["Six"]))
    History(database).append(events, unsent=False)
    return msgspec.to_builtins(events)


def test_the_log_filters(edgeface, logged):
    cases = {
        "--person six": logged[3:],
        "--type unknown --type left": logged[1:3],
        "--since 2027-01-04T09:00 --until 2027-01-04": logged[1:3],
        "--last 1": logged[3:],
    }
    for options, expected in cases.items():
        assert edgeface("log", "--json", *options.split()).records == expected
    assert "is not a time" in edgeface("log", "--since", "04/01/2027").err


def test_exports_are_safe_in_a_spreadsheet(edgeface, logged):
    def rows(*options):
        return list(
            csv.DictReader(
                io.StringIO(edgeface("log", "--csv", *options).out.removeprefix("\ufeff"))
            )
        )

    assert rows()[0]["name"] == rows("--attendance")[0]["name"] == '\'=SUM(A1), "é"'
    first, second = rows("--attendance")
    assert (first["first_seen"], first["last_seen"], second["day"]) == (
        "08:00:00",
        "17:00:00",
        "2027-01-05",
    )


def test_the_log_follows(logged, database):
    command = [sys.executable, "-m", "edgeface", "log", "--follow", "--last", "1", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as follower:
        follower.stdout.readline()
        History(database).append([event := new_event("porch", "test")], unsent=False)
        assert follower.stdout.readline() == event.to_json() + b"\n"
        follower.send_signal(signal.SIGTERM)


def test_evaluate_counts_a_faceless_probe_as_a_miss_and_skips_strays(edgeface, tmp_path):
    folder = people_folder(tmp_path / "people")
    Image.new("L", (100, 100)).save(folder / "s5/blank.png")
    (folder / "s5/notes").write_text("stray")
    [result] = edgeface(
        "evaluate", folder, "--train", 2, "--splits", 4, "--json", "--report", tmp_path / "r.html"
    ).records
    assert (result["photos"], result["undetected"], result["rank1_trials"]) == (36, 1, 4 * 26)
    assert 0.9 < result["rank1"] < 1 and result["strangers_named"] == 0 < result["members_named"]
    assert (tmp_path / "r.html").read_text().count("<svg") == 2


def test_doctor_names_the_fix(edgeface, tmp_path, broker):
    write_video(tmp_path / "v.avi", [portrait(FIVE) // 8] * 3, 15)
    outcome = edgeface("doctor", "--json", "--source", tmp_path / "v.avi", "--mqtt", broker.url)
    found = {record["check"]: (record["status"], record["detail"]) for record in outcome.records}
    assert [found[check][0] for check in ("camera", "broker", "light")] == ["ok", "ok", "warning"]
    assert "edgeface enroll" in found["database"][1] and "install sface" in found["models"][1]
    [load] = (record["detail"] for record in outcome.records if record["check"] == "load")
    assert load.count("%") == 2 and "of one core" in load
    assert outcome.status == 0 and edgeface("doctor", "--source", "/dev/video99").status == 1
