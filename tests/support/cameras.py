"""What the tests of network cameras share."""

import math
from contextlib import contextmanager

import numpy as np

from edgeface.capture.sources import open_source
from edgeface.config import CameraConfig
from edgeface.faults import Faults
from tools.harness.waiting import eventually

PASSWORD = "p#a%41s/s?w@o:r+d ü"


class Watcher:
    def __init__(self, source, faults):
        self.source, self.faults = source, faults

    def frame(self):
        return eventually(lambda: self.source.read(-math.inf))

    def fault(self):
        return eventually(lambda: [self.source.read(-math.inf)] and self.faults.active)["camera"]


@contextmanager
def watching(address, **settings):
    faults = Faults(emit=None)
    source = open_source(CameraConfig(source=address, **settings), faults)
    try:
        yield Watcher(source, faults)
    finally:
        source.close()


def login_from_a_file(folder, password=PASSWORD):
    (folder / "password").write_bytes(f"\ufeff{password}\r\n".encode())
    return {"username": "admin", "password_file": folder / "password"}


def numbered(number):
    """A picture that shows its number as bars, one for each bit."""
    bits = (number >> np.arange(10) & 1).astype(np.uint8)
    return np.kron(bits * 40 + 100, np.ones((96, 16), np.uint8))


def number_of(frame):
    return int((frame.luma[48, 8::16] > 120) @ (1 << np.arange(10)))
