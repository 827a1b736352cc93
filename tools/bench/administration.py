"""The same jobs through the command line, the Python API, the web API and MQTT, at two sizes."""

import itertools
import threading
import time

from edgeface import Config, Edgeface, signed_command
from edgeface.config import WebConfig
from edgeface.demo.scene import photo_path
from tools.bench.client import Client, set_password_of
from tools.bench.sites import crowd, fill_journal
from tools.bench.timing import command, seconds
from tools.data import face_sets
from tools.harness.broker import Mosquitto, Subscriber
from tools.harness.stage import Running
from tools.harness.tables import table
from tools.harness.waiting import eventually, free_port

_KEY = "a key for commands"
SIZES = ((100, 1000), (10_000, 1_000_000))


def command_jobs(folder, people, victims):
    def job(*arguments):
        return lambda: command(folder, *arguments)

    (folder / "rules.csv").write_text(
        "name;valid_until\n" + "".join(f"Person {number};2031-01-31\n" for number in range(people))
    )
    return {
        "--help": job("--help"),
        "people list": job("people", "list"),
        "people set": job("people", "set", "Person 3", "--suspend"),
        "people import": job("people", "import", folder / "rules.csv"),
        "people remove": lambda: command(folder, "people", "remove", next(victims), "--yes"),
        "enroll": job("enroll", "New", photo_path(6, 1)),
        "identify": job("identify", photo_path(5, 2)),
        "log --last 50": job("log", "--last", "50"),
        "log --csv": job("log", "--csv"),
        "log --attendance": job("log", "--attendance"),
        "backup": job("backup", folder / "backup", "--yes"),
        "restore": job("restore", folder / "backup", "--yes"),
    }


def python_jobs(app, victims):
    return {
        "people()": app.people,
        "update()": lambda: app.update("Person 3", suspended=False),
        "remove()": lambda: app.remove(next(victims)),
        "events(person)": lambda: list(app.events("Person 3")),
    }


def web_jobs(client, victims, person, day):
    def slowest_get(paths):
        return max(
            (lambda path=path: client.call("GET", path) for path in paths), key=lambda j: seconds(j)
        )

    filters = ("", "type=denied", "type=unknown,granted", f"person={person}", f"since={day}")
    filters += (f"until={day}", f"since={day}&until={day}", f"type=granted&until={day}")
    pages = ("/admin", "/kiosk/state", "/api/health", "/api/groups", f"/api/people/{person}")
    lists = ("/api/people", "/api/people?search=99", "/api/people?offset=9950")
    photo = photo_path(10, 1).read_bytes()
    return {
        "pages and state, slowest of 5": slowest_get(pages),
        "people, slowest of 3": slowest_get(lists),
        "events, slowest of 8 filters": slowest_get(f"/api/events?{query}" for query in filters),
        "today's attendance": lambda: client.call("GET", "/api/attendance.csv"),
        "enrol": lambda: client.call("POST", "/api/enroll?name=Web", photo),
        "change": lambda: client.call("PATCH", f"/api/people/{person}", {"suspended": False}),
        "remove": lambda: client.call("DELETE", "/api/people/" + next(victims).replace(" ", "%20")),
    }


def mqtt_jobs(watcher, device, victims):
    replied = threading.Event()
    watcher.client.message_callback_add(f"edgeface/{device}/reply", lambda *_: replied.set())

    def ask(*order):
        replied.clear()
        watcher.client.publish(f"edgeface/{device}/command", signed_command(_KEY, device, *order))
        assert replied.wait(30)

    return {
        "list": lambda: ask("list"),
        "suspend": lambda: ask("suspend", "Person 3"),
        "remove": lambda: ask("remove", next(victims)),
    }


def measure(args, folder, people, events):
    face_sets.lend_sface(args, folder)
    broker, port = Mosquitto(folder / "broker"), free_port()
    (folder / "key").write_text(_KEY)
    mqtt = broker.settings(command_key_file=folder / "key")
    config = Config("porch", folder, mqtt=mqtt, web=WebConfig(f"127.0.0.1:{port}"))
    crowd(config, people)
    person, day = fill_journal(config, events)
    set_password_of(folder)
    victims, times = (f"Person {number}" for number in itertools.count(10)), {}

    def time_all(interface, jobs):
        for name, job in jobs.items():
            times[interface, name] = seconds(job, 3)
            time.sleep(0.3)  # For the daemon to catch up.

    time_all("Command line", command_jobs(folder, people, victims))
    watcher, running, client = Subscriber(broker), Running(config), Client(port)
    eventually(lambda: watcher.on("porch/status"))
    time_all("Web", web_jobs(client, victims, person, day))
    time_all("MQTT", mqtt_jobs(watcher, config.device, victims))
    with Edgeface(config) as app:
        time_all("Python", python_jobs(app, victims))
    client.close()
    watcher.close()
    running.stop()
    broker.stop()
    return times


def run(args, folder):
    sites = [measure(args, folder / f"site-{size[0]}", *size) for size in SIZES]
    header = [
        "Through",
        "Job",
        *(f"{people:,} people, {events:,} events" for people, events in SIZES),
    ]
    rows = [[*key, *(f"{times[key] * 1000:,.0f}" for times in sites)] for key in sites[0]]
    table("Administration, in ms", header, rows)
