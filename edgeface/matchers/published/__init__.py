"""Four published systems. Each is fixed features, then a few layers fitted on a folder of people."""

from edgeface.matchers.published.classic import ClassicMlpg
from edgeface.matchers.published.dkpca import Dkpca
from edgeface.matchers.published.layers import System
from edgeface.matchers.published.radon import Radon
from edgeface.matchers.published.som import Som

# A bundle's `preprocessing` counts from 1 along these. Released ones stay, for bundles fitted then.
VERSIONS: dict[str, list[System]] = {
    "mlpg-classic": [ClassicMlpg(inner_spans=0.14, outer_spans=1.35), ClassicMlpg()],
    "dkpca": [Dkpca()],
    "radon": [Radon()],
    "radon-published": [Radon(discriminant=False)],
    "som": [Som()],
}
SYSTEMS = {name: versions[-1] for name, versions in VERSIONS.items()}
