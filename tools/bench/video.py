"""Video of visits: the cost beside the peers', who is named, and how soon."""

import math
import statistics
from dataclasses import dataclass
from functools import partial

import numpy as np

from edgeface.capture.frame import Frame
from edgeface.config import DoorConfig
from edgeface.identity.recogniser import Models, Probe
from edgeface.vision.motion import Change, MotionGrid
from tools.bench import peers, recordings
from tools.bench.chart import draw_chart
from tools.bench.timing import Decoded, watch
from tools.harness.tables import table

OURS, PEER = "edgeface with SFace", "YuNet with SFace"
_GATED_EVERY_S = 0.095
_DLIB_FRAMES = 720  # All of both videos would take it ten minutes.


@dataclass
class PeerRun:
    ms_per_frame: float
    ms_per_face_frame: float
    face_frames: int


def run_peer(describe, video, is_gated=False, most_frames=math.inf):
    """Gated, it gets edgeface's motion gate and ten looks a second."""
    source, gallery, face_frames_s = Decoded(video), np.ones((18, 128), np.float32), []
    describe(next(recordings.frames_of(video)))  # Start-up is not counted.

    def work():
        seen = None
        while source.number < most_frames and source.advance(
            source.now_s() + _GATED_EVERY_S * is_gated
        ):
            if is_gated:
                grid = MotionGrid(source.bgr)
                if seen and not Change(seen, grid).outside((), least_cells=3):
                    continue
                seen = grid
            if [(gallery @ vector).argmax() for vector in describe(source.bgr)]:
                face_frames_s.append(source.spent_s() - source.spent_before_s[source.number])

    ms = source.ms_per_frame(work)
    return PeerRun(ms, statistics.median(face_frames_s or [0]) * 1000, len(face_frames_s))


def first_usable_frames(recording, config):
    """For each visit, by a full search of every frame."""
    models, firsts = Models(config), {}
    visit_at = {number: frames for _, frames in recording.visits for number in frames}
    for number, picture in enumerate(recordings.frames_of(recording.path)):
        if number in visit_at and visit_at[number] not in firsts:
            frame = Frame.of(picture)
            if any(not Probe(models, frame, f).flaw for f in models.finder.in_frame(frame.picture)):
                firsts[visit_at[number]] = number
    return firsts


def outcome_row(title, recording, config, watched):
    firsts = first_usable_frames(recording, config)
    named, wrong, waits, costs_ms = {}, 0, [], []
    for event, number, spent_s in watched.events:
        who, frames = [visit for visit in recording.visits if visit[1].start <= number][-1]
        if event.type == "identified" and event.name != who:
            wrong += 1
        elif event.type == "identified" and frames not in named:
            named[frames], first = event.matcher, min(firsts.get(frames, number), number)
            waits.append(number - first + 1)
            if event.matcher == "mlpg":
                began_s = next(s for read, s in watched.spent_before_s.items() if read >= first)
                costs_ms.append((spent_s - began_s) * 1000)
    return [
        title,
        f"{len(named)} of {sum(who in recording.members for who, _ in recording.visits)}",
        len(costs_ms),
        wrong,
        waits and f"{statistics.median(waits):g}; {sum(wait <= 3 for wait in waits)}; {max(waits)}",
        f"{statistics.median(costs_ms):.2f}" if costs_ms else "",
    ]


def measure(args, folder, recording):
    """CPU ms a frame by system, the peers' runs, and a row of outcomes."""
    config = recording.gallery(args, folder / recording.name, with_sface=True)
    alone = recording.gallery(args, folder / f"{recording.name} alone", with_sface=False)
    watched = watch(config, recording.path)
    times = {
        OURS: watched.ms_per_frame,
        "edgeface alone": watch(alone, recording.path).ms_per_frame,
        "edgeface with SFace, at a door": watch(
            config.changed(door=DoorConfig(led_pin=23)), recording.path
        ).ms_per_frame,
    }
    opencv = peers.OpenCV(args.data, peers.plain_sface(args))
    # At 160 px dlib finds next to none of the signers' faces, and so would do no work.
    dlib = partial(peers.dlib, width_px=peers.WIDTH_PX * (1 if recording.name == "NUAA" else 2))
    runs = {
        PEER: run_peer(opencv, recording.path),
        f"{PEER}, gated": run_peer(opencv, recording.path, is_gated=True),
        "dlib": run_peer(dlib, recording.path, most_frames=_DLIB_FRAMES),
        "dlib, gated": run_peer(dlib, recording.path, is_gated=True, most_frames=_DLIB_FRAMES),
    }
    times |= {name: run.ms_per_frame for name, run in runs.items()}
    return times, runs, outcome_row(recording.name, recording, config, watched)


def run(args, folder):
    times, outcomes, found = {}, [], []
    for recording in (recordings.nuaa(args), recordings.signers(args)):
        times[recording.name], runs, outcome = measure(args, folder, recording)
        outcomes.append(outcome)
        shown = sum(len(frames) for _, frames in recording.visits)
        found += [
            [recording.name, name, f"{run.face_frames} of {shown}", f"{run.ms_per_face_frame:.1f}"]
            for name, run in runs.items()
            if "gated" not in name
        ]
    rows = [
        [system, *(f"{ms[system]:.3g} ({ms[system] / ms[OURS]:.3g}×)" for ms in times.values())]
        for system in times["NUAA"]
    ]
    earlier = recordings.nuaa(args, enrolled_earlier=True)
    config = earlier.gallery(args, folder / "earlier", with_sface=True)
    first = watch(config, earlier.path)
    outcomes.append(outcome_row("NUAA, enrolled on another day", earlier, config, first))
    again = watch(config, earlier.path, keeps_learned=True)
    for title, watched in (("enrolled on another day", first), ("the same video again", again)):
        ratio = watched.ms_per_frame / times["NUAA"][OURS]
        rows.append([f"{OURS}, {title}", f"{watched.ms_per_frame:.3g} ({ratio:.3g}×)", ""])
    table("CPU ms a frame", ["System", *times], rows)
    table("The peers' faces", ["Video", "Peer", "Frames with one found", "CPU ms each"], found)
    header = ["Video", "Members' visits named", "By MLPG alone", "Wrong names"]
    header += ["Frames to the name: median; visits within 3; most", "CPU ms to MLPG's name"]
    table("From a usable face to its name", header, outcomes)
    if args.chart:
        draw_chart(args.chart, times)
