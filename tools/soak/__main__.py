"""Put one daemon through weeks of visits and troubles, and see that it neither grows nor loses events."""

import argparse
import tempfile
import time
from contextlib import closing
from pathlib import Path

from edgeface import Edgeface
from edgeface.store.database import Database
from tools.bench.sites import fill_journal
from tools.harness import rtsp
from tools.harness.broker import Cable
from tools.harness.damage import back_up
from tools.harness.tables import table
from tools.harness.waiting import eventually, free_port
from tools.soak.card import costs, every_page
from tools.soak.door import FRAMES_A_VISIT, VISITORS
from tools.soak.site import Site

VISITS_A_ROUND = 10
VITALS = ["Resident MB", "Threads", "Open files"]
# By the tenth of the run: how many days the clock is off, and whether the disk is full.
_DAYS_OFF = {1: 30_000, 2: -20_000, 3: 0, 5: -1, 8: 400, 9: 0}
_FULL_FROM, _FULL_UNTIL = 3, 8
_PAST_EVENTS = 2000
_PARTS = ("busy", "idle", "stream", "pages", "costs")


def busy_weeks(site, rounds, is_small_disk=False):
    """Each round has ten visits and a reconnect of the camera and of the broker."""
    fill_journal(site.config, _PAST_EVENTS)
    site.start(hour_s=10)
    vitals = []
    try:
        for tenth in range(10):
            if tenth in _DAYS_OFF:
                site.order("leap", _DAYS_OFF[tenth])
            if tenth == _FULL_FROM:
                site.fill_disk(truly=is_small_disk)
            elif tenth == _FULL_UNTIL:
                site.interrupt("storage", site.free_disk)
            for _ in range(rounds // 10):
                site.order("visits", VISITS_A_ROUND)
                site.interrupt("camera", lambda: site.order("unplug"))
                site.drop_broker()
            vitals.append(site.vitals())
    finally:
        heard = site.stop()
    with Edgeface(site.config) as app:
        kept = list(app.events())
    made = {event["id"] for event in site.events}
    verdicts = [event for event in site.events if event["type"] in ("identified", "unknown")]
    visitor_of = {
        verdict["visit"]: str(VISITORS[number % len(VISITORS)])
        for number, verdict in enumerate(verdicts)
    }
    grants = [event for event in site.events if event["type"] == "granted"]
    counted = sum(event.count for event in kept if (event.type, event.reason) == ("gap", "journal"))
    return vitals, {
        "Frames": rounds * VISITS_A_ROUND * FRAMES_A_VISIT,
        "Verdicts": len(verdicts),
        "Named": sum("name" in verdict for verdict in verdicts),
        "Wrong names": sum(
            verdict.get("name") not in (None, visitor_of[verdict["visit"]]) for verdict in verdicts
        ),
        "Granted": len(grants),
        "Granted wrongly": sum(grant["name"] != visitor_of[grant["visit"]] for grant in grants),
        "Camera reconnects": site.counts["recovered", "camera"],
        "Broker reconnects": site.counts["recovered", "broker"],
        "Events": len(made),
        "Not heard by the subscriber": len(made - heard),
        "Not in the journal": len(made - {event.id for event in kept}),
        "Counted in its gaps": counted,
        "Earlier events lost": _PAST_EVENTS - sum(event.id not in made for event in kept),
    }


def idle_day(site, hour_s):
    """Bytes written, on a site whose journal is full enough to have 500 events a day to prune."""
    fill_journal(site.config, 45_000, every_s=86_400 / 500)
    with closing(Database(site.config.data_dir)) as database:
        for days_ago in (1, 0):  # Each automatic backup is written whole only once.
            back_up(database, days_ago)
    site.start(hour_s)
    try:
        time.sleep(3.5 * hour_s)  # Until all that a start writes is written.
        before = site.bytes_written()
        for hour in range(1, 25):
            site.order("leap", hour / 24)
            time.sleep(hour_s)
        return site.bytes_written() - before - 24  # Its answers.
    finally:
        site.stop()


def dropping_stream(folder, sface, count):
    """The scripted camera has no driver that could leak, so this one is a real RTSP stream."""
    with rtsp.serving(port := free_port()), closing(Cable(port)) as cable:
        site = Site(folder, folder / "data", sface, f"rtsp://127.0.0.1:{cable.port}/door")
        site.start(hour_s=3600)
        try:
            time.sleep(3)
            eventually(lambda: site.counts["fault", "camera"] == site.counts["recovered", "camera"])
            for number in range(1, count + 1):
                site.interrupt("camera", cable.drop)
                if number % (count // 4) == 0 or number == 20:
                    yield [number, *site.vitals()]
        finally:
            site.stop()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sface", type=Path, help="SFace's published ONNX file")
    parser.add_argument("--rounds", type=int, default=1000, help="of ten visits; a multiple of 20")
    parser.add_argument(
        "--small-disk", type=Path, help="an empty file system, which will be filled"
    )
    parser.add_argument("--only", choices=_PARTS)
    args = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as top,
        tempfile.TemporaryDirectory(dir=args.small_disk) as disk,
    ):
        folders = {part: Path(top, part) for part in _PARTS if args.only in (None, part)}
        for folder in folders.values():
            folder.mkdir()
        if folder := folders.get("busy"):
            site = Site(folder, Path(disk), args.sface)
            vitals, totals = busy_weeks(site, args.rounds, bool(args.small_disk))
            rows = [[(n + 1) * args.rounds, *row] for n, row in enumerate(vitals)]
            table("Busy weeks", ["Visits", *VITALS], rows)
            table("Their events", ["", "Count"], [[k, f"{v:,}"] for k, v in totals.items()])
        if folder := folders.get("idle"):
            written = idle_day(Site(folder, folder / "data", args.sface), hour_s=3)
            print(f"\nAn idle day writes {written / 1000:,.0f} kB.")
        if folder := folders.get("stream"):
            rows = dropping_stream(folder, args.sface, args.rounds)
            table("An RTSP stream that drops", ["Reconnects", *VITALS], rows)
        if (folder := folders.get("pages")) and args.sface:
            counts = every_page(folder, args.sface)
            table("Each page zeroed", ["", "Count"], [[k, int(v)] for k, v in counts.items()])
        if folder := folders.get("costs"):
            rows = costs(folder, people=2000, events=50_000)
            table("2,000 people and 50,000 events", ["", "CPU s", "kB written"], rows)


if __name__ == "__main__":
    main()
