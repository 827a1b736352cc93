"""Run `edgeface run` on video made from NUAA, and count what a Mosquitto subscriber hears."""

import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from edgeface import Config, Edgeface
from tests.support.broker import Mosquitto, Subscriber
from tools import datasets, face_sets, nuaa_video
from tools.tables import table


def hear(folder, video):
    broker = Mosquitto(folder / "broker")
    try:
        watcher = Subscriber(broker)
        (folder / "config.toml").write_text('data_dir = "."')
        options = ["--config", folder / "config.toml", "--source", video, "--mqtt", broker.url]
        subprocess.run(
            [sys.executable, "-m", "edgeface", "run", *options],
            check=True,
            stdout=subprocess.DEVNULL,
        )
        events = watcher.settle().records("/event", "identified", "unknown")
        watcher.close()
    finally:
        broker.stop()
    return events


def main():
    args = face_sets.parser_for(__doc__).parse_args()
    video = args.work / "visits.avi"
    visitors, members = nuaa_video.make_video(video, args.data), nuaa_video.cast(args.data)[0]
    earlier = {
        frames[0].parent.name: frames for frames in datasets.nuaa(args.data, "client", "train")
    }
    everyone = {who: frames for who, frames in earlier.items() if who in visitors}
    rows = []
    for title, enrolled in (("The same sitting", members), ("An earlier session", everyone)):
        for with_sface in (False, True):
            with tempfile.TemporaryDirectory() as name:
                folder = Path(name)
                if with_sface:
                    (folder / "models").symlink_to(face_sets.with_sface(args).absolute() / "models")
                with Edgeface(Config(data_dir=folder)) as app:
                    nuaa_video.enrol(app, enrolled)
                verdicts = hear(folder, video)
            if len(verdicts) != len(visitors):
                print(f"{title}: {len(verdicts)} verdicts for {len(visitors)} visits")
                continue
            pairs = list(zip(visitors, verdicts, strict=True))
            named = Counter(v["matcher"] for who, v in pairs if v.get("name") == who)
            wrong = sum(v.get("name", who) != who for who, v in pairs)
            of_members = sum(who in enrolled for who in visitors)
            rows.append(
                [
                    title,
                    with_sface,
                    f"{named.total()} of {of_members}",
                    named["mlpg"],
                    wrong,
                    f"{len(verdicts)} for {len(visitors)}",
                ]
            )
    table(
        "Visits",
        ["Enrolled from", "SFace", "Members named", "By MLPG alone", "Wrong names", "Verdicts"],
        rows,
    )


if __name__ == "__main__":
    main()
