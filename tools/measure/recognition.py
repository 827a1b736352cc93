"""Measure naming on people whom the thresholds were not set on. Prints Markdown."""

from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from edgeface.bundle import SHIPPED
from edgeface.matchers.calibration import Calibration, read_calibration
from tools.data import face_sets
from tools.data.face_sets import FaceSet
from tools.harness.tables import table
from tools.measure import calibrate, likeness, strangers
from tools.measure.simulated_door import SimulatedDoor

Calibrations = Mapping[str, Calibration]
# Photos enrolled of each member, and whether the door has learned from one visit by everyone.
CONDITIONS = ((1, False), (3, False), (1, True))
_MOST_PHOTOS = 12
_LESSON_PHOTOS = 2
_SAME_PHOTO = 0.95  # Families in the Wild files some photos under two relatives.


def with_and_without_sface(both: Calibrations) -> Iterator[tuple[str, Calibrations]]:
    yield "no", {"mlpg": both["mlpg"]}
    yield "yes", both


def trial(
    faces: FaceSet, size: int, calibrations: Calibrations, rounds: int, photos: int, learns: bool
) -> dict[tuple[bool, str], np.ndarray]:
    """Counts of [trials, named rightly, named wrongly], by whether a member came, and how."""
    counts: dict[tuple[bool, str], np.ndarray] = defaultdict(lambda: np.zeros(3, int))
    rng, rows_of = np.random.default_rng(0), faces.rows_by_person()
    for _ in range(rounds):
        left = {
            who: rng.permutation(rows_of[who]).tolist() for who in rng.permutation(list(rows_of))
        }
        # Those who have a photo to spare for the trial come first.
        needed = photos + learns * _LESSON_PHOTOS
        members = set(sorted(left, key=lambda who: len(left[who]) <= needed)[:size])
        enrolled = [left[w].pop() for w in sorted(members) for _ in left[w][:photos]]
        door = SimulatedDoor(faces, enrolled, calibrations)
        for rows in left.values():
            if learns and len(rows) > _LESSON_PHOTOS:
                door.visit([rows.pop() for _ in range(_LESSON_PHOTOS)], learns=True)
        for who, rows in left.items():
            verdicts = [("photo", door.photo(row)) for row in rows[:_MOST_PHOTOS]]
            verdicts += [("visit", door.visit(rows))] if rows else []
            for kind, named in verdicts:
                counts[who in members, kind] += 1, named == who, named not in (None, who)
    return counts


def naming_rows(
    title: str, faces: FaceSet, size: int, both: Calibrations, rounds: int
) -> Iterator[list[object]]:
    for has_sface, calibrations in with_and_without_sface(both):
        found = [trial(faces, size, calibrations, rounds, *condition) for condition in CONDITIONS]
        named = (
            " / ".join(f"{c[True, kind][1] / c[True, kind][0]:.1%}" for kind in ("photo", "visit"))
            for c in found
        )
        wrong = (
            _worst([c[is_member, kind] for c in found for kind in ("photo", "visit")])
            for is_member in (True, False)
        )
        yield [title, size, has_sface, *named, *wrong]


def _worst(counts: list[np.ndarray]) -> str:
    trials, _, wrong = max(counts, key=lambda count: (count[2] / count[0], -count[0]))
    return f"{wrong} of {trials:,}"


