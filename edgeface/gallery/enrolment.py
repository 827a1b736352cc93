"""Adds people to the gallery, and says why a picture is refused."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from edgeface.admin.service import Admin
from edgeface.arrays import Floats
from edgeface.capture.frame import EndOfVideo, Frame, Source
from edgeface.errors import PhotoError
from edgeface.gallery.crops import to_sample, to_shot
from edgeface.gallery.gallery import Gallery
from edgeface.identity.index import Index
from edgeface.identity.recogniser import Models, Probe
from edgeface.identity.visits import SAME_FACE
from edgeface.matchers.base import scores
from edgeface.store.people import People, Person
from edgeface.store.samples import Origin
from edgeface.vision.shot import ADVICE

CAPTURES = 5
CAPTURE_FOR_S = 20.0
_CAPTURE_EVERY_S = 0.5
_LEAST_SPAN_PX = 20
_BYSTANDER = 0.45  # A face this much smaller than the largest is not who the photo is of.
_LOOKALIKE_BUDGET = 30  # Times the false-accept budget.
_UNLIKE_RATE = 0.1  # A score that strangers reach this often is no sign of the same person.
_SOMEONE_ELSE = 0.3  # SFace's score. MLPG misses too many true pairs to refuse a photo by itself.


@dataclass(frozen=True)
class Enrolled:
    person: Person
    added: int  # New samples: 0 if the very same picture was there already.
    warnings: tuple[str, ...] = ()


def subject_of(probes: Sequence[Probe]) -> Probe:
    """The one face that a picture is of."""
    if not probes:
        raise PhotoError("no_face", "no face was found")
    largest = max(probe.face.place.span for probe in probes)
    subject, *others = (p for p in probes if p.face.place.span > largest * _BYSTANDER)
    if others:
        raise PhotoError(
            "several_faces", f"several faces ({len(others) + 1}); crop it to one person"
        )
    flaw = "too_small" if largest < _LEAST_SPAN_PX else subject.flaw
    if flaw:
        raise PhotoError(flaw, ADVICE[flaw])
    return subject


class Capture:
    """Gathers a few views of one person from successive frames."""

    def __init__(self, models: Models) -> None:
        self._models = models
        self.probes: list[Probe] = []
        self.refusal: PhotoError | None = PhotoError("no_face", "no frame came from the camera")
        self.next_due_s = -math.inf

    @property
    def is_complete(self) -> bool:
        return len(self.probes) >= CAPTURES

    def offer(self, frame: Frame) -> None:
        faces = self._models.finder.in_frame(frame.picture)
        try:
            probe = subject_of([Probe(self._models, frame, face) for face in faces])
            if self.probes and all(p.signature @ probe.signature < SAME_FACE for p in self.probes):
                raise PhotoError("several_faces", "this is not the face that was there at first")
        except PhotoError as refusal:
            self.refusal, self.next_due_s = refusal, frame.time_s + 0.1
        else:
            self.probes.append(probe)
            self.refusal, self.next_due_s = None, frame.time_s + _CAPTURE_EVERY_S

    def run(self, source: Source, on_progress: Callable[["Capture"], None]) -> list[Probe]:
        deadline_s = source.now_s() + CAPTURE_FOR_S if source.is_live else math.inf
        try:
            while not self.is_complete and source.now_s() < deadline_s:
                if frame := source.read(self.next_due_s):
                    self.offer(frame)
                on_progress(self)
        except EndOfVideo:
            pass
        if not self.probes and self.refusal:
            raise self.refusal
        return self.probes


class Enrolment:
    """Checks that a face belongs under a name, then hands it to the administration service."""

    def __init__(self, admin: Admin, models: Models, gallery: Gallery) -> None:
        self._admin = admin
        self._people = People(admin.database)
        self._models = models
        self._judge = models.matchers[-1]
        self._gallery = gallery
        self._budget = admin.config.recognition.false_accept_rate

    def add(
        self,
        who: Person | str,
        probes: Sequence[Probe],
        force: bool = False,
        origin: Origin = "photo",
    ) -> Enrolled:
        """All of the probes or none. A name that is new makes a person; a Person must still exist."""
        samples = [to_sample(probe.shot) for probe in probes]
        # Made from the stored crop, so that rebuilding the cache gives the same numbers.
        shots = [to_shot(sample) for sample in samples]
        templates = [{m.checksum: m.template(s) for m in self._models.matchers} for s in shots]
        self._gallery.complete()
        known = self._people.get(who.id) if isinstance(who, Person) else self._people.find(who)
        warnings = {
            warning: None for made in templates for warning in self._compare(known, made, force)
        }
        photos = [
            (sample, {model: vector.tobytes() for model, vector in made.items()})
            for sample, made in zip(samples, templates, strict=True)
        ]
        with self._admin.database.writing():
            # If the name was taken meanwhile this fails, since those photos were not compared.
            person = known or self._admin.people.add(str(who))
            added = self._admin.people.add_photos(person.id, photos, origin)
            return Enrolled(self._people.get(person.id), added, tuple(warnings))

    def _compare(self, person: Person | None, made: dict[str, Floats], force: bool) -> list[str]:
        """Warnings, unless the picture is refused."""
        template = made[self._judge.checksum]
        similar = self._index.above(template, self._judge.calibration.threshold(_UNLIKE_RATE))
        own_score = similar.pop(person.id, None) if person else None
        warnings = [self._check_fitted(made[self._models.matcher.checksum])]
        if person and person.samples and own_score is None:
            warnings.append(self._check_unlike(person, template, force))
        if similar:
            warnings.append(self._check_lookalike(*next(iter(similar.items())), own_score, force))
        return list(filter(None, warnings))

    @property
    def _index(self) -> Index:
        return self._gallery.indexes[self._judge.name]

    def _check_fitted(self, template: Floats) -> str | None:
        """A fitted map has no place for a face that it was not fitted on."""
        if scores(template, template[None])[0] >= 0.999:
            return None
        name = self._models.matcher.name
        return f"{name} needs a refit to know it: edgeface models fit {name}"

    def _check_unlike(self, person: Person, template: Floats, force: bool) -> str:
        is_sure = self._models.has_sface and person.id in self._index.owners and not force
        if is_sure and person.id not in self._index.above(template, _SOMEONE_ELSE):
            raise PhotoError(
                "someone_else",
                f'this is not the face in the other photos of "{person.name}"',
                cli_hint="(if it is, use --force)",
            )
        return f'it does not resemble the other photos of "{person.name}"'

    def _check_lookalike(
        self, other_id: str, score: float, own_score: float | None, force: bool
    ) -> str | None:
        close, same = (
            self._index.threshold(self._judge.calibration, budget, 1)
            for budget in (self._budget * _LOOKALIKE_BUDGET, self._budget)
        )
        if score < close or not (other := self._people.with_id(other_id)):
            return None
        if score >= max(same, own_score or -math.inf) and not force:
            raise PhotoError(
                "already_enrolled",
                f'this face is already enrolled as "{other.name}"',
                cli_hint="(for two people who look alike, use --force)",
            )
        return f'it looks like "{other.name}"; when in doubt, neither will be named'
