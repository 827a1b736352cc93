"""Stores the review list's pictures, and expires them, away from the frame loop."""

from datetime import UTC, datetime
from typing import NamedTuple

import cv2

from edgeface.arrays import Picture
from edgeface.events import timestamp
from edgeface.faults import Faults
from edgeface.store.database import Database
from edgeface.store.pictures import Pictures
from edgeface.system.worker import Worker

_EXPIRE_EVERY_S = 600
_MOST_WAITING = 20


class _Crop(NamedTuple):
    visit: str
    time: str
    device: str
    person: str | None
    bgr: Picture


class PictureKeeper:
    """Runs only while `picture_days` is set, or pictures from such a time remain."""

    def __init__(self, keep_days: float, database: Database, faults: Faults) -> None:
        self.is_wanted = keep_days > 0
        self._keep_days, self._database = keep_days, database
        self._pictures = Pictures(database)
        self._worker = Worker("review list", self._work, faults, "storage", most=_MOST_WAITING)
        self.close = self._worker.close
        if self.is_wanted or not self._pictures.is_empty():
            self._worker.start()

    def keep(self, visit: str, device: str, person: str | None, bgr: Picture) -> None:
        self._worker.put(_Crop(visit, timestamp(datetime.now(UTC)), device, person, bgr))

    def _work(self, crops: list[_Crop]) -> float:
        for crop in crops:
            jpeg = cv2.imencode(".jpg", crop.bgr, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()
            self._pictures.add(crop.visit, crop.time, crop.device, crop.person, jpeg)
        if self._pictures.expire(datetime.now(UTC), self._keep_days):
            self._database.scrub()
        return _EXPIRE_EVERY_S
