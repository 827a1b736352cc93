"""Short texts that people type."""

import contextlib
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from random import Random
from zoneinfo import ZoneInfo

from edgeface.access.schedule import parse_schedule, tidy_schedule
from edgeface.admin.dates import limit_text, read_limit
from edgeface.admin.reports import read_moment
from edgeface.capture.address import Address
from edgeface.config import CameraConfig
from edgeface.events import timestamp
from tools.fuzz.mutations import damaged
from tools.fuzz.site import Attempt

_ZONE = "Europe/Oslo"
_SPARE_CHARACTERS = "0123456789:-/.+,; TZ@[]"


def _schedule(text: str) -> None:
    assert parse_schedule(tidy_schedule(text)) == parse_schedule(text)


def _limit(text: str) -> None:
    limit = read_limit(text, _ZONE)
    assert read_limit(limit_text(limit), _ZONE) == limit


def _moment(text: str) -> None:
    datetime.fromisoformat(timestamp(read_moment(text, True, ZoneInfo(_ZONE))))


def _address(text: str) -> None:
    address = Address.of(text, CameraConfig())
    assert not (address.login and "hunter2" in address.login[1] and "hunter2" in address.name)


_SOUND: dict[str, Callable[[str], None]] = {
    "Mon-Fri 08:00-18:00; Sat,Sun 22:00-02:00; Holidays 10:00-14:00": _schedule,
    "2031-01-31T17:00+01:00": _limit,
    "31 Jan 2031 5:00 pm": _limit,
    "31.01.2031": _limit,
    "2031-01-31T08:00": _moment,
    "90m": _moment,
    "rtsp://admin:hunter2@[::1]:554/door?channel=1": _address,
}


@contextlib.contextmanager
def texts(_: Path) -> Iterator[Attempt]:
    def attempt(rng: Random) -> None:
        text, read = rng.choice(list(_SOUND.items()))
        if rng.random() < 0.3:
            text = damaged(rng, text.encode()).decode(errors="surrogateescape")  # As argv is.
        for _ in range(rng.randrange(4)):
            at = rng.randrange(len(text) + 1)
            text = text[:at] + rng.choice(_SPARE_CHARACTERS) + text[at + rng.randrange(2) :]
        read(text)

    yield attempt
