"""Events on their way to a subscriber, and people on their way to another door."""

import time
from contextlib import closing

import numpy as np

from edgeface import Config
from edgeface.admin.actor import DAEMON
from edgeface.admin.service import Admin
from edgeface.config import MqttConfig
from edgeface.store.database import Database
from edgeface.store.people import People
from tools.bench import recordings
from tools.bench.sites import crowd
from tools.bench.timing import seconds, watch
from tools.harness.broker import OPEN_ACL, Mosquitto, Subscriber
from tools.harness.stage import Running
from tools.harness.tables import table
from tools.harness.waiting import eventually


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
        watch(config.changed(mqtt=mqtt), recordings.nuaa(args).path).ms_per_frame
        for mqtt in (MqttConfig(), config.mqtt)
    ]
    yield "CPU a frame with no broker set; with a dead one", "{:.3f} ms; {:.3f} ms".format(*times)


def sync_rows(folder):
    broker = Mosquitto(folder / "site-broker")
    (folder / "site.key").write_text("the key that this site shares")
    mqtt = broker.settings(site_key_file=folder / "site.key")
    old, new = (Config(device=name, data_dir=folder / name, mqtt=mqtt) for name in ("old", "new"))
    crowd(old, 1000)
    with closing(Database(old.data_dir)) as first, closing(Database(new.data_dir)) as second:
        doors = []

        def join():
            doors.extend(map(Running, (old, new)))
            eventually(lambda: len(doors[1].daemon.gallery.indexes["mlpg"].owners) == 1000, 120)

        def remove():
            Admin(old, first, DAEMON).people.erase("Person 7")
            eventually(lambda: not People(second).named("Person 7"))

        yield "A new door takes in 1,000 people, templates included", f"{seconds(join):.1f} s"
        yield "A removal reaches the other door", f"{seconds(remove):.2f} s"
        for door in doors:
            door.stop()
    broker.stop()


def run(args, folder):
    table("MQTT", ["Work", "Median time"], [*mqtt_rows(args, folder), *sync_rows(folder)])
