"""Keeps a few views of each member from this door's camera, so that MLPG knows them tomorrow."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from edgeface.arrays import Floats
from edgeface.errors import EdgefaceError
from edgeface.events import timestamp
from edgeface.faults import Faults
from edgeface.gallery.crops import to_sample, to_shot
from edgeface.gallery.gallery import Gallery
from edgeface.gallery.likeness import templates_of
from edgeface.identity.index import Index
from edgeface.identity.recogniser import ATTEMPTS, GRANT_STRICTNESS, Models, Probe
from edgeface.matchers.base import Matcher
from edgeface.store.database import Database
from edgeface.store.samples import PhotoInfo, Sample, Samples
from edgeface.system.worker import Worker

MOST_VIEWS = 5
REPLACE_EVERY = timedelta(days=1)
SAME_VIEW = 0.8  # The cosine of two signatures, from which a view adds nothing.
_LEAST_SPAN_PX = 20
_MOST_YAW_DEG = 35
_MOST_WAITING = 4  # Each holds a whole frame.


class Lesson(NamedTuple):
    """A face that was taken for a member."""

    person: str
    probe: Probe
    has_second_factor: bool


def is_worth_keeping(probe: Probe) -> bool:
    face = probe.face
    return (
        face.place.span >= _LEAST_SPAN_PX and abs(face.yaw_deg) <= _MOST_YAW_DEG and not probe.flaw
    )


def is_new_view(probe: Probe, mlpg_templates: Iterable[Floats]) -> bool:
    return all(template[:-1] @ probe.signature < SAME_VIEW for template in mlpg_templates)


def is_vouched_for(
    lesson: Lesson, template: Floats, judge: Matcher, index: Index, budget: float
) -> bool:
    """Only by enrolled photos, so that a chain of look-alikes cannot drift away from them.

    With a card or PIN it must be good enough for a name, and without, good enough for a grant.
    """
    budget /= 2 if lesson.has_second_factor else GRANT_STRICTNESS
    bar = judge.calibration.bar(len(index.owners), budget, ATTEMPTS)
    return index.match(template, judge.name, bar, enrolled_only=True).person == lesson.person


class Learner:
    """Judges and stores views on a thread of its own, so that no frame waits for the disk."""

    def __init__(
        self, database: Database, models: Models, gallery: Gallery, budget: float, faults: Faults
    ) -> None:
        self._database, self._samples = database, Samples(database)
        self._models, self._gallery, self._budget = models, gallery, budget
        self._worker = Worker("learner", self._work, faults, "gallery", most=_MOST_WAITING)
        self._faults, self._is_started = faults, False

    def start(self) -> None:
        """Without this it learns at once, which suits a recording: that can wait."""
        self._is_started = True
        self._worker.start()

    def close(self) -> None:
        self._worker.close()

    def offer(self, person_id: str, probe: Probe, has_second_factor: bool = False) -> None:
        """Say who a face was taken for, and whether their card or PIN came with it."""
        if not is_worth_keeping(probe):
            return
        lesson = Lesson(person_id, probe, has_second_factor)
        if self._is_started:
            self._worker.put(lesson)
            return
        try:
            self._work([lesson])
        except EdgefaceError as error:  # A full disk must not end the run.
            self._faults.report("gallery", str(error), "learner")

    def _work(self, lessons: list[Lesson]) -> None:
        for lesson in lessons:
            photos = self._samples.photos(lesson.person)
            known = templates_of(self._samples, lesson.person, self._models.mlpg, with_learned=True)
            if _has_room(photos) and is_new_view(lesson.probe, known):
                self._learn(lesson, photos)

    def _learn(self, lesson: Lesson, photos: list[PhotoInfo]) -> None:
        sample = to_sample(lesson.probe.shot)
        shot, judge = to_shot(sample), self._models.matchers[-1]
        templates = {matcher.checksum: matcher.template(shot) for matcher in self._models.matchers}
        self._gallery.refresh()
        index = self._gallery.indexes[judge.name]
        # While templates are being rebuilt, the member whom it resembles more may be missing.
        if self._gallery.is_complete and is_vouched_for(
            lesson, templates[judge.checksum], judge, index, self._budget
        ):
            self._store(lesson.person, photos, sample, templates)
            self._gallery.refresh()

    def _store(
        self, person: str, photos: list[PhotoInfo], sample: Sample, templates: dict[str, Floats]
    ) -> None:
        with self._database.writing():
            if not photos or self._samples.photos(person) != photos:
                return  # What vouched for it may just have been erased.
            for oldest in _learned(photos)[: 1 - MOST_VIEWS]:
                self._samples.delete(person, oldest.digest)
            vectors = {model: template.tobytes() for model, template in templates.items()}
            self._samples.add(person, sample, vectors, "learned")


def _learned(photos: list[PhotoInfo]) -> list[PhotoInfo]:
    return [photo for photo in photos if photo.origin == "learned"]


def _has_room(photos: list[PhotoInfo]) -> bool:
    """Once it is full, one view a day is replaced, which spares the card."""
    views, now = _learned(photos), datetime.now(UTC)
    recent = timestamp(now - REPLACE_EVERY), timestamp(now + REPLACE_EVERY)
    return len(views) < MOST_VIEWS or not recent[0] < views[-1].added < recent[1]
