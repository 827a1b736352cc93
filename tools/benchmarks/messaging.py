"""The benchmark's second half: MQTT, many doors, the web API, the command line and large galleries."""

import http.client
import json
import os
import statistics
import subprocess
import sys
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import msgspec
import numpy as np

from edgeface import Config, Edgeface
from edgeface.config import MqttConfig, WebConfig
from edgeface.demo.scene import photo_path
from edgeface.events import new_event, timestamp
from edgeface.identity.gallery import Gallery
from edgeface.identity.recogniser import Models
from edgeface.store.database import Database
from edgeface.store.history import History
from edgeface.store.people import People, new_person
from edgeface.store.samples import Samples
from edgeface.web.login import set_password
from tests.support.broker import OPEN_ACL, Mosquitto, Subscriber
from tests.support.stage import Running
from tests.support.waiting import eventually, free_port
from tools.tables import table
from tools.timed_video import edgeface_ms


def seconds(job, repeat=1):
    def once():
        began = time.perf_counter()
        job()
        return time.perf_counter() - began

    return statistics.median(once() for _ in range(repeat))


def crowd(config, count):
    """That many people, each with one real crop and a random template."""
    with Edgeface(config) as app:
        first = app.enroll("Person 0", photo_path(5, 1)).person
    database, rng = Database(config.data_dir), np.random.default_rng(0)
    [sample] = Samples(database).of(first.id).values()
    [(model, vector)] = database.query("SELECT model, vector FROM templates")
    with database.writing():
        for number in range(1, count):
            template = rng.normal(0, 0.07, len(vector) // 4).astype(np.float32).tobytes()
            person = People(database).save(new_person(f"Person {number}"))
            Samples(database).add(person.id, sample, {model: template})
    return closing(database)


def mqtt_rows(args, folder):

    broker = Mosquitto(folder / "broker", acl=OPEN_ACL)
    config = Config(data_dir=folder / "mqtt", mqtt=broker.settings())
    watcher, running, sent_s = Subscriber(broker), Running(config), []
    eventually(lambda: watcher.on("status"))
    for _ in range(300):
        sent_s.append(time.time())
        running.daemon.outputs.emit("test")
        time.sleep(0.02)
    running.stop()
    heard_s = [
        at_s for message, at_s in watcher.settle().messages if message.topic.endswith("/event")
    ]
    delays = np.subtract(heard_s, sent_s) * 1000
    watcher.close()
    broker.stop()
    yield (
        "Event to subscriber, over TLS on loopback",
        "{:.1f} ms; {:.1f} ms at the 99th percentile".format(*np.quantile(delays, [0.5, 0.99])),
    )
    times = [
        edgeface_ms(config.changed(mqtt=mqtt), args.work / "visits.avi")
        for mqtt in (MqttConfig(), config.mqtt)
    ]
    yield "CPU a frame with no broker set; with a dead one", "{:.3f} ms; {:.3f} ms".format(*times)


def sync_rows(folder):
    broker = Mosquitto(folder / "site-broker")
    (folder / "site.key").write_text("the key that this site shares")
    mqtt = broker.settings(site_key_file=folder / "site.key")
    old, new = (Config(device=name, data_dir=folder / name, mqtt=mqtt) for name in ("old", "new"))
    with crowd(old, 1000) as first, closing(Database(new.data_dir)) as second:
        doors = []

        def join():
            doors.extend(map(Running, (old, new)))
            eventually(lambda: len(doors[1].daemon.gallery.indexes["mlpg"].owners) == 1000, 120)

        def remove():
            People(first).erase("Person 7")
            eventually(lambda: not People(second).named("Person 7"))

        yield "A new door takes in 1,000 people, templates included", f"{seconds(join):.1f} s"
        yield "A removal reaches the other door", f"{seconds(remove):.2f} s"
        for door in doors:
            door.stop()
    broker.stop()


def fill_journal(database):
    people, kinds = People(database).all(), ("identified", "granted", "left", "unknown", "left")
    began, blank = datetime.now(UTC) - timedelta(seconds=5_000_000), new_event("porch", "test")
    for start in range(0, 1_000_000, 50_000):
        events = []
        for number in range(start, start + 50_000):
            who = (
                {"person": people[number // 5 % len(people)].id, "name": "Someone"}
                if number % 5 < 3
                else {}
            )
            at = timestamp(began + timedelta(seconds=5 * number))
            events.append(msgspec.structs.replace(blank, type=kinds[number % 5], time=at, **who))
        History(database).append(events, unsent=False)
    return people[0].id, (began + timedelta(days=3)).date()


def large_site_rows(folder):
    port = free_port()
    config = Config(data_dir=folder / "large", web=WebConfig(f"127.0.0.1:{port}"))
    with crowd(config, 10_000) as database:
        person, day = fill_journal(database)
        set_password(database, "a long password")
        models = Models(config)
        gallery = Gallery(database, [models.mlpg])
        yield "Loading 10,000 templates", f"{seconds(gallery.refresh) * 1000:.0f} ms"
        index = gallery.indexes["mlpg"]
        search_s = seconds(lambda: index.match(index.templates[0], "", 0.7, 0.05), 50)
        yield "Searching them", f"{search_s * 1000:.2f} ms"
    running, link = Running(config), http.client.HTTPConnection("127.0.0.1", port)
    link.request(
        "POST", "/session", '{"password": "a long password"}', {"Content-Type": "application/json"}
    )
    headers = {"Authorization": "Bearer " + json.load(link.getresponse())["token"]}

    def get(path):
        link.request("GET", path, headers=headers)
        response = link.getresponse()
        assert response.read() and response.status == 200, path

    filters = (
        "",
        "type=denied",
        "type=unknown,granted",
        f"person={person}",
        f"since={day}&until={day}",
    )
    filters += (f"since={day}", f"until={day}", f"type=granted&until={day}", "type=denied,fault")
    paths = [
        "/admin",
        "/kiosk/state",
        "/api/health",
        "/api/groups",
        "/api/attendance.csv",
        "/api/people",
    ]
    paths += ["/api/people?search=999", "/api/people?offset=9950", f"/api/people/{person}"]
    paths += [f"/api/events?{query}" for query in filters]
    times = {path: seconds(lambda path=path: get(path), 3) * 1000 for path in paths}
    slowest = max(times, key=times.get)
    detail = (
        f"{statistics.median(times.values()):.0f} ms; slowest {times[slowest]:.0f} ms ({slowest})"
    )
    yield f"{len(paths)} web requests, with 10,000 people and a million events", detail
    link.close()
    running.stop()
    environment = os.environ | {"EDGEFACE_DATA_DIR": str(config.data_dir)}
    for command in (
        ["--help"],
        ["people", "list"],
        ["log", "--last", "50"],
        ["identify", str(photo_path(5, 2))],
    ):
        line = [sys.executable, "-m", "edgeface", *command]
        taken_s = seconds(
            lambda line=line: subprocess.run(line, env=environment, stdout=subprocess.DEVNULL), 3
        )
        yield f"`edgeface {' '.join(command).partition(' /')[0]}` on that site", f"{taken_s:.2f} s"


def run(args, folder):
    rows = [*mqtt_rows(args, folder), *sync_rows(folder), *large_site_rows(folder)]
    table("Services", ["Work", "Median time"], rows)
