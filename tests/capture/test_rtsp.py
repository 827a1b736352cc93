import math
from contextlib import closing

import pytest

from edgeface.capture.sources import open_source
from edgeface.config import CameraConfig
from edgeface.faults import Faults
from tools.harness.rtsp import is_available, serving
from tools.harness.waiting import eventually, free_port


def test_a_stream_that_drops_is_a_fault_and_comes_back():
    if not is_available():
        pytest.skip("needs python3-gi, gir1.2-gst-rtsp-server-1.0 and gstreamer1.0-plugins-good")
    port, faults = free_port(), Faults(emit=None)
    with closing(
        open_source(CameraConfig(source=f"rtsp://127.0.0.1:{port}/door"), faults)
    ) as source:
        for _ in range(2):
            eventually(lambda: [source.read(-math.inf)] and "camera" in faults.active)
            with serving(port):
                assert eventually(lambda: source.read(-math.inf)).bgr.shape == (240, 320, 3)
                eventually(lambda: source.read(-math.inf) and not faults.active)
