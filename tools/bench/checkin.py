"""A year's timesheet for 1,000 people, and a queue at a check-in station."""

import io
import os
import random
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import datetime, timedelta
from pathlib import Path
from unittest import mock

from edgeface import Config, Edgeface
from edgeface.admin.actor import DAEMON
from edgeface.admin.reports import timesheet_csv
from edgeface.admin.service import Admin
from edgeface.admin.spreadsheet import write_workbook
from edgeface.admin.timesheets import Timesheet, timesheet
from edgeface.config import CheckinConfig, TimesheetsConfig
from edgeface.errors import PhotoError
from edgeface.store.checkins import CHECKIN_COLUMNS, milliseconds
from edgeface.store.database import Database
from edgeface.store.history import EventFilter
from tools.bench.timing import command, seconds
from tools.data import face_sets
from tools.harness.crowd import Walker
from tools.harness.hall import Hall
from tools.harness.members import Follower
from tools.harness.tables import table

PEOPLE, YEAR = 1000, 2027
READING_S, STEPPING_UP_S = (
    0.7,
    0.5,
)  # Assumed: to see the result, and for the next to take the place.


def fill_year(config: Config) -> int:
    """Five days a week; a fifth work nights, and 1 check-out in 100 is forgotten."""
    rng, rows = random.Random(1), []
    with (
        closing(Database(config.data_dir, survive_power_loss=False)) as database,
        database.writing() as connection,
    ):
        admin = Admin(config, database, DAEMON)
        ids = [admin.people.add(f"Person {number}").id for number in range(PEOPLE)]
        days = (datetime(YEAR, 1, 1, tzinfo=config.zone) + timedelta(n) for n in range(365))
        for midnight_ms in (milliseconds(day) for day in days if day.weekday() < 5):
            for number, person in enumerate(ids):
                start_h = rng.gauss(8.5 if number % 5 else 22, 0.5)
                times_h = {"in": start_h, "out": start_h + rng.gauss(8, 0.5)}
                for direction, hour in list(times_h.items())[: 1 + (rng.random() > 0.01)]:
                    at_ms, key = midnight_ms + int(hour * 3_600_000), rng.randbytes(16).hex()
                    rows.append((key, key[:16], person, at_ms, direction, "hall", at_ms))
        connection.executemany(
            f"""INSERT INTO checkins ({CHECKIN_COLUMNS}, stands)
            VALUES (?, ?, ?, ?, ?, ?, ?, 0, 0, NULL, NULL, 1)""",
            sorted(rows, key=lambda row: row[3]),
        )
    return len(rows)


def time_year(folder: Path) -> None:
    config = Config("hall", folder, timezone="Europe/Oslo")
    entries = fill_year(config)
    (settings := folder / "config.toml").write_text('timezone = "Europe/Oslo"\n')
    options = "timesheet", "--config", settings, "--since", f"{YEAR}-01-01"
    with closing(Database(folder)) as database:

        def year(with_days: bool = True) -> Timesheet:
            return timesheet(config, database, EventFilter(), with_days)

        jobs: dict[str, Callable[[], object]] = {
            "Totals": lambda: year(with_days=False),
            "Every day, as CSV": lambda: "".join(timesheet_csv(year().days)),
            "Every day, as a spreadsheet": lambda: write_workbook(year(), io.BytesIO()),
            "`timesheet --csv`": lambda: command(folder, *options, "--csv"),
            "`timesheet --xlsx`": lambda: command(folder, *options, "--xlsx", folder / "y.xlsx"),
        }
        rows = [[name, *_wall_and_cpu(job)] for name, job in jobs.items()]
    size_mb = (folder / "edgeface.db").stat().st_size / 1e6
    title = f"A year of {PEOPLE:,} people: {entries:,} entries, {size_mb:.0f} MB"
    table(title, ["Job", "Wall s", "CPU s"], rows)


def _wall_and_cpu(job: Callable[[], object], repeat: int = 3) -> list[str]:
    began_s = sum(os.times()[:4])
    wall_s = seconds(job, repeat)
    return [f"{wall_s:.2f}", f"{(sum(os.times()[:4]) - began_s) / repeat:.2f}"]


def time_queue(config: Config, subjects: list[int], by_card: bool) -> list[str]:
    """In the station's time, which stands still while it works: so its CPU time is added."""
    hall = Hall(config)
    try:
        began_s, began_cpu_s = hall.wait().camera.now_s(), hall.cpu_s()
        for subject in subjects:
            walker = Walker(subject, str(subject), follower=Follower(random.Random(subject)))
            hall.see(walker)
            with suppress(TimeoutError):  # Not recognised, so they give up.
                hall.card(str(subject)) if by_card else hall.until_decided()
                while hall.station.state.prompt.will_retry:
                    hall.until_decided()
            hall.wait(READING_S).see().wait(STEPPING_UP_S)
        cpu_s = hall.cpu_s() - began_cpu_s
        taken_s = hall.camera.now_s() - began_s
    finally:
        hall.stop()
    done = len({line.split()[0] for line in hall.log if "checked" in line})
    refusals = sum("denied" in line for line in hall.log)
    rates = (f"{done * 60 / seconds:.1f}" for seconds in (taken_s, taken_s + cpu_s))
    return [f"{done} of {len(subjects)}", str(refusals), *rates]


def time_queues(args: Namespace, folder: Path) -> None:
    """ORL's people are enrolled from photos 3 to 7, and come with photo 2 on a turning head."""

    def photo_path(subject: int, number: int) -> Path:
        return Path(args.data, "orl", f"s{subject}", f"{number}.pgm")

    subjects, config = list(range(1, 41)), Config("hall", folder)
    face_sets.lend_sface(args, folder)
    with Edgeface(config) as app:
        for subject in subjects:
            app.admin.people.add(str(subject), cards=[str(subject)])
            for number in range(3, 8):
                with suppress(PhotoError):
                    app.enroll(str(subject), photo_path(subject, number))
    ways = {
        "Face, with cues (the default)": CheckinConfig(),
        "Face, `cued = false`": CheckinConfig(cued=False),
        "Face, `liveness = false`": CheckinConfig(liveness=False),
        "Card": CheckinConfig(),
    }
    config = config.changed(timesheets=TimesheetsConfig(repeat_s=0))
    with mock.patch("edgeface.demo.scene.photo_path", photo_path):
        rows = [
            [name, *time_queue(config.changed(checkin=checkin), subjects, name == "Card")]
            for name, checkin in ways.items()
        ]
    header = ["Way", "Checked in", "Refusals", "People a minute", "With CPU time added"]
    table("A queue", header, rows)


def run(args: Namespace, folder: Path) -> None:
    time_queues(args, folder / "queue")
    time_year(folder / "year")
