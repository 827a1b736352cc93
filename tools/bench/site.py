"""A site: how soon a lockdown reaches every door, and what cards, feeds and exports cost."""

import io
import itertools
import json
import logging
import statistics
import subprocess
import sys
import threading
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

from edgeface import Config, Edgeface, load_config
from edgeface.access.readiness import Readiness
from edgeface.config import DoorConfig
from edgeface.faults import Faults
from edgeface.runtime.daemon import Daemon
from edgeface.store.doors import Doors
from tools.bench.sites import crowd
from tools.bench.timing import command, seconds
from tools.harness.broker import Mosquitto
from tools.harness.stage import Running, Stage
from tools.harness.tables import table
from tools.harness.waiting import eventually

DOORS, LOCKDOWNS = 5, 20
SIZES = (100, 10_000)


def lockdown_delays_s(folder: Path, people: int) -> list[float]:
    """From the call at one door to the last door's event. Each door is a process of its own."""
    folder.mkdir()
    broker = Mosquitto(folder / "broker")
    (folder / "key").write_text("the key that this site shares")
    files = [folder / f"door{number}.toml" for number in range(DOORS)]
    for file in files:
        file.write_text(
            f'device = "{file.stem}"\ndata_dir = "{file.stem}"\n[door]\n'
            f'[mqtt]\nurl = "{broker.settings().url}"\nsite_key_file = "key"\n'
        )
    with ExitStack() as parts:
        parts.callback(broker.stop)
        apps = [parts.enter_context(Edgeface(load_config(file))) for file in files]
        apps[0].import_people(feed(people))
        doors = []
        for file in files:
            line = [sys.executable, "-m", __name__, str(file)]
            doors.append(parts.enter_context(subprocess.Popen(line, stdout=subprocess.PIPE)))
            parts.callback(doors[-1].terminate)
        for app in apps:
            eventually(lambda app=app: _has_all(app, people), 900)
        delays = []
        for number, mode in enumerate(["lockdown", "normal"] * LOCKDOWNS):
            time.sleep(0.3 + number % 7 * 0.03)  # Out of step with the doors' polling.
            began_s = time.time()
            apps[0].set_mode(mode, site=True)
            last_s = max(_next_change_s(door) for door in doors)
            if mode == "lockdown":
                delays.append(last_s - began_s)
    return delays


def _has_all(app: Edgeface, people: int) -> bool:
    time.sleep(0.5)
    database = app.admin.database
    [(count,)] = database.query("SELECT count(*) FROM people")
    return bool(count == people and len(Doors(database).all()) == DOORS)


def _next_change_s(door: subprocess.Popen[bytes]) -> float:
    assert door.stdout
    event = next(e for e in map(json.loads, door.stdout) if e["type"] == "mode_changed")
    return datetime.fromisoformat(event["time"]).timestamp()


def feed(people: int, until: str = "none") -> str:
    rows = (f"M{n},Member {n},{1000 + n},{until}\n" for n in range(people))
    return "external_id,name,card,valid_until\n" + "".join(rows)


def jobs_s(folder: Path, people: int) -> Iterator[tuple[str, float]]:
    config = Config("porch", folder, door=DoorConfig())
    crowd(config, 1)
    (folder / "feed.csv").write_text(feed(people))
    importing = ("people", "import", folder / "feed.csv")
    yield "`people import`, all new", seconds(lambda: command(folder, *importing))
    commands = {
        "`people import`, none changed": importing,
        "`people show`": ("people", "show", "Member 7"),
        "`people export`": ("people", "export", "Person 0", f"{folder}.zip", "--yes"),
        "`door normal --site`": ("door", "normal", "--site"),
    }
    for name, arguments in commands.items():
        yield name, seconds(lambda arguments=arguments: command(folder, *arguments), 3)
    with Edgeface(config) as app:
        person, admin = app.person("Member 7"), app.admin
        renewal = feed(people, "2031-01-31")
        yield "A dry run, all changed", seconds(lambda: app.import_people(renewal, dry_run=True))
        yield "Where someone can enter", seconds(lambda: admin.people.standing(person), 21)
        yield "An export", seconds(lambda: admin.people.export("Person 0", io.BytesIO()), 5)
        yield (
            "Counting who is kept out",
            seconds(lambda: Readiness(config, admin.database, False, Faults(None)).check(), 5),
        )
    yield "A card, until `granted`", _card_s(config)


def _card_s(config: Config) -> float:
    running, delays = Running(config), []
    with ExitStack() as parts:
        parts.callback(running.stop)
        for count, card in zip(range(1, 22), itertools.count(1000), strict=False):
            time.sleep(0.1 + count % 7 * 0.01)
            began_s = time.time()
            running.daemon.main.door.present_card(str(card))
            granted = running.await_event("granted", count)
            delays.append(datetime.fromisoformat(granted.time).timestamp() - began_s)
    return statistics.median(delays)


def run(_: Namespace | None, folder: Path) -> None:
    rows = []
    for people in SIZES:
        delays = lockdown_delays_s(folder / f"lockdown-{people}", people)
        rows.append([f"{people:,}", f"{statistics.median(delays):.2f}", f"{max(delays):.2f}"])
    title = f"A lockdown reaches the last of {DOORS} doors, in seconds, over {LOCKDOWNS} tries"
    table(title, ["People", "Median", "Slowest"], rows)
    sites = [dict(jobs_s(folder / f"site-{people}", people)) for people in SIZES]
    rows = [[job, *(f"{site[job] * 1000:,.1f}" for site in sites)] for job in sites[0]]
    table("Running a site, in ms", ["Job", *(f"{people:,} people" for people in SIZES)], rows)


if __name__ == "__main__":  # One of the doors.
    logging.disable()
    with Daemon(
        load_config(sys.argv[1]), lambda e: print(e.to_json().decode(), flush=True), Stage()
    ) as daemon:
        daemon.run(threading.Event())
