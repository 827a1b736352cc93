"""The models and the gallery together, under one false-accept budget."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

from edgeface.arrays import Floats
from edgeface.capture.frame import Frame
from edgeface.config import Config
from edgeface.identity.index import Index, Match
from edgeface.matchers import registry, sface
from edgeface.matchers.base import Matcher, averaged
from edgeface.vision.finder import FaceFinder
from edgeface.vision.landmarks import Face
from edgeface.vision.shot import Flaw, Shot

# How often one visit may be compared with the gallery, and how often for a door's grant.
ATTEMPTS = 6
CONFIRMATIONS = 3
PROOFS = 4
GRANT_STRICTNESS = 10
_PLAUSIBLE_RATE = 1e-3

Looks = dict[str, list[Floats]]  # One visit's templates so far, by matcher.


class Models:
    """Every model that the config asks for. Any thread may use them."""

    def __init__(self, config: Config) -> None:
        self.finder = FaceFinder()
        # Whichever matcher gives names, MLPG tells whether a track still holds the same face.
        self.mlpg = registry.load_matcher(config.data_dir, "mlpg")
        name = config.recognition.matcher
        self.matcher = self.mlpg if name == "mlpg" else registry.load_matcher(config.data_dir, name)
        self.confirmer: Matcher | None = None
        if self.matcher.name != sface.NAME and registry.locate(config.data_dir, sface.NAME):
            self.confirmer = registry.load_matcher(config.data_dir, sface.NAME)

    @property
    def matchers(self) -> list[Matcher]:
        """Those that give names, the strongest last."""
        return [self.matcher, self.confirmer] if self.confirmer else [self.matcher]

    @property
    def has_sface(self) -> bool:
        """Whether a face is enough for a grant. Of the shipped bundles, only SFace's says so."""
        return self.matchers[-1].calibration.may_grant_alone

    def faces_in_photo(self, frame: Frame) -> list["Probe"]:
        return [Probe(self, frame, face) for face in self.finder.in_photo(frame.luma)]


class Probe:
    """A face to be recognised. Each costly step is taken on first need, and once."""

    def __init__(self, models: Models, frame: Frame, face: Face) -> None:
        self.frame = frame
        self.face = face
        self._models = models
        self._templates: dict[str, Floats] = {}

    @cached_property
    def shot(self) -> Shot:
        return Shot(
            self.frame, self._models.finder.landmarks.refine_pupils(self.frame.picture, self.face)
        )

    @property
    def flaw(self) -> Flaw | None:
        return self.shot.flaw

    @property
    def quality(self) -> float:
        """Ranks the frames of one face."""
        return min(self.face.place.span, 40) / max(self.face.doubt, 0.01)

    @property
    def signature(self) -> Floats:
        """A unit vector that changes little while one face stays in view."""
        return self.template(self._models.mlpg)[:-1]

    def template(self, matcher: Matcher) -> Floats:
        if matcher.checksum not in self._templates:
            self._templates[matcher.checksum] = matcher.template(self.shot)
        return self._templates[matcher.checksum]


class Recogniser:
    """Compares faces with the gallery, each kind of comparison under its share of the budget."""

    def __init__(self, models: Models, indexes: Mapping[str, Index], budget: float) -> None:
        self._models = models
        self._indexes = indexes
        self._share = budget / len(models.matchers)
        self._budget = budget
        self.can_confirm = models.confirmer is not None
        self.has_sface = models.has_sface

    def attempt(self, probe: Probe, looks: Looks | None = None) -> Match:
        """One of a visit's ATTEMPTS."""
        return self._match(self._models.matcher, probe, self._share, ATTEMPTS, looks)

    def confirm(self, probe: Probe, looks: Looks | None = None) -> Match:
        """One of a visit's CONFIRMATIONS."""
        return self._match(self._models.matchers[-1], probe, self._share, CONFIRMATIONS, looks)

    def prove(self, probe: Probe) -> Match:
        """One of a visit's PROOFS: the strongest matcher, at the stricter budget of a grant."""
        matcher = self._models.matchers[-1]
        match = self._match(matcher, probe, self._budget / GRANT_STRICTNESS, PROOFS)
        index = self._indexes[matcher.name]
        if match.person and self.has_sface and len(index.learned):
            # A view may have been learned from a print, made to resemble a member and its maker.
            least = matcher.calibration.threshold(_PLAUSIBLE_RATE)
            if match.person not in index.above(probe.template(matcher), least):
                return replace(match, person=None, reason="no_match")
        return match

    def in_photo(self, probe: Probe) -> Match:
        """A photo is a single attempt, worth the confirmer's time unless a chosen matcher names it."""
        matchers = self._models.matchers
        if self._models.matcher is self._models.mlpg:
            matchers = matchers[-1:]
        if probe.flaw:
            return Match(None, 0.0, matchers[0].name, probe.flaw)
        for matcher in matchers:
            match = self._match(matcher, probe, self._budget / len(matchers), 1)
            if match.person:
                break
        return match

    def _match(
        self, matcher: Matcher, probe: Probe, budget: float, tries: int, looks: Looks | None = None
    ) -> Match:
        """With `looks`, the face joins them, and their average is tried if it fails by itself."""
        index, template = self._indexes[matcher.name], probe.template(matcher)
        bar = matcher.calibration.bar(len(index.owners), budget, tries)
        match = index.match(template, matcher.name, bar)
        if looks is not None and matcher.calibration.averages:
            (seen := looks.setdefault(matcher.name, [])).append(template)
            if len(seen) > 1 and match.reason == "no_match":
                together = index.match(averaged(sum(seen[1:], seen[0])), matcher.name, bar)
                return min(match, together, key=lambda found: found.shortfall)
        return match
