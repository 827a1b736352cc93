"""Four published systems. Each is fixed features, then a few layers fitted on a folder of people."""

from edgeface.matchers.published.classic import ClassicMlpg
from edgeface.matchers.published.dkpca import Dkpca
from edgeface.matchers.published.layers import System
from edgeface.matchers.published.radon import Radon
from edgeface.matchers.published.som import Som

SYSTEMS: dict[str, System] = {
    "mlpg-classic": ClassicMlpg(),
    "dkpca": Dkpca(),
    "radon": Radon(),
    "radon-published": Radon(discriminant=False),
    "som": Som(),
}
