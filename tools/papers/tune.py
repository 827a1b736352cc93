"""Choose each published system's free parameters on sets other than the one it is reported on."""

import argparse
import dataclasses
import itertools
from pathlib import Path

import numpy as np

from edgeface.matchers.published import SYSTEMS
from tools.papers.trials import Trials

# System: the sets and training counts that it is tuned on, and the values tried.
SEARCHES = {
    "mlpg-classic": (
        {"orl": 5, "yaleb": 5},
        {"outer_spans": (0.8, 1.1, 1.35, 1.7), "bearing_deg": (0, 45, 90, 180, 270, 315)},
    ),
    "dkpca": (
        {"orl": 1, "yaleb": 1},
        {"spans": (1.8, 2.1, 2.4), "side_px": (96, 128), "below_spans": (0.1, 0.35)},
    ),
    "radon": (
        {"yale": 3, "nuaa": 3},
        {"spans": (2.6, 3.2, 3.8), "projections": (15, 45), "shrinkage": (0.03, 0.1, 0.3, 1)},
    ),
    "som": ({"yale": 5, "yaleb": 5}, {"spans": (2.6, 3.2, 3.8), "supervision": (0.25, 0.5, 1)}),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", default=list(SEARCHES))
    args = parser.parse_args()
    # Yale has side light and ORL has none, so ORL is given some before it stands in for Yale.
    loaded = {"orl": Trials(args.data, "orl", splits=5).relight_some()}
    for name in args.names:
        sets, grid = SEARCHES[name]
        loaded |= {key: Trials(args.data, key, splits=5) for key in sets if key not in loaded}
        results = []
        for values in itertools.product(*grid.values()):
            chosen = dict(zip(grid, values, strict=True))
            system = dataclasses.replace(SYSTEMS[name], **chosen)
            rates = [loaded[key].rank1(system, train).mean() for key, train in sets.items()]
            results.append((np.mean(rates), np.round(rates, 3).tolist(), str(chosen)))
        for _, rates, chosen in sorted(results, reverse=True)[:5]:
            print(name, dict(zip(sets, rates, strict=True)), chosen, flush=True)


if __name__ == "__main__":
    main()
