"""PINs, salted and slow-hashed."""

import re

from edgeface.errors import EdgefaceError
from edgeface.passwords import hash_secret

MOST_DIGITS = 12


def hash_pin(pin: str) -> str:
    if not re.fullmatch(rf"[0-9]{{4,{MOST_DIGITS}}}", pin):
        raise EdgefaceError(f"A PIN has 4 to {MOST_DIGITS} digits.")
    return hash_secret(pin)
