import errno

import pytest
import time_machine

from edgeface.admin import offline
from edgeface.errors import EdgefaceError
from edgeface.hardware import system_clock
from edgeface.hardware.usb_stick import save_on_stick
from edgeface.store import clock
from tests.support.offline import Hardware


@pytest.fixture
def hardware(monkeypatch, tmp_path):
    monkeypatch.setattr(clock.Clock, "_ntp_agrees", lambda _: False)
    monkeypatch.setattr(clock.Clock, "_rtc_agrees", lambda _: False)
    monkeypatch.setattr(system_clock, "_BETWEEN_TRIES_S", 0)
    with time_machine.travel("1970-01-02T00:00Z") as traveller:
        yield Hardware(monkeypatch, tmp_path, traveller.move_to)


def test_a_clock_that_was_never_set(admin, hardware):
    own = clock.Clock(admin.database, admin.config.timezone)
    hardware.refusal = "Failed to set time: Access denied"
    with pytest.raises(EdgefaceError, match="not set: Failed to set time: Access denied"):
        offline.set_clock(admin, "2027-07-01T09:00")
    assert hardware.uses_ntp and own.local_time() is None
    hardware.refusal = None
    offline.set_clock(admin, "2027-07-01T09:00")
    assert hardware.uses_ntp and f"{own.local_time():%F %R %Z}" == "2027-07-01 09:00 PDT"


def test_a_stick_gets_a_whole_file_or_none(admin, hardware):
    def fill_up(file):
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    for hardware.sticks, why in ((0, "Put a USB stick in"), (2, "only one"), (1, "No space left")):
        with pytest.raises(EdgefaceError, match=why):
            save_on_stick("file", fill_up)
    for passphrase in ("", "short"):
        with pytest.raises(EdgefaceError, match="at least 8"):
            offline.backup_to_stick(admin, passphrase)
    assert (list(hardware.stick.iterdir()), hardware.is_mounted) == ([], False)
