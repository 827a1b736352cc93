"""Set every matcher's thresholds from strangers' scores, and write them into models/."""

import itertools

import numpy as np

from edgeface.bundle import SHIPPED, write_calibration
from edgeface.matchers.published import SYSTEMS
from edgeface.matchers.published.layers import apply
from edgeface.research.calibration import calibrate, stranger_scores
from edgeface.research.fitting import Fitted, unseen_stranger_scores
from tools.data import face_sets
from tools.papers.trials import Trials

MARGIN = 0.5  # In standard deviations of the worst set's scores.
# Web sets hold some people twice, under two labels. Only the other matcher may say which.
OTHER_MATCHER_SAYS_SAME = {"mlpg": ("sface", 0.62), "sface": ("mlpg", 0.45)}


def strangers_in(faces, matcher, is_from_the_web):
    found = stranger_scores(faces.templates[matcher], faces.people)
    if is_from_the_web:
        other, limit = OTHER_MATCHER_SAYS_SAME[matcher]
        found = found[stranger_scores(faces.templates[other], faces.people) < limit]
    return found


def calibration_scores(args, matcher):
    """Strangers' scores by set. Half of the people in LFW and FairFace stay out, for reporting."""
    sets = {name: face_sets.load(args, name).usable() for name in face_sets.SAME_CAMERA}
    sets["lfw"] = face_sets.load(args, "lfw").half(for_calibration=True).usable()
    sets |= face_sets.fairface_groups(args, for_calibration=True)
    del sets["Under ten"]  # A stated limit: neither matcher tells small children apart well.
    return {
        name: strangers_in(faces, matcher, name not in face_sets.SAME_CAMERA)
        for name, faces in sets.items()
    }


def calibrate_published(data):
    """A floor for each published system: fitted on any one set, and shown strangers from any."""
    sets = [Trials(data, name, splits=1) for name in face_sets.SAME_CAMERA]
    for name, system in SYSTEMS.items():
        faces = []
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
        calibration = calibrate(found, MARGIN)
        write_calibration(SHIPPED / name, calibration)
        print(f"{name}: {calibration.threshold(1e-5):.4f} at 1e-5")
        if name == "mlpg-classic":  # It has nothing to fit, so it ships whole.
            Fitted(name, system.fit(*faces[0]), faces[0][0].shape[1], calibration).export(
                SHIPPED / name
            )


def main():
    args = face_sets.parser_for(__doc__).parse_args()
    for matcher in ("mlpg", "sface"):
        sets = calibration_scores(args, matcher)
        for name, strangers in sets.items():
            alone = calibrate([strangers], 0)
            at = ", ".join(f"{alone.threshold(rate):.3f}" for rate in (1e-3, 1e-5, 1e-7))
            print(
                f"{matcher}, {name}: {at} at 1e-3, 1e-5, 1e-7; top {strangers.max():.3f} of {len(strangers)}"
            )
        write_calibration(SHIPPED / matcher, calibrate(sets.values(), MARGIN))
    calibrate_published(args.data)


if __name__ == "__main__":
    main()
