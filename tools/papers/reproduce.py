"""Rebuild each paper's tables and plots beside the published figures. Prints Markdown.

SOM-F's Haar detector needs OpenCV 4.11; with OpenCV 5 that row is left out.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from edgeface.capture.frame import Frame
from edgeface.matchers.published import SYSTEMS
from edgeface.matchers.published.classic import JetReader
from edgeface.matchers.published.dkpca import Dkpca
from edgeface.matchers.published.layers import unit
from edgeface.vision.shot import Shot
from tools.harness.tables import table
from tools.papers import plots
from tools.papers.baselines import Ebgm, Lpg, Pixels
from tools.papers.trials import Trials

# The MLPG paper's Table 1, for 2 to 8 training images, and its Table 2.
TABLE_1 = {
    "EBGM": (91.96, 93.42, 95.05, 94.88, 94.87, 96.25, 95.55),
    "LPG": (74.11, 79.38, 83.33, 85.55, 89.13, 89.75, 91.22),
    "MLPG": (70.41, 82.00, 83.90, 87.89, 88.27, 90.25, 91.77),
}
TABLE_2 = {"EBGM": 1_009_664, "LPG": 946_176, "MLPG": 63_104}
YALE_CONDITIONS = {
    "Light": ("centerlight", "leftlight", "rightlight"),
    "Expression": ("happy", "sad", "sleepy", "surprised", "wink"),
    "Glasses on or off": ("glasses", "noglasses"),
}


def percent(trials, system, train, **more):
    return round(float(trials.rank1(system, train, **more).mean() * 100), 1)


def mlpg_paper(yale, out):
    systems = {"EBGM": Ebgm(), "LPG": Lpg(), "MLPG": SYSTEMS["mlpg-classic"]}
    counts, ours, costs = range(2, 9), {}, []
    for name, system in systems.items():
        features, reader = yale.features(system), JetReader()
        ours[name] = {n: percent(yale, system, n, features=features) for n in counts}
        system.features(yale.shots[0], reader)
        costs.append(
            [
                name,
                f"{TABLE_2[name]:,}",
                f"{reader.multiplications:,}",
                f"{yale.ms_per_face(system, 2):.2f}",
            ]
        )
    published = {name: dict(zip(counts, row, strict=True)) for name, row in TABLE_1.items()}
    rows = [[n, *(f"{ours[name][n]} ({published[name][n]})" for name in systems)] for n in counts]
    table("MLPG on Yale: reproduced (published)", ["N", *systems], rows)
    table("Multiplications", ["System", "Published", "Counted", "ms a face"], costs)
    plots.curves(out / "mlpg.png", "Training images a person, on Yale", ours, published)


def radon_paper(orl, out):
    plain, improved = SYSTEMS["radon-published"], SYSTEMS["radon"]
    systems = {"PCA": (Pixels(), 82), "Fisher": (Pixels("fisher"), 84)}
    systems |= {f"Kernel PCA, d = {d}": (Pixels("kernel", d), "") for d in (3, 2, 0.8, 0.7, 0.6)}
    systems |= {"Radon as published": (plain, 95.5), "Radon with the discriminant": (improved, "")}
    rows = [
        [name, claim, percent(orl, system, 3), f"{orl.ms_per_face(system, 3):.2f}"]
        for name, (system, claim) in systems.items()
    ]
    table("Radon on ORL, N = 3", ["System", "Published", "Here", "ms a face"], rows)
    both = {"as published": plain, "with the discriminant": improved}
    sweep = {
        name: {
            count: percent(orl, replace(system, projections=count), 3)
            for count in (1, 2, 4, 8, 16, 45, 90, 180)
        }
        for name, system in both.items()
    }
    plots.curves(out / "radon-projections.png", "Projections", sweep)
    noise = {name: {} for name in (*both, "PCA")}
    for deviation in (0, 20, 40, 60, 80):
        shots = [shot and with_noise(shot, deviation) for shot in orl.shots]
        for name, system in (both | {"PCA": Pixels()}).items():
            noise[name][deviation] = percent(orl, system, 3, probes=orl.features(system, shots))
    table(
        "Noise in the probes",
        ["Deviation", *noise["PCA"]],
        [[name, *row.values()] for name, row in noise.items()],
    )
    plots.curves(out / "radon-noise.png", "Deviation of the noise, in grey levels", noise)


def with_noise(shot, deviation):
    """After marking, so that only the matcher is tested."""
    luma = shot.frame.luma
    noisy = luma + np.random.default_rng(int(luma.sum())).normal(0, deviation, luma.shape)
    return Shot(Frame.of(noisy.clip(0, 255).astype(np.uint8)), shot.face)


def dkpca_paper(yale, _):
    systems = {
        "PCA": Pixels(spans=Dkpca.spans, equalised=True),
        "Gabor with kernel PCA": Dkpca(likelihood=False, mask=False),
        "Ψ2 alone": Dkpca(likelihood=False),
        "Ψ1 alone": Dkpca(mask=False),
        "Both mappings": Dkpca(),
    }
    conditions = np.array([path.name.split(".")[1] for path in yale.files])
    rows = []
    for name, system in systems.items():
        features = yale.features(system)
        hits = yale.hits(system, features, np.flatnonzero(conditions == "normal"))
        shares = [
            f"{hits[np.isin(conditions, kinds)].mean() * 100:.1f}"
            for kinds in YALE_CONDITIONS.values()
        ]
        rows.append(
            [
                name,
                *shares,
                percent(yale, system, 1, features=features),
                f"{yale.ms_per_face(system, 1):.2f}",
            ]
        )
    table(
        "Doubly nonlinear kernel PCA on Yale, N = 1",
        ["System", *YALE_CONDITIONS, "Random splits", "ms a face"],
        rows,
    )


def som_paper(orl, out):
    som, rows = SYSTEMS["som"], []
    features = orl.features(som)
    if hasattr(cv2, "CascadeClassifier"):
        rows.append(["Haar detection, as published", "88.25 to 98.3", haar_rank1(orl, som), ""])
    rows.append(
        [
            "edgeface's detector and alignment",
            "",
            percent(orl, som, 5),
            f"{orl.ms_per_face(som, 5):.2f}",
        ]
    )
    training, began = next(orl.choices(5)), time.process_time()
    trained = som.train(features[training], orl.people[training])
    table(
        f"SOM-F on ORL, N = 5 (training took {time.process_time() - began:.2f} s)",
        ["Faces from", "Published", "Here", "ms a face"],
        rows,
    )
    plots.som_plots(out / "som.png", trained, features[training], orl.people[training])


def haar_rank1(orl, som):
    cascade = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_default.xml")
    faces = np.zeros((len(orl.files), 25 * 25), np.float32)
    for row, path in enumerate(orl.files):
        luma = np.pad(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), 16, "edge")
        boxes = sorted(cascade.detectMultiScale(luma, 1.1, 3), key=lambda box: box[2])
        for x, y, width, height in boxes[-1:]:
            face = cv2.resize(
                luma[y : y + height, x : x + width], (25, 25), interpolation=cv2.INTER_AREA
            )
            faces[row] = unit(face.ravel() - face.mean())
    ours, orl.found = orl.found, faces.any(1)
    share = percent(orl, som, 5, features=faces)
    orl.found = ours
    return share


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds orl/ and yale/")
    parser.add_argument("out", type=Path, help="a folder for the plots")
    parser.add_argument("--splits", type=int, default=20)
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    cv2.setNumThreads(1)
    yale, orl = (Trials(args.data, name, args.splits) for name in ("yale", "orl"))
    for paper, trials in (
        (mlpg_paper, yale),
        (radon_paper, orl),
        (dkpca_paper, yale),
        (som_paper, orl),
    ):
        paper(trials, args.out)


if __name__ == "__main__":
    main()
