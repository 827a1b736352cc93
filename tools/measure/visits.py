"""Run the daemon on video made from NUAA, and count what a Mosquitto subscriber hears."""

import tempfile
import threading
from collections import Counter
from pathlib import Path

from edgeface import Config, Edgeface
from edgeface.runtime.daemon import Daemon
from tools.data import face_sets, nuaa_video
from tools.harness.broker import Mosquitto, Subscriber
from tools.harness.tables import table

VISIT_AND_GAP_S = 2 * nuaa_video.VISIT_FRAMES / nuaa_video.FPS


def hear(config, video):
    """Each verdict that was heard, with the number of the visit during which it was reached."""
    broker, reached_s = Mosquitto(config.data_dir / "broker"), {}
    try:
        watcher = Subscriber(broker)
        with Daemon(config.with_overrides(str(video), broker.url)) as daemon:
            daemon.outputs.add_sink(
                lambda entry: reached_s.update({entry.event.id: daemon.main.source.now_s()})
            )
            daemon.run(threading.Event())
        verdicts = watcher.settle().records("/event", "identified", "unknown")
        watcher.close()
    finally:
        broker.stop()
    return [
        (int(reached_s[verdict["id"]] / VISIT_AND_GAP_S + 0.001), verdict) for verdict in verdicts
    ]


def main():
    args = face_sets.parser_for(__doc__).parse_args()
    video = args.work / "visits.avi"
    visitors, members = nuaa_video.make_video(video, args.data), nuaa_video.cast(args.data)[0]
    returning = nuaa_video.earlier_session(args.data, visitors)
    rows = []
    for title, enrolled in (("The same sitting", members), ("An earlier session", returning)):
        for with_sface in (False, True):
            with tempfile.TemporaryDirectory() as folder:
                config = Config(data_dir=Path(folder))
                if with_sface:
                    face_sets.lend_sface(args, config.data_dir)
                with Edgeface(config) as app:
                    nuaa_video.enrol(app, enrolled)
                heard = hear(config, video)
            named = Counter(v["matcher"] for at, v in heard if v.get("name") == visitors[at])
            wrong = sum("name" in verdict for _, verdict in heard) - named.total()
            counts = Counter(at for at, _ in heard)
            odd = [at for at in range(len(visitors)) if counts[at] != 1]
            share = f"{named.total()} of {sum(who in enrolled for who in visitors)}"
            single = f"{len(visitors) - len(odd)} of {len(visitors)}; not {odd}"
            rows.append([title, with_sface, share, named["mlpg"], wrong, single])
    header = [
        "Enrolled from",
        "SFace",
        "Members named",
        "By MLPG alone",
        "Wrong names",
        "One verdict",
    ]
    table("Visits", header, rows)


if __name__ == "__main__":
    main()
