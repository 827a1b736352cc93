"""A simulated member, who does as the door asks with a person's delays."""

import math
import random

from edgeface.access.prompt import Prompt, Step

# Assumed, not measured. Reactions are log-normal: 99 in 100 lie between 0.21 and 0.76 s.
REACTION_S, REACTION_SPREAD = 0.4, 0.25
TURN_S = 0.35, 0.8
TURN_DEG = 18, 35


class Follower:
    """Gives the head's angle, to its own left, for each prompt and moment."""

    def __init__(self, rng: random.Random, reaction_s: float = REACTION_S) -> None:
        self._rng, self._reaction_s = rng, reaction_s
        self._turn_deg = rng.uniform(*TURN_DEG)
        self._asked: str | None = None
        self._move = 0.0, 0.0, 0.0, 1.0  # From, to, when it starts, and how long it takes.

    def follow(self, prompt: Prompt, now_s: float) -> float:
        return self.obey(
            (prompt.direction or "either") if prompt.step == Step.TURN else None, now_s
        )

    def obey(self, asked: str | None, now_s: float) -> float:
        """`asked` is left, right or either, or None for the camera."""
        start_deg, end_deg, start_s, takes_s = self._move
        share = min(max((now_s - start_s) / takes_s, 0), 1)
        degrees = start_deg + (end_deg - start_deg) * (1 - math.cos(math.pi * share)) / 2
        if asked != self._asked:
            self._asked, rng = asked, self._rng
            side = {"left": 1, "right": -1, "either": rng.choice((1, -1)), None: 0}[asked]
            delay_s = self._reaction_s * rng.lognormvariate(0, REACTION_SPREAD)
            self._move = degrees, side * self._turn_deg, now_s + delay_s, rng.uniform(*TURN_S)
        return degrees
