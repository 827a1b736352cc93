"""Time edgeface beside OpenCV's YuNet with SFace on the same video, one thread each, and more."""

import statistics
import tempfile
import time
import timeit
from pathlib import Path

import cv2
import numpy as np

from edgeface import Config, Edgeface
from edgeface.capture.frame import Frame
from edgeface.identity.recogniser import Models, Probe
from edgeface.matchers.sface_graph import prepare
from edgeface.vision.motion import MotionGate
from edgeface.vision.shot import Shot
from tools import benchmark_services, face_sets, nuaa_video
from tools.tables import table
from tools.timed_video import Decoded, edgeface_ms
from tools.yunet import create_yunet

PEER_WIDTH_PX = 160


def plain_sface(args):
    """The published graph with its weights unpacked, which is what OpenCV runs fastest."""
    path = args.work / "sface-plain.onnx"
    path.write_bytes(prepare(args.sface.read_bytes(), keep_prelu=True))
    return path


def peer_ms(args, video, is_gated):
    """As in OpenCV's sample. Gated, it gets edgeface's motion gate and ten looks a second."""
    yunet, source, gate = create_yunet(args.data, 0.8), Decoded(video), MotionGate()
    sface = cv2.FaceRecognizerSF.create(str(plain_sface(args)), "")
    gallery = np.random.default_rng(0).normal(size=(18, 128)).astype(np.float32)

    def work():
        while source.advance(source.now_s() + 0.095 * is_gated):
            frame = source.bgr
            if is_gated and not gate.moved(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), ()):
                continue
            gate.accept()
            scale = PEER_WIDTH_PX / frame.shape[1]
            small = cv2.resize(frame, None, fx=scale, fy=scale)
            yunet.setInputSize(small.shape[1::-1])
            faces = yunet.detect(small)[1]
            for row in () if faces is None else faces:
                (gallery @ sface.feature(sface.alignCrop(frame, row / scale))[0]).argmax()

    return source.ms_per_frame(work)


def video_table(args, folder):
    video = args.work / "visits.avi"
    nuaa_video.make_video(video, args.data)
    times = {}
    for name, with_sface in (("edgeface with SFace", True), ("edgeface alone", False)):
        config = Config(data_dir=folder / name)
        config.data_dir.mkdir()
        if with_sface:
            face_sets.lend_sface(args, config.data_dir)
        with Edgeface(config) as app:
            nuaa_video.enrol(app, nuaa_video.cast(args.data)[0])
        times[name] = edgeface_ms(config, video)
    times["YuNet with SFace"] = peer = peer_ms(args, video, is_gated=False)
    times["The same, with a motion gate and ten looks a second"] = peer_ms(
        args, video, is_gated=True
    )
    rows = [[name, f"{ms:.3f}", f"{peer / ms:.1f}×"] for name, ms in times.items()]
    table("VGA video", ["System", "CPU ms a frame", "Less than the peer"], rows)


def stage_table(args):
    models = Models(Config(data_dir=face_sets.with_sface(args)))
    frame = Frame.of(cv2.imread(str(next(iter(nuaa_video.cast(args.data)[0].values()))[0])))
    face, landmarks = models.finder.in_frame(frame.luma)[0], models.finder.landmarks
    refined = Probe(models, frame, face).shot.face
    jobs = {
        "A full search, with one face found": lambda: models.finder.in_frame(frame.luma),
        "Following a face": lambda: landmarks.settle(frame.luma, face.place, 1),
        "Refining its pupils": lambda: landmarks.refine_pupils(frame.luma, face),
        "MLPG, from the frame to the template": lambda: models.mlpg.template(Shot(frame, refined)),
        "SFace": lambda: models.confirmer.template(Shot(frame, refined)),
    }
    rows = [
        [
            name,
            f"{statistics.median(timeit.Timer(job, timer=time.process_time).repeat(200, 1)) * 1000:.2f}",
        ]
        for name, job in jobs.items()
    ]
    table("Stages", ["Stage", "CPU ms"], rows)


def main():
    parser = face_sets.parser_for(__doc__)
    parser.add_argument("--only", choices=("video", "services"))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if args.only != "services":
            video_table(args, Path(folder))
            stage_table(args)
        if args.only != "video":
            benchmark_services.run(args, Path(folder))


if __name__ == "__main__":
    main()
