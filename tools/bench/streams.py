"""The whole process on 1080p H.264, decoding included: from a file, and live from four cameras."""

import itertools
import os
import statistics
import threading
import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from edgeface import Config
from edgeface.capture.frame import Source
from edgeface.capture.sources import open_source
from edgeface.config import CameraConfig
from edgeface.faults import Faults
from edgeface.runtime.daemon import Daemon
from edgeface.store.journal import Entry
from tools.bench import peers, recordings
from tools.bench.recordings import FPS, Recording
from tools.bench.timing import Decoded, memory_mb, start
from tools.bench.video import PEER, run_peer
from tools.harness.rtsp import serving
from tools.harness.tables import table
from tools.harness.waiting import free_port

_LIVE_FRAMES = 1800
_SETTLES_S = 3

Verdicts = dict[int, tuple[str | None, float]]  # By the visit's number: the name, and when.


def cpu_s(work: Callable[[], object]) -> float:
    began_s = time.process_time()
    work()
    return time.process_time() - began_s


def watch(config: Config, recording: Recording, source: Source) -> tuple[float, Verdicts]:
    verdicts: Verdicts = {}

    def note(entry: Entry) -> None:
        if entry.event.type in ("identified", "unknown"):
            now_s = source.now_s()
            begun = sum(frames.start <= now_s * FPS for _, frames in recording.visits)
            verdicts.setdefault(begun - 1, (entry.event.name, now_s))

    with Daemon(config, lambda event: None, source) as daemon:
        daemon.outputs.add_sink(note)
        return cpu_s(lambda: daemon.run(threading.Event())), verdicts


def from_the_file(args: Namespace, config: Config, recording: Recording) -> None:
    path, peer = recording.path, peers.OpenCV(args.data, peers.plain_sface(args))
    source = open_source(CameraConfig(source=str(path)), Faults(emit=None))
    ours_s, verdicts = watch(config, recording, source)
    plain_s, expected = watch(config, recording, Decoded(path))
    spent_s = {
        "edgeface with SFace": ours_s,
        "The same, with OpenCV decoding every frame": plain_s,
        PEER: cpu_s(lambda: run_peer(peer, path)),
        f"{PEER}, gated": cpu_s(lambda: run_peer(peer, path, is_gated=True)),
    }
    frames = recording.visits[-1][1].stop
    rows = [[name, f"{s * 1000 / frames:.2f}", f"{s / ours_s:.1f}×"] for name, s in spent_s.items()]
    table(f"{recording.name}, decoding included", ["System", "CPU ms a frame", "Ratio"], rows)
    rows = [
        [
            title,
            f"{len(found)} of {len(recording.visits)}",
            sum(name == recording.visits[visit][0] for visit, (name, _) in found.items()),
            sum(name not in (None, recording.visits[v][0]) for v, (name, _) in found.items()),
            f"{max(at_s - expected[v][1] for v, (name, at_s) in found.items() if name):.2f}",
        ]
        for title, found in (("As needed", verdicts), ("Every frame", expected))
    ]
    table("Their verdicts", ["Decoding", "Seen", "Named", "Misnamed", "Most s later"], rows)


def process_cpu_s(process_id: int) -> float:
    fields = Path(f"/proc/{process_id}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def live(config: Config, video: Path, cameras: int) -> list[object]:
    """`edgeface run` on that many streams. Gives its CPU ms a frame of each, and its memory."""
    with ExitStack() as parts:
        parts.enter_context(serving(port := free_port(), video))
        sections = ["camera", *(f"stations.gate{number}.camera" for number in range(1, cameras))]
        file = config.data_dir / "live.toml"
        file.write_text(
            "".join(f'[{s}]\nsource = "rtsp://127.0.0.1:{port}/door"\n' for s in sections)
        )
        daemon = parts.enter_context(start(config.data_dir, "run", "--config", file))
        parts.callback(daemon.terminate)
        time.sleep(_SETTLES_S)
        began_s, resident = process_cpu_s(daemon.pid), []
        for _ in range(_LIVE_FRAMES // FPS):
            time.sleep(1)
            resident.append(memory_mb(daemon.pid))
        ms = (process_cpu_s(daemon.pid) - began_s) * 1000 / _LIVE_FRAMES / cameras
        sizes = f"{statistics.median(resident):.0f}; {max(resident):.0f}"
        return [f"edgeface with SFace, {cameras} of them", f"{ms:.2f}", sizes]


def live_peer(args: Namespace, video: Path) -> list[object]:
    peer = peers.OpenCV(args.data, peers.plain_sface(args))
    with (
        serving(port := free_port(), video),
        closing(Decoded(f"rtsp://127.0.0.1:{port}/door")) as source,
    ):
        frames = (source.bgr for _ in iter(source.advance, False))
        next(itertools.islice(frames, _SETTLES_S * FPS, None))
        spent_s = cpu_s(lambda: [peer(bgr) for bgr in itertools.islice(frames, _LIVE_FRAMES)])
    return [PEER, f"{spent_s * 1000 / _LIVE_FRAMES:.2f}", ""]


def run(args: Namespace, folder: Path) -> None:
    for plays in (4, 1):
        recording = recordings.doorbell(args, plays)
        config = recording.gallery(args, folder / recording.name, with_sface=True)
        from_the_file(args, config, recording)
    rows = [live(config, recording.path, cameras) for cameras in (1, 4)]
    rows.append(live_peer(args, recording.path))
    table(
        "A minute of it over RTSP", ["System", "CPU ms a frame", "Resident MB: median; most"], rows
    )
