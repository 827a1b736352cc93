"""Each administration screen's requests, on a large site."""

import argparse
import html
import re
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from edgeface import Config
from edgeface.admin.actor import Actor
from edgeface.admin.service import Admin
from edgeface.config import DoorConfig, JournalConfig, WebConfig
from edgeface.events import timestamp
from edgeface.store.database import Database
from edgeface.store.doors import Door, Doors
from edgeface.store.people import People
from edgeface.store.pictures import MOST_PICTURES, Pictures
from edgeface.web.pages.menu import MENU
from tools.bench.client import Client, set_password_of
from tools.bench.sites import crowd, fill_journal
from tools.bench.timing import seconds
from tools.harness.stage import STRANGER, Running, jpeg, portrait
from tools.harness.tables import table
from tools.harness.waiting import free_port

PEOPLE, EVENTS = 10_000, 1_000_000


def furnish(config: Config) -> str:
    """Groups, a card and an audit entry for everyone, quiet doors and pictures. Returns a group."""
    with closing(Database(config.data_dir)) as database, database.writing():
        admin, now = Admin(config, database, Actor("bench", "python")), timestamp(datetime.now(UTC))
        groups = [admin.groups.add(f"Group {n}", "Mon-Fri 08:00-18:00").id for n in range(20)]
        for number, person in enumerate(People(database).all()):
            own = [groups[0], groups[number % len(groups)]]
            admin.people.change(person.id, cards=[str(100_000 + number)], groups=own)
        for number in range(9):
            Doors(database).save(Door.new(f"door-{number}"))
        picture = jpeg(portrait(STRANGER)[112:368, 192:448])
        for number in range(MOST_PICTURES):
            Pictures(database).add(f"v{number}", now, config.device, None, picture)
    return groups[0]


def screens(person: str, group: str, day: str) -> dict[str, list[str]]:
    """The addresses of each, with the searches and filters that cost the most."""
    log = [
        "type=denied",
        "type=left",
        f"person={person}",
        "person=9999",
        "person=son",
        f"until={day}",
    ]
    log += ["device=door-1", "device=door-1&type=left", f"type=granted&since={day}&until={day}"]
    people = ["search=99", "search=nobody", "offset=9950", f"group={group}&offset=9950"]
    more = {
        "People": [f"/admin/people?{query}" for query in people],
        "Log": [f"/admin/log?{query}" for query in log],
        "Cards": ["/admin/cards?search=999", "/admin/cards?offset=9950"],
        "Review": ["/admin/review?unknown=true&before=100", "/admin/review/v7?search=99"],
        "Audit": [f"/admin/audit?subject={person}"],
        "Doors": ["/admin/doors/porch"],
    }
    entries = (entry for section in MENU.values() for entry in section)
    return {entry.label: [entry.path, *more.get(entry.label, ())] for entry in entries} | {
        "A person": [f"/admin/people/{person}", "/admin/people/new"],
        "A group": [f"/admin/groups/{group}", f"/admin/groups/{group}?search=99"],
    }


def time_screens(port: int, addresses: dict[str, list[str]]) -> list[list[str]]:
    rows = []
    with closing(Client(port)) as client:

        def ms(path: str) -> tuple[float, float]:
            """Of the whole process's CPU, which a busy machine changes little, and on the wall."""
            began = time.process_time()
            wall_s = seconds(lambda: client.call("GET", path))
            return (time.process_time() - began) * 1000, wall_s * 1000

        for name, paths in addresses.items():
            first_cpu, _ = ms(paths[0])
            page = client.call("GET", paths[0]).decode()
            pictures = map(html.unescape, re.findall('src="(/api/[^"]+)"', page)[:3])
            medians = {path: sorted(ms(path) for _ in range(5))[2] for path in (*paths, *pictures)}
            slowest = max(medians, key=medians.__getitem__)
            rows.append(
                [name, *(f"{each:.0f}" for each in (first_cpu, *medians[slowest])), slowest]
            )
    return rows


def run(args: argparse.Namespace, folder: Path) -> None:
    port = free_port()
    web, journal = WebConfig(f"127.0.0.1:{port}"), JournalConfig(picture_days=3)
    config = Config("porch", folder, web=web, journal=journal, door=DoorConfig())
    crowd(config, PEOPLE)
    person, day = fill_journal(config, EVENTS)
    group = furnish(config)
    set_password_of(folder)
    running = Running(config)
    rows = time_screens(port, screens(person, group, str(day)))
    running.stop()
    title = f"Screens with {PEOPLE:,} people and {EVENTS:,} events, in ms"
    table(title, ["Screen", "First visit, CPU", "Slowest request, CPU", "Wall", "Which"], rows)
