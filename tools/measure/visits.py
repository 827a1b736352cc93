"""Run the daemon on video made from NUAA, and count what a Mosquitto subscriber hears."""

import math
import tempfile
import threading
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Any

from edgeface import Config, Edgeface
from edgeface.config import RecognitionConfig
from edgeface.runtime.daemon import Daemon
from edgeface.store.journal import Entry
from tools.data import face_sets, nuaa_video
from tools.harness.broker import Mosquitto, Subscriber
from tools.harness.tables import table

VISIT_AND_GAP_S = 2 * nuaa_video.VISIT_FRAMES / nuaa_video.FPS

Heard = list[tuple[int, dict[str, Any]]]


def hear(config: Config, video: Path, until_visit: float = math.inf) -> Heard:
    """Each verdict that was heard, with the number of the visit during which it was reached."""
    broker = Mosquitto(config.data_dir / f"broker-{until_visit}")
    reached_s, stop = {}, threading.Event()

    def note(entry: Entry) -> None:
        reached_s[entry.event.id] = now_s = daemon.main.source.now_s()
        if entry.event.type == "left" and now_s > (until_visit - 0.5) * VISIT_AND_GAP_S:
            stop.set()

    try:
        watcher = Subscriber(broker)
        with Daemon(config.with_overrides(str(video), broker.url)) as daemon:
            daemon.outputs.add_sink(note)
            daemon.run(stop)
        verdicts = watcher.settle().records("/event", "identified", "unknown")
        watcher.close()
    finally:
        broker.stop()
    return [
        (int(reached_s[verdict["id"]] / VISIT_AND_GAP_S + 0.001), verdict) for verdict in verdicts
    ]


def row(
    heard: Heard, visitors: list[str], enrolled: Collection[str], skip: int = 0
) -> list[object]:
    """Of the visits from number `skip` on."""
    heard = [(at, verdict) for at, verdict in heard if at >= skip]
    named = {at: v["matcher"] for at, v in heard if v.get("name") == visitors[at]}
    wrong = sum(v.get("name") not in (None, visitors[at]) for at, v in heard)
    counts, visits = Counter(at for at, _ in heard), range(skip, len(visitors))
    return [
        f"{len(named)} of {sum(visitors[at] in enrolled for at in visits)}",
        Counter(named.values())["mlpg"],
        wrong,
        f"{sum(counts[at] == 1 for at in visits)} of {len(visits)}",
    ]


def main() -> None:
    args = face_sets.parser_for(__doc__).parse_args()
    video = args.work / "visits.avi"
    visitors, members = nuaa_video.make_video(video, args.data), nuaa_video.cast(args.data)[0]
    returning = nuaa_video.earlier_session(args.data, visitors)
    first_round = max(map(visitors.index, returning)) + 1
    rows = []
    for title, enrolled, with_sface, learns in (
        ("The same sitting", members, False, False),
        ("The same sitting", members, True, False),
        ("An earlier session", returning, False, False),
        ("An earlier session", returning, True, False),
        ("An earlier session, and one visit learned with SFace", returning, False, True),
    ):
        with tempfile.TemporaryDirectory() as folder:
            config = Config(data_dir=Path(folder))
            if with_sface or learns:
                face_sets.lend_sface(args, config.data_dir)
            with Edgeface(config) as app:
                nuaa_video.enrol(app, enrolled)
            if learns:
                hear(config, video, until_visit=first_round)
                (config.data_dir / "models").unlink()
            heard = hear(config.changed(recognition=RecognitionConfig(learn=False)), video)
        rows.append([title, with_sface, *row(heard, visitors, enrolled, learns * first_round)])
    header = ["Enrolled from", "SFace", "Members named", "By MLPG", "Wrong names", "One verdict"]
    table("Visits", header, rows)


if __name__ == "__main__":
    main()