def naming(args: Namespace, shipped: Calibrations) -> None:
    rows: list[list[object]] = []
    for name, sizes in (("lfw", {5: 3, 100: 4, 1000: 3}), ("faces94", {1: 40, 5: 40, 50: 60})):
        faces = face_sets.load(args, name).half(for_calibration=False).usable()
        for size, rounds in sizes.items():
            rows += naming_rows(name, faces, size, shipped, rounds)
    sets = calibrate.calibration_sets(args)
    measured = {matcher: strangers.measure(sets, matcher) for matcher in shipped}
    for name in face_sets.SAME_CAMERA:
        without = {
            m: calibrate.worst_of({k: t for k, t in tails.items() if k != name}, usual, m, b"")
            for m, (usual, tails) in measured.items()
        }
        for size in (5, len(set(sets[name].people)) * 2 // 3):
            # The row that lies nearest the budget needs enough strangers to tell.
            rounds = 400 if name == "yaleb" and size > 5 else 40
            rows += naming_rows(name, sets[name], size, without, rounds)
    header = ["Set", "Enrolled", "SFace", "One photo", "Three", "One, and a visit learned"]
    table("Members named: photos / visits", [*header, "Misnamed", "Strangers named"], rows)


def groups(args: Namespace, shipped: Calibrations) -> None:
    """FairFace holds some people twice, so matches that the other matcher shares are counted apart."""
    rows = []
    for group, faces in face_sets.fairface_groups(args).items():
        cells = []
        for _, calibrations in with_and_without_sface(shipped):
            other, limit = strangers.OTHER_MATCHER_SAYS_SAME[list(calibrations)[-1]]
            vectors, size, likenesses = (
                faces.templates[other][:, :-1],
                min(100, len(faces) // 2),
                [],
            )
            for seed in range(8):
                order = np.random.default_rng(seed).permutation(len(faces)).tolist()
                door = SimulatedDoor(faces, order[:size], calibrations)
                likenesses += [
                    vectors[row] @ vectors[faces.people == named][0]
                    for row in order[size:]
                    if (named := door.photo(row))
                ]
            cells += [len(likenesses), sum(likeness < limit for likeness in likenesses)]
        rows.append([group, f"{8 * (len(faces) - size):,}", *cells])
    header = ["Group", "Strangers' photos", "MLPG", "less repeats", "SFace", "less repeats"]
    table("Strangers named, in galleries of their own group", header, rows)


def families(args: Namespace, shipped: Calibrations) -> None:
    """Each family is enrolled but for one relative, who comes too, as do people of other families."""
    faces, rows = face_sets.load(args, "fiw").usable(), []
    vectors = faces.templates["mlpg"][:, :-1]
    is_copy = (vectors @ vectors.T > _SAME_PHOTO) & (faces.people[:, None] != faces.people)
    faces = faces[~is_copy.any(1)]
    rows_of = faces.rows_by_person()
    for has_sface, calibrations in with_and_without_sface(shipped):
        counts: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(3, int))
        rng = np.random.default_rng(0)
        for absent in rows_of:
            kin = [w for w in rows_of if w.split("/")[0] == absent.split("/")[0] and w != absent]
            if not kin:
                continue
            left = {who: rng.permutation(rows_of[who]).tolist() for who in kin}
            door = SimulatedDoor(faces, [left[who].pop() for who in kin], calibrations)
            others = rng.choice([w for w in rows_of if w not in (*kin, absent)], 10)
            visitors = [("member", who, left[who]) for who in kin if left[who]]
            visitors += [("relative", absent, rows_of[absent])]
            visitors += [("stranger", who, rows_of[who]) for who in others]
            for kind, who, photos in visitors:
                named = door.photo(rng.choice(photos))
                counts[kind] += 1, named == who, named not in (None, who)
        named = f"{counts['member'][1] / counts['member'][0]:.0%}"
        wrong = (_worst([counts[kind]]) for kind in ("member", "relative", "stranger"))
        rows.append([has_sface, named, *wrong])
    header = ["SFace", "Members named", "Misnamed", "Relatives named", "Strangers named"]
    table("Families", header, rows)


def year(args: Namespace, shipped: Calibrations) -> None:
    """Members come daily. So do the strangers most like them, every other day with a stolen card."""
    rows = []
    for name in ("faces94", "lfw"):
        faces = face_sets.load(args, name).half(for_calibration=False).usable()
        rng, rows_of = np.random.default_rng(0), faces.rows_by_person()
        members = rng.permutation([who for who in rows_of if len(rows_of[who]) > 7])[:20].tolist()
        enrolled = [rows_of[who].pop(0) for who in members]
        lookalikes = set()
        for templates in faces.templates.values():
            scores = templates[enrolled, :-1] @ templates[:, :-1].T
            scores[:, np.isin(faces.people, members)] = -1
            lookalikes |= set(faces.people[scores.argmax(1)])
        for has_sface, calibrations in with_and_without_sface(shipped):
            door, named = SimulatedDoor(faces, enrolled, calibrations), 0
            for day in range(365):
                for who in [*members, *sorted(lookalikes)]:
                    verdict = door.visit(rng.permutation(rows_of[who]), True, day % 2 == 1)
                    named += verdict not in (None, who)
            wrong = sum(faces.people[row] != who for who, row in door.learned)
            visits = f"{named} of {365 * len(lookalikes):,}"
            rows.append([name, has_sface, len(door.learned), wrong, visits])
    header = ["Set", "SFace", "Views learned", "Of someone else", "Look-alikes' visits named"]
    table("A year", header, rows)


PARTS = {part.__name__: part for part in (naming, groups, families, year, *likeness.PARTS)}


def main() -> None:
    parser = face_sets.parser_for(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    args = parser.parse_args()
    shipped = {name: read_calibration(SHIPPED / name) for name in calibrate.MATCHERS}
    for name in args.only:
        PARTS[name](args, shipped)


if __name__ == "__main__":
    main()
