"""How the last attempt ended, for as long as that is shown."""

import math
from dataclasses import dataclass, replace

from edgeface.access.attention import Attention
from edgeface.access.prompt import Prompt, Step
from edgeface.identity.visits import Visit

LEAST_RESULT_S = 1.5
_RESULT_S = 5.0  # If nobody else wants the door.


@dataclass(frozen=True)
class Result:
    """A grant or a denial, with the face that it was for and any wait that follows."""

    prompt: Prompt
    visit: Visit | None
    at_s: float
    wait_s: float

    def shown(self, attention: Attention, now_s: float, next_try_s: float) -> Prompt:
        """`next_try_s` is that of the face in front. A name is not shown to the next face."""
        is_theirs = self._is_for(attention.visit)
        return replace(
            self.prompt,
            person=None if attention.has_replaced(self.visit) else self.prompt.person,
            seconds_left=max(math.ceil(self.at_s + self.wait_s - now_s), 0) or None,
            will_retry=is_theirs and next_try_s < math.inf,
            can_retry=is_theirs and next_try_s == math.inf,
        )

    def is_over(self, attention: Attention, now_s: float) -> bool:
        """A refusal stays up for as long as its person does."""
        if self.prompt.step == Step.DENIED and self._is_for(attention.visit):
            return False
        is_wanted = attention.has_replaced(self.visit)
        return now_s - self.at_s >= (LEAST_RESULT_S if is_wanted else _RESULT_S)

    def _is_for(self, visit: Visit | None) -> bool:
        return visit is not None and visit is self.visit
