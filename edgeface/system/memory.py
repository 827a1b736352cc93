"""Hands freed memory back to the system, which glibc would otherwise keep for good."""

import ctypes

_LIBC = ctypes.CDLL(None)
_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Else each thread keeps the most that it ever used. For the whole process, so not for the API."""
    if hasattr(_LIBC, "mallopt"):
        _LIBC.mallopt(_M_ARENA_MAX, 1)


def give_back() -> None:
    """For after large work, or now and then. The pages cost a little to take again."""
    if hasattr(_LIBC, "malloc_trim"):
        _LIBC.malloc_trim(0)
