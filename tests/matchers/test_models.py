import http.server
import shutil
import threading
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

from edgeface import Edgeface, EdgefaceError
from edgeface.bundle import SHIPPED, Bundle
from edgeface.demo.scene import photo_path
from edgeface.matchers import gabor
from edgeface.matchers.calibration import read_calibration
from edgeface.matchers.install import install_sface
from edgeface.matchers.logpolar import LogPolar
from tools.harness.stage import FIVE


def test_each_gabor_filter_ignores_brightness_and_answers_its_own_wave():
    down, across = gabor.factors(64, 64, [32], [32], wrap=False)
    assert np.abs(down @ np.full((64, 64), 99) @ across.transpose(0, 2, 1)).max() < 1e-9
    y, x = np.indices((64, 64))
    for index in range(gabor.FILTERS):
        wave_number, angle = np.pi * 2 ** (-(index // 8 + 2) / 2), index % 8 * np.pi / 8
        wave = np.cos(wave_number * (x * np.cos(angle) + y * np.sin(angle)))
        assert np.abs(down @ wave @ across.transpose(0, 2, 1)).argmax() == index


def test_log_polar_rings_grow_by_a_constant_factor_round_each_of_four_points():
    points = np.array([40 + 40j, 60 + 40j, 50 + 62j])
    for image, centre in enumerate([*points, 50 + 40j]):
        distances = np.abs(np.arange(100) + 1j * np.arange(100)[:, None] - centre).astype(
            np.float32
        )
        rings = LogPolar(4, 16, 4, 32).sample(distances, points)[:, image]
        assert np.abs(rings - [[4], [8], [16], [32]]).max() < 0.1


@pytest.mark.parametrize(
    "folder", [path for path in SHIPPED.iterdir() if path.is_dir()], ids=lambda p: p.name
)
def test_shipped_bundles_are_whole(folder):
    if (folder / "model.onnx").exists():
        assert Bundle(folder).manifest.name == folder.name
    else:
        assert read_calibration(folder).threshold(1e-5) > 0
    assert folder.name in (SHIPPED / "README.md").read_text()


def test_the_prepared_sface_computes_what_the_published_one_does(sface_file, sface_models):
    model = onnx.load(sface_file)
    del model.graph.input[1:]
    published = onnxruntime.InferenceSession(model.SerializeToString())
    face = np.random.default_rng(0).uniform(0, 255, (1, 3, 112, 112)).astype(np.float32)
    expected = published.run(None, {"data": face})[0]
    assert Bundle(sface_models / "sface")(face) == pytest.approx(expected, abs=2e-3)


@pytest.fixture
def hub(monkeypatch, sface_file):
    class Hub(http.server.BaseHTTPRequestHandler):
        status, content = 200, Path(sface_file).read_bytes()

        def do_GET(self):
            self.send_response(self.status if self.path.startswith("/opencv/") else 404)
            self.end_headers()
            self.wfile.write(self.content)

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        yield Hub
        server.shutdown()


def test_installing_sface_needs_no_new_enrolment(hub, members, edgeface):
    assert edgeface("models", "install", "sface", "--json").records[0]["templates"] == 10
    [face] = edgeface("identify", photo_path(FIVE, 7), "--json").records[0]["faces"]
    assert (face["name"], face["matcher"]) == ("Five", "sface")


@pytest.mark.parametrize(("status", "length"), [(403, 10), (200, 5_000_000)])
def test_a_refused_or_cut_download_installs_nothing(hub, edgeface, status, length):
    hub.status, hub.content = status, hub.content[:length]
    outcome = edgeface("models", "install", "sface")
    assert outcome.status == 1 and "--from" in outcome.err
    assert {"name": "sface", "state": "not installed", "sha256": None} in edgeface(
        "models", "list", "--json"
    ).records


@pytest.mark.parametrize("damage", [lambda path: path.write_bytes(b"x"), Path.unlink])
def test_a_damaged_sface_stops_recognition_until_it_is_installed_again(
    config, sface_models, sface_file, damage
):
    shutil.copytree(sface_models, config.data_dir / "models")
    damage(config.data_dir / "models/sface/model.onnx")
    with Edgeface(config) as app:
        with pytest.raises(EdgefaceError, match="damaged"):
            app.identify(photo_path(FIVE, 1))
        install_sface(config.data_dir, sface_file)
        assert app.identify(photo_path(FIVE, 1))[0].matcher == "sface"
