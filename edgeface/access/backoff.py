"""Makes guessing slow, without letting a guesser lock anyone out for long."""

import math
from collections import deque

FREE_FAILURES = 4
FIRST_WAIT_S = 15
LONGEST_WAIT_S = 300
FORGOTTEN_AFTER_S = 900
STRANGERS_IN_A_RUN = 10
RUN_S = 60
AFTER_A_RUN_S = 20


class Backoff:
    def __init__(self) -> None:
        self._failures: dict[str, tuple[int, float]] = {}  # By person: how many, and the last when.
        self._strangers_s: deque[float] = deque(maxlen=STRANGERS_IN_A_RUN)
        self._paused_until_s = -math.inf

    def blocks(self, person_id: str, now_s: float) -> bool:
        count, last_s = self._failures.get(person_id, (0, 0.0))
        doublings = min(count - FREE_FAILURES - 1, 10)
        wait_s = min(FIRST_WAIT_S * 2**doublings, LONGEST_WAIT_S) if doublings >= 0 else -math.inf
        return now_s < max(last_s + wait_s, self._paused_until_s)

    def failed(self, person_id: str, now_s: float) -> None:
        recent = self._failures.items()
        self._failures = {key: seen for key, seen in recent if now_s - seen[1] < FORGOTTEN_AFTER_S}
        self._failures[person_id] = self._failures.get(person_id, (0, 0.0))[0] + 1, now_s

    def succeeded(self, person_id: str) -> None:
        self._failures.pop(person_id, None)

    def saw_stranger(self, now_s: float) -> None:
        if now_s < self._paused_until_s:
            return
        self._strangers_s.append(now_s)
        if len(self._strangers_s) == STRANGERS_IN_A_RUN and now_s - self._strangers_s[0] < RUN_S:
            self._paused_until_s = now_s + AFTER_A_RUN_S
            self._strangers_s.clear()
