"""Set every matcher's cohort and thresholds from strangers' scores, and write them into models/."""

import itertools
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from edgeface.arrays import Floats
from edgeface.bundle import SHIPPED
from edgeface.matchers.calibration import Calibration, Curve, GalleryCurves, write_calibration
from edgeface.matchers.published import SYSTEMS
from edgeface.matchers.published.layers import apply, unit
from edgeface.research.calibration import RATES, calibrate, stranger_scores
from edgeface.research.fitting import Fitted, unseen_stranger_scores
from tools.data import face_sets
from tools.data.face_sets import FaceSet
from tools.measure import strangers
from tools.papers.trials import Trials

MATCHERS = ("mlpg", "sface")
# In standard deviations of the worst set's scores. MLPG suffers more from light that no set has.
MARGINS = {"mlpg": 0.4, "sface": 0.1}
TIE_MARGIN = 0.05
_PUBLISHED_MARGIN = 0.5
_CLUSTERS = 256
_LEAST_PEOPLE_IN_CLUSTER = 6  # So that what ships is a statistic, and nobody's template.


def cohort_of(faces: FaceSet, matcher: str) -> bytes:
    """Spherical k-means."""
    vectors = faces.templates[matcher][:, :-1]
    centres = np.random.default_rng(0).choice(vectors, _CLUSTERS, replace=False)
    for _ in range(15):
        nearest = (vectors @ centres.T).argmax(1)
        centres = unit(np.eye(_CLUSTERS, dtype=np.float32)[nearest].T @ vectors)
    people = np.array([len(set(faces.people[nearest == one])) for one in range(_CLUSTERS)])
    return centres[people >= _LEAST_PEOPLE_IN_CLUSTER].astype("<f2").tobytes()


def calibration_sets(args: Namespace) -> dict[str, FaceSet]:
    sets = {name: face_sets.load(args, name).usable() for name in face_sets.SAME_CAMERA}
    return sets | {
        name: face_sets.load(args, name).half(for_calibration=True).usable()
        for name in face_sets.HALVED
    }


def worst_of(
    tails: Mapping[str, strangers.Tails], usual: Floats, matcher: str, cohort: bytes
) -> Calibration:
    """At each size and rate, the set whose strangers score highest decides."""

    def curve(size: int, *kinds: str) -> Curve:
        found = [of[size, kind] for of in tails.values() for kind in kinds if (size, kind) in of]
        return tuple((r, round(max(t.at(r, MARGINS[matcher]) for t in found), 4)) for r in RATES)

    galleries = tuple(
        GalleryCurves(
            size, round(float(mean), 4), curve(size, "photo"), curve(size, "photo", "visit")
        )
        for size, mean in zip(strangers.SIZES, usual, strict=True)
    )
    return Calibration(galleries[0].photo, TIE_MARGIN, matcher == "sface", galleries, cohort)


def calibrate_published(data: Path, names: list[str]) -> None:
    """A floor for each published system: fitted on any one set, and shown strangers from any."""
    sets = [Trials(data, name, splits=1) for name in face_sets.SAME_CAMERA]
    for name in names:
        system, faces = SYSTEMS[name], []
        for trials in sets:
            rows = [row for row, shot in enumerate(trials.shots) if shot and not shot.flaw]
            faces.append(
                (
                    trials.features(system)[rows],
                    np.unique(trials.people[rows], return_inverse=True)[1],
                )
            )
        found = [unseen_stranger_scores(name, *own) for own in faces]
        for fitted_on, (features, people) in itertools.permutations(faces, 2):
            found.append(stranger_scores(apply(system.fit(*fitted_on), features), people))
        calibration = calibrate(found, _PUBLISHED_MARGIN)
        write_calibration(SHIPPED / name, calibration)
        print(f"{name}: {calibration.threshold(1e-5):.4f} at 1e-5")
        if name == "mlpg-classic":  # It has nothing to fit, so it ships whole.
            Fitted(name, system.fit(*faces[0]), faces[0][0].shape[1], calibration).export(
                SHIPPED / name
            )


def main() -> None:
    parser = face_sets.parser_for(__doc__)
    parser.add_argument("--published", nargs="+", choices=SYSTEMS, help="these systems instead")
    args = parser.parse_args()
    if args.published:
        calibrate_published(args.data, args.published)
        return
    spoilt = face_sets.load(args, "spoilt")
    cohorts = {matcher: cohort_of(spoilt, matcher) for matcher in MATCHERS}
    sets = {name: faces.handicapped(cohorts) for name, faces in calibration_sets(args).items()}
    for matcher in MATCHERS:
        usual, tails = strangers.measure(sets, matcher)
        for name, tail in tails.items():
            at = (f"{kind} {size}: {t.at(1e-5, 0):.3f}" for (size, kind), t in tail.items())
            print(f"{matcher}, {name}, at 1e-5 a member: {', '.join(at)}")
        write_calibration(SHIPPED / matcher, worst_of(tails, usual, matcher, cohorts[matcher]))


if __name__ == "__main__":
    main()
