"""Prepares the next item on another core while the caller deals with this one."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def ahead(prepare: Callable[[T], R], items: Iterable[T]) -> Iterator[tuple[T, Future[R]]]:
    """In order, and only one ahead, so that large photos do not pile up in memory."""
    with ThreadPoolExecutor(1, "ahead") as pool:
        current = None
        for item in items:
            following = item, pool.submit(prepare, item)
            if current:
                yield current
            current = following
        if current:
            yield current
