"""Measure naming on people whom the thresholds were not set on. Prints Markdown."""

import itertools

import numpy as np

from edgeface.bundle import SHIPPED, read_calibration
from edgeface.config import RecognitionConfig
from edgeface.identity.evidence import Evidence
from edgeface.identity.index import Index
from edgeface.identity.recogniser import ATTEMPTS, Recogniser
from edgeface.research.calibration import calibrate, stranger_scores
from tools.data import face_sets
from tools.harness.tables import table
from tools.measure.calibrate import MARGIN, calibration_scores, strangers_in

MATCHERS = ("mlpg", "sface")
BUDGET = RecognitionConfig().false_accept_rate


class Recalled:
    """Stands in for the models and for a probe, with templates that were made earlier."""

    def __init__(self, **values):
        vars(self).update(values)

    def template(self, matcher):
        return self.faces.templates[matcher.name][self.row]


def recogniser_for(faces, enrolled, calibrations, with_sface):
    matchers = [
        Recalled(name=name, calibration=calibrations[name]) for name in MATCHERS[: 1 + with_sface]
    ]
    models = Recalled(
        mlpg=matchers[0],
        matcher=matchers[0],
        matchers=matchers,
        confirmer=matchers[1] if with_sface else None,
        has_sface=with_sface,
    )
    owners = faces.people[enrolled].tolist()
    return Recogniser(
        models, {name: Index(owners, faces.templates[name][enrolled]) for name in MATCHERS}, BUDGET
    )


def visit_verdict(recogniser, probes):
    """Each attempt gets another photo of the visitor, which is more chances than a real visit gives."""
    evidence = Evidence(recogniser, confirm_all=False)
    for probe in itertools.islice(itertools.cycle(probes), ATTEMPTS):
        if verdict := evidence.weigh(probe, 0):
            return verdict.person
    raise AssertionError("no verdict")


def trial(faces, size, calibrations, with_sface, rounds):
    """Counts of [trials, named rightly, named wrongly], by who came and how. One photo is enrolled each."""
    counts = {
        key: np.zeros(3, int)
        for key in itertools.product(("member", "stranger"), ("photo", "visit"))
    }
    rows_of = {}
    for row in np.flatnonzero(faces.flaws == "").tolist():
        rows_of.setdefault(faces.people[row], []).append(row)
    rng = np.random.default_rng(0)
    for _ in range(rounds):
        members = set(rng.permutation(list(rows_of))[:size])
        shuffled = {person: rng.permutation(rows).tolist() for person, rows in rows_of.items()}
        enrolled = [shuffled[person].pop() for person in sorted(members)]
        recogniser = recogniser_for(faces, enrolled, calibrations, with_sface)
        for person, rows in shuffled.items():
            probes = [
                Recalled(faces=faces, row=row, flaw=None, quality=1 / faces.faces[row].doubt)
                for row in rows[:12]
            ]
            verdicts = [("photo", recogniser.in_photo(probe).person) for probe in probes]
            verdicts += [("visit", visit_verdict(recogniser, probes))] if probes else []
            for kind, named in verdicts:
                key = "member" if person in members else "stranger", kind
                counts[key] += 1, named == person, named not in (None, person)
    return counts


def naming_rows(title, faces, size, calibrations, rounds):
    for with_sface in (False, True):
        counts = trial(faces, size, calibrations, with_sface, rounds)
        members, strangers = (
            [counts[who, kind] for kind in ("photo", "visit")] for who in ("member", "stranger")
        )
        yield [
            title,
            size,
            "yes" if with_sface else "no",
            " / ".join(f"{right / trials:.1%}" for trials, right, _ in members),
            *(
                " / ".join(f"{wrong} of {trials:,}" for trials, _, wrong in who)
                for who in (members, strangers)
            ),
        ]


def naming(args, shipped):
    lfw, rows = face_sets.load(args, "lfw").half(for_calibration=False), []
    for size, rounds in ((5, 4), (100, 6), (1000, 6)):
        rows += naming_rows("LFW, other half", lfw, size, shipped, rounds)
    scores = {name: calibration_scores(args, name) for name in MATCHERS}
    for name in face_sets.SAME_CAMERA:
        others = {
            m: calibrate([s for key, s in scores[m].items() if key != name], MARGIN)
            for m in MATCHERS
        }
        faces = face_sets.load(args, name)
        for size in (5, len(set(faces.people)) * 2 // 3):
            rows += naming_rows(f"{name}, left out", faces, size, others, 60)
    header = ["Set", "Enrolled", "SFace", "Members named", "Members misnamed", "Strangers named"]
    table("Photos / visits", header, rows)


def lfw_pairs(args):
    """The usual ten folds, each with the threshold that suits the other nine. No pair is left out."""
    faces = face_sets.load(args, "lfw")
    row_of, pairs = {path.stem: row for row, path in enumerate(faces.files)}, []
    for words in map(str.split, (args.data / "lfw/pairs.txt").read_text().splitlines()[1:]):
        first, one, second, other = (
            words if len(words) == 4 else (words[0], words[1], words[0], words[2])
        )
        pairs.append(
            (row_of[f"{first}_{int(one):04}"], row_of[f"{second}_{int(other):04}"], first == second)
        )
    left, right, same = np.array(pairs).T
    rows = []
    for name in MATCHERS:
        scores = (faces.templates[name][left] * faces.templates[name][right]).sum(1)
        right_at = (
            ((scores > np.linspace(0, 0.7, 281)[:, None]) == same).reshape(281, 10, -1).mean(2)
        )
        folds = [
            right_at[np.delete(right_at, fold, 1).mean(1).argmax(), fold] for fold in range(10)
        ]
        rows.append([name, f"{np.mean(folds):.2%}"])
    table("LFW pairs", ["Matcher", "Accuracy"], rows)


def groups_and_relatives(args, shipped):
    def cell(scores, name):
        return f"{(scores >= shipped[name].threshold(1e-5)).sum()} of {len(scores):,}"

    rows = [
        [
            group,
            *(
                cell(strangers_in(faces, name, is_from_the_web), name)
                for name in MATCHERS
                for is_from_the_web in (False, True)
            ),
        ]
        for group, faces in face_sets.fairface_groups(args, for_calibration=False).items()
    ]
    table(
        "Matches at the loosest threshold",
        ["Group", "MLPG", "less repeats", "SFace", "less repeats"],
        rows,
    )
    fiw = face_sets.load(args, "fiw").usable()
    families = np.array([person.split("/")[0] for person in fiw.people])
    kin = [fiw[families == family] for family in sorted(set(families))]
    cells = [
        cell(np.concatenate([stranger_scores(f.templates[m], f.people) for f in kin]), m)
        for m in MATCHERS
    ]
    table("Relatives", ["Pairs", *MATCHERS], [[f"{len(kin)} families", *cells]])


def main():
    args = face_sets.parser_for(__doc__).parse_args()
    shipped = {name: read_calibration(SHIPPED / name) for name in MATCHERS}
    lfw_pairs(args)
    naming(args, shipped)
    groups_and_relatives(args, shipped)
    sets = ((name, face_sets.load(args, name)) for name in ("lfw", *face_sets.SAME_CAMERA))
    table(
        "Photos that were usable",
        ["Set", "Share"],
        [[name, f"{(f.flaws == '').mean():.1%}"] for name, f in sets],
    )


if __name__ == "__main__":
    main()
