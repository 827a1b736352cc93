"""Adds people to the gallery, and says why a picture is refused."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from edgeface.admin.service import Admin
from edgeface.arrays import Floats
from edgeface.capture.frame import EndOfVideo, Frame, Source
from edgeface.errors import PhotoError
from edgeface.gallery.crops import to_sample, to_shot
from edgeface.gallery.gallery import Gallery
from edgeface.gallery.likeness import Likeness, templates_of
from edgeface.identity.recogniser import Models, Probe
from edgeface.identity.visits import SAME_FACE
from edgeface.matchers.base import scores
from edgeface.matchers.calibration import LEAST_CHANCES
from edgeface.store.people import People, Person
from edgeface.store.samples import Origin, Samples
from edgeface.vision.shot import ADVICE

CAPTURES = 5
CAPTURE_FOR_S = 20.0
_CAPTURE_EVERY_S = 0.5
_LEAST_SPAN_PX = 20
_BYSTANDER = 0.45  # A face this much smaller than the largest is not who the photo is of.
_LOOKALIKE_BUDGET = 30  # Times the false-accept budget.


@dataclass(frozen=True)
class Enrolled:
    """What an enrolment did."""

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
        self._likeness = Likeness(Samples(admin.database), models)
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
        templates = [{m: m.template(s) for m in self._models.matchers} for s in shots]
        self._gallery.complete()
        known = self._people.get(who.id) if isinstance(who, Person) else self._people.find(who)
        photos = [
            (sample, {matcher.checksum: vector.tobytes() for matcher, vector in made.items()})
            for sample, made in zip(samples, templates, strict=True)
        ]
        judge = self._likeness.judge
        faces = [
            made[judge] if judge in made else judge.template(s)
            for made, s in zip(templates, shots, strict=True)
        ]
        warnings = [self._check_fitted(made[self._models.matcher]) for made in templates]
        warnings += [
            self._check_lookalike(known, made[self._models.matchers[-1]], force)
            for made in templates
        ]
        with self._admin.database.writing():
            # If the name was taken meanwhile this fails, since its owner was not allowed for.
            person = known or self._admin.people.add(str(who))
            # Inside the write, or two first photos that came at once would both pass.
            warnings.append(self._check_one_face(person, faces, force))
            added = self._admin.people.add_photos(person.id, photos, origin)
            distinct = tuple(dict.fromkeys(filter(None, warnings)))
            return Enrolled(self._people.get(person.id), added, distinct)

    def refuse_if_enrolled(self, person: Person) -> None:
        """Raises if their face is another's in the gallery."""
        self._gallery.complete()
        samples, matcher = Samples(self._admin.database), self._models.matchers[-1]
        for template in templates_of(samples, person.id, matcher, with_learned=False):
            self._check_lookalike(person, template, force=False)

    def _check_fitted(self, template: Floats) -> str | None:
        """A fitted map has no place for a face that it was not fitted on."""
        matcher = self._models.matcher
        if matcher.calibration.cohort or scores(template, template[None])[0] >= 0.999:
            return None
        return f"{matcher.name} needs a refit to know it: edgeface models fit {matcher.name}"

    def _check_one_face(self, person: Person, faces: Sequence[Floats], force: bool) -> str | None:
        enrolled, has_sface = self._likeness.enrolled(person.id), self._models.has_sface
        for face in faces:
            is_stored = any(np.array_equal(face, other) for other in enrolled)
            if enrolled and not is_stored and not self._likeness.is_same([face], enrolled):
                unlike = f'does not resemble the other photos of "{person.name}"'
                if force:
                    return f"it {unlike}"
                advice = "" if has_sface else ", or install SFace, which judges far better"
                hint = f"(if it is the same person, use --force{advice})"
                raise PhotoError("someone_else", f"this face {unlike}", cli_hint=hint)
            enrolled.append(face)
        return None

    def _check_lookalike(self, person: Person | None, template: Floats, force: bool) -> str | None:
        matcher = self._models.matchers[-1]
        index = self._gallery.indexes[matcher.name]
        close, same = (
            matcher.calibration.threshold(budget / max(len(index.owners), LEAST_CHANCES))
            for budget in (self._budget * _LOOKALIKE_BUDGET, self._budget)
        )
        similar = index.above(template, close)
        own_score = similar.pop(person.id, -math.inf) if person else -math.inf
        other_id, score = next(iter(similar.items()), ("", 0.0))
        if not (other_id and (other := self._people.with_id(other_id))):
            return None
        if score >= max(same, own_score) and not force:
            raise PhotoError(
                "already_enrolled",
                f'this face is already enrolled as "{other.name}"',
                cli_hint="(for two people who look alike, use --force)",
            )
        return f'it looks like "{other.name}"; when in doubt, neither will be named'
