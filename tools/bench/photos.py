"""Enrolling beside the peer, and the daemon's memory with the gallery that results."""

import io
import shutil
import statistics
import time

import cv2
from PIL import Image

from edgeface import Config, Edgeface
from tools.bench import peers, recordings
from tools.bench.client import Client, set_password_of
from tools.bench.timing import memory_mb, seconds, seconds_and_peak_mb, start
from tools.data import datasets, face_sets
from tools.harness.broker import Mosquitto
from tools.harness.tables import table
from tools.harness.waiting import eventually, free_port, is_listening


def lay_out(args, folder):
    """Folders of one photo a person."""
    firsts = list({path.parent: path for path in datasets.photos(args.data, "lfw")}.values())
    sets = {}
    for count in (100, 1000, 3000):
        sets[f"{count:,} photos"] = top = folder / f"photos-{count}"
        for path in firsts[:count]:
            (top / path.parent.name).mkdir(parents=True)
            shutil.copy(path, top / path.parent.name)
    sets["One 48-megapixel JPEG"] = top = folder / "photos-large"
    (top / "Large").mkdir(parents=True)
    with Image.open(datasets.nuaa(args.data, "client", "test")[0][0]) as small:
        large = Image.blend(
            small.resize((8000, 6000)), Image.effect_noise((8000, 6000), 40).convert("RGB"), 0.1
        )
    large.save(top / "Large/large.jpg", quality=92)
    return sets


def enrolling_rows(args, folder, sets):
    peer = args.data, peers.plain_sface(args)
    for title, photos in sets.items():
        data_dirs = [folder / f"{title} {with_sface}" for with_sface in (True, False)]
        face_sets.lend_sface(args, data_dirs[0])
        runs = [seconds_and_peak_mb(start(d, "enroll", "--folder", photos)) for d in data_dirs]
        process = start(folder, *peer, photos, folder / "peer.npy", module=peers.__name__)
        runs.append(seconds_and_peak_mb(process))
        yield [title, *("{:.2f} s, {:.0f} MB".format(*run) for run in runs)]


def api_rows(args, folder, sets):
    """Once started, through the Python API."""
    peer = peers.OpenCV(args.data, peers.plain_sface(args))
    small, large = (next(sets[key].glob("*/*")) for key in ("100 photos", "One 48-megapixel JPEG"))
    with Edgeface(Config(data_dir=folder / "1,000 photos True")) as app:
        for title, file in (("A 250 px photo", small), ("The 48-megapixel JPEG", large)):
            jobs = (
                lambda file=file: app.enroll(file.parent.name, file),
                lambda file=file: app.identify(file),
                lambda file=file: peer(cv2.imread(str(file))),
            )
            yield [title, *(f"{seconds(job, 7) * 1000:.0f}" for job in jobs)]


def daemon_memory(data_dir, video, broker, upload=None):
    """Median and peak MB of `edgeface run`. With a photo to upload, its pages are in use too."""
    port = free_port()
    web = ["--web", f"127.0.0.1:{port}"] if upload else []
    process = start(data_dir, "run", "--source", video, "--mqtt", broker.url, *web)
    if upload:
        eventually(lambda: is_listening(port))
        client = Client(port)
        client.call("POST", "/api/enroll?name=Upload&force=true", upload)
        for _ in range(20):
            for path in ("/admin", "/api/people", "/api/events", "/kiosk/frame.jpg"):
                client.call("GET", path)
        client.close()
    readings = [time.sleep(0.1) or memory_mb(process.pid) for _ in range(40)][15:]
    sizes = [f"{mb:.0f}" for mb in (statistics.median(readings), memory_mb(process.pid, "VmHWM"))]
    process.terminate()
    process.wait()
    return sizes


def memory_rows(args, folder, sets):
    video, broker = recordings.nuaa(args).path, Mosquitto(folder / "memory-broker")
    alone, with_sface = (folder / f"1,000 photos {sface}" for sface in (False, True))
    for data_dir in (alone, with_sface):  # In place of those whose photo was refused.
        with Edgeface(Config(data_dir=data_dir)) as app:
            spare = iter(sorted(sets["3,000 photos"].glob("*/*"), reverse=True))
            while len(app.people()) < 1000:
                start(data_dir, "enroll", (file := next(spare)).parent.name, file).wait()
    set_password_of(with_sface)
    large, phone = next(sets["One 48-megapixel JPEG"].glob("*/*")), io.BytesIO()
    with Image.open(large) as image:
        image.reduce(2).save(phone, "JPEG", quality=92)
    yield ["MLPG alone", *daemon_memory(alone, video, broker)]
    yield ["With SFace", *daemon_memory(with_sface, video, broker)]
    for title, upload in (("12", phone.getvalue()), ("48", large.read_bytes())):
        title = f"With SFace and the pages in use, after a {title}-megapixel upload"
        yield [title, *daemon_memory(with_sface, video, broker, upload)]
    broker.stop()


def run(args, folder):
    sets = lay_out(args, folder)
    header = ["`enroll --folder`", "With SFace", "MLPG alone", "YuNet with SFace"]
    table("Enrolling, start-up included", header, enrolling_rows(args, folder, sets))
    header = ["Photo", "`enroll`", "`identify`", "YuNet with SFace"]
    table("The Python API with SFace, in ms", header, api_rows(args, folder, sets))
    header = ["`edgeface run` with 1,000 people", "Resident MB", "Peak MB"]
    table("Memory", header, memory_rows(args, folder, sets))
