"""The Wiegand formats, in which OSDP carries cards too. Bits are text, in the order sent.

An even parity bit leads and an odd one ends, each over its half. A card's number is all between them.
"""

from typing import get_args

from edgeface.config.door import CardBits

LENGTHS: tuple[int, ...] = get_args(CardBits)


def card_in(bits: str) -> int | None:
    """None if the length is not known, or the parity is wrong."""
    if len(bits) not in LENGTHS:
        return None
    number = int(bits[1:-1], 2)
    return number if bits_of(number, len(bits)) == bits else None


def bits_of(number: int, length: int) -> str | None:
    """None if the number is too large for that format."""
    data = f"{number:0{length - 2}b}"
    if len(data) > length - 2:
        return None
    half = (len(data) + 1) // 2  # With an odd length, the middle bit counts in both.
    return f"{data[:half].count('1') % 2}{data}{1 - data[-half:].count('1') % 2}"
