"""Makes guessing slow, without letting a guesser lock anyone out for long."""

import math
from collections import deque

FREE_FAILURES = 4
FIRST_WAIT_S = 15
LONGEST_WAIT_S = 300
FORGOTTEN_AFTER_S = 900


class Backoff:
    """After a few failures under one key, each further one doubles that key's wait."""

    def __init__(self) -> None:
        self._failures: dict[str, tuple[int, float]] = {}  # By key: how many, and the last when.

    def failures(self, key: str, now_s: float) -> int:
        count, last_s = self._failures.get(key, (0, 0.0))
        return count if now_s - last_s < FORGOTTEN_AFTER_S else 0

    def wait_s(self, key: str, now_s: float) -> float:
        count, last_s = self._failures.get(key, (0, 0.0))
        if count <= FREE_FAILURES:
            return 0.0
        wait_s = min(FIRST_WAIT_S << min(count - FREE_FAILURES - 1, 10), LONGEST_WAIT_S)
        return max(last_s + wait_s - now_s, 0.0)

    def blocks(self, key: str, now_s: float) -> bool:
        return self.wait_s(key, now_s) > 0

    def failed(self, key: str, now_s: float) -> None:
        recent = self._failures.items()
        self._failures = {
            each: seen for each, seen in recent if now_s - seen[1] < FORGOTTEN_AFTER_S
        }
        self._failures[key] = self.failures(key, now_s) + 1, now_s

    def succeeded(self, key: str) -> None:
        self._failures.pop(key, None)


class Pause:
    """A short stop after a run of failures, for guesses that are each under another key."""

    def __init__(self, failures: int, within_s: float, pause_s: float) -> None:
        self._failed_s: deque[float] = deque(maxlen=failures)
        self._within_s, self._pause_s = within_s, pause_s
        self._until_s = -math.inf

    def wait_s(self, now_s: float) -> float:
        return max(self._until_s - now_s, 0.0)

    def failed(self, now_s: float) -> None:
        if now_s < self._until_s:
            return
        run = self._failed_s
        run.append(now_s)
        if len(run) == run.maxlen and now_s - run[0] < self._within_s:
            self._until_s = now_s + self._pause_s
            run.clear()
