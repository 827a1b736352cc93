"""The daemon's own decisions and rules of learning, on templates that were made earlier."""

import itertools
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from edgeface.config import RecognitionConfig
from edgeface.gallery import learning
from edgeface.identity.evidence import Evidence
from edgeface.identity.index import Index, index_of
from edgeface.identity.recogniser import ATTEMPTS, Recogniser
from edgeface.matchers.calibration import Calibration
from tools.data.face_sets import FaceSet

BUDGET = RecognitionConfig().false_accept_rate


class SimulatedDoor:
    """Faces are rows of one set. `calibrations` has MLPG's, and then SFace's if it is installed."""

    def __init__(
        self, faces: FaceSet, enrolled: Sequence[int], calibrations: Mapping[str, Calibration]
    ) -> None:
        self._faces = faces
        self._matchers = [SimpleNamespace(name=n, calibration=c) for n, c in calibrations.items()]
        self._photos = faces[np.array(enrolled)]
        self._enrolled = {
            name: index_of(self._photos.people, self._photos.templates[name], averages=True)
            for name in calibrations
        }
        self._indexes = dict(self._enrolled)
        self.views: dict[str, list[int]] = {}
        self.learned: list[tuple[str, int]] = []  # Every view ever kept, and under whose name.
        first, *confirmer = self._matchers
        models: Any = SimpleNamespace(
            mlpg=first,
            matcher=first,
            matchers=self._matchers,
            confirmer=next(iter(confirmer), None),
            has_sface=bool(confirmer),
        )
        self._recogniser = Recogniser(models, self._indexes, BUDGET)

    def photo(self, row: int) -> str | None:
        return self._recogniser.in_photo(self._probe(row)).person

    def visit(
        self, rows: Sequence[int], learns: bool = False, has_card: bool = False
    ) -> str | None:
        """Each attempt gets the next of the rows. With a card, it is that of whoever is named."""
        evidence = Evidence(self._recogniser, confirm_all=False)
        for row in itertools.islice(itertools.cycle(rows), ATTEMPTS):
            if verdict := evidence.weigh(self._probe(row), 0):
                break
        if learns and verdict and verdict.person and (probe := evidence.named):
            self._learn(learning.Lesson(verdict.person, probe, has_card), probe.row)
        return verdict.person if verdict else None

    def _probe(self, row: int) -> Any:
        face, templates = self._faces.faces[row], self._faces.templates
        return SimpleNamespace(
            row=row,
            face=face,
            flaw=None,
            quality=1 / face.doubt,
            signature=templates["mlpg"][row, :-1],
            template=lambda matcher: templates[matcher.name][row],
        )

    def _learn(self, lesson: learning.Lesson, row: int) -> None:
        """With no limit on how often a view is replaced, which only gives strangers more chances."""
        judge, views = self._matchers[-1], self.views.get(lesson.person, [])
        photos = self._photos.templates["mlpg"][self._photos.people == lesson.person]
        template, index = lesson.probe.template(judge), self._indexes[judge.name]
        if not (
            learning.is_worth_keeping(lesson.probe)
            and learning.is_new_view(lesson.probe, [*photos, *self._faces.templates["mlpg"][views]])
            and learning.is_vouched_for(lesson, template, judge, index, BUDGET)
        ):
            return
        self.learned.append((lesson.person, row))
        self.views[lesson.person] = [*views, row][-learning.MOST_VIEWS :]
        owners, rows = zip(*((p, r) for p, kept in self.views.items() for r in kept), strict=True)
        for name, enrolled in self._enrolled.items():
            added = index_of(owners, self._faces.templates[name][list(rows)], averages=True)
            self._indexes[name] = Index(
                [*enrolled.owners, *added.owners],
                np.vstack([enrolled.templates, added.templates]),
                np.arange(len(added.owners)) + len(enrolled.owners),
            )
