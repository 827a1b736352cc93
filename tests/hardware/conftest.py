import itertools
from pathlib import Path

import pytest
from gpiozero import Device

from tests.support.recording_pins import RecordingFactory


@pytest.fixture
def history(tmp_path, monkeypatch):
    """A pin's levels over time. The relay's process gets its pins through sitecustomize."""
    (tmp_path / "sitecustomize.py").write_text(
        "from gpiozero import Device\nfrom tests.support.recording_pins import RecordingFactory\n"
        "Device.pin_factory = RecordingFactory()"
    )
    (tmp_path / "history").touch()
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}:{Path.cwd()}")
    monkeypatch.setenv("PIN_HISTORY", str(tmp_path / "history"))
    monkeypatch.setattr(Device, "pin_factory", RecordingFactory())

    def levels(pin=17):
        lines = map(str.split, (tmp_path / "history").read_text().splitlines())
        return [
            int(level)
            for level, _ in itertools.groupby(
                level for name, level in lines if name == f"GPIO{pin}"
            )
        ]

    return levels
