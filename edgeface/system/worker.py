"""A thread with a bounded queue, which outlives any error, and reports and clears its own fault."""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

from edgeface.errors import explain
from edgeface.faults import Faults, Part

MOST_WAITING = 10_000
RETRY_S = 2.0

Job = TypeVar("Job")
# Takes the jobs that wait, if any. Returns the seconds until it is due without any, or None.
Work = Callable[[list[Job]], float | None]

log = logging.getLogger(__name__)


class Worker(Generic[Job]):
    """`put` and `wake` never block, so the frame loop may call them."""

    def __init__(
        self,
        name: str,
        work: Work[Job],
        faults: Faults,
        part: Part,
        *,
        batch: int = 1,
        most: int | None = None,
        retries: bool = False,
        on_dropped: Callable[[Job], object] = lambda _: None,
    ) -> None:
        """With `retries`, jobs whose work failed wait again. Past `most`, the oldest are dropped."""
        self._name, self._work = name, work
        self._faults, self._part = faults, part
        self._batch, self._most, self._retries = batch, most or MOST_WAITING, retries
        self._on_dropped = on_dropped
        self._changed = threading.Condition()
        self._jobs: deque[Job] = deque()
        self._due_s = 0.0
        self._is_closing = False
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    def __len__(self) -> int:
        return len(self._jobs)

    def start(self) -> None:
        self._thread.start()

    def put(self, job: Job) -> None:
        with self._changed:
            self._jobs.append(job)
            self._drop_excess()
            self._changed.notify()

    def wake(self, within_s: float = 0.0) -> None:
        with self._changed:
            if (due_s := time.monotonic() + within_s) < self._due_s:
                self._due_s = due_s
                self._changed.notify()

    def close(self, finish: bool = True) -> None:
        """Do the jobs that wait, unless the work fails or `finish` is false. The rest are dropped."""
        with self._changed:
            self._is_closing = True
            if not finish:
                self._jobs.clear()
            self._changed.notify()
        if self._thread.is_alive():
            self._thread.join()
        while self._jobs:
            self._on_dropped(self._jobs.popleft())

    def _run(self) -> None:
        while True:
            with self._changed:
                while not (self._jobs or self._is_closing) and time.monotonic() < self._due_s:
                    self._changed.wait(min(self._due_s - time.monotonic(), 3600))
                if self._is_closing and not self._jobs:
                    return
                jobs = [self._jobs.popleft() for _ in range(min(len(self._jobs), self._batch))]
                was_closing, self._due_s = self._is_closing, math.inf
            if not self._attempt(jobs):
                if was_closing:
                    return
                with self._changed:
                    self._changed.wait_for(lambda: self._is_closing, RETRY_S)
                    self._due_s = 0.0

    def _attempt(self, jobs: list[Job]) -> bool:
        try:
            pause_s = self._work(jobs)
        except Exception as error:  # A dead thread would look like a quiet door.
            log.debug("The %s failed.", self._name, exc_info=True)
            if self._retries:
                with self._changed:
                    self._jobs.extendleft(reversed(jobs))
                    self._drop_excess()
            self._faults.report(self._part, explain(error, f"The {self._name}"), self._name)
            return False
        self._faults.clear(self._part, self._name)
        if pause_s is not None:
            self.wake(pause_s)
        return True

    def _drop_excess(self) -> None:
        while len(self._jobs) > self._most:
            self._on_dropped(self._jobs.popleft())
