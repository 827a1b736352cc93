"""Says whether two sets of pictures show one person, with no regard to the rest of the gallery."""

from collections.abc import Sequence

import numpy as np

from edgeface.arrays import Floats
from edgeface.gallery.crops import to_shot
from edgeface.identity.recogniser import Models
from edgeface.matchers.base import Matcher, averaged, scores
from edgeface.store.samples import Samples

# How often, in the worst set, two people may pass for one when their name says that they are.
WRONG_FACE_RATES = {"mlpg": 3e-3, "sface": 1e-3}


def templates_of(
    samples: Samples, person_id: str, matcher: Matcher, with_learned: bool
) -> list[Floats]:
    """One for each of a person's samples: from the cache, or else made now."""
    cached = {
        sample_id: vector
        for sample_id, origin, vector in samples.cached(person_id, matcher.checksum)
        if with_learned or origin != "learned"
    }
    stored = {} if all(cached.values()) else samples.of(person_id)
    return [
        np.frombuffer(vector, np.float32) if vector else matcher.template(to_shot(stored[key]))
        for key, vector in cached.items()
        if vector or key in stored
    ]


class Likeness:
    """Its judge is SFace, or else MLPG: the published systems cannot tell strangers apart."""

    def __init__(self, samples: Samples, models: Models) -> None:
        self._samples = samples
        self.judge = models.matchers[-1] if models.has_sface else models.mlpg

    def enrolled(self, person_id: str) -> list[Floats]:
        """The templates of their photos. Learned views vouch for nothing."""
        return templates_of(self._samples, person_id, self.judge, with_learned=False)

    def is_same(self, ours: Sequence[Floats], theirs: Sequence[Floats]) -> bool:
        rate = WRONG_FACE_RATES.get(self.judge.name, min(WRONG_FACE_RATES.values()))
        one, other = (averaged(np.sum(templates, 0)) for templates in (ours, theirs))
        return bool(scores(one, other[None])[0] >= self.judge.calibration.threshold(rate))
