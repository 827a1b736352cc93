"""scrypt, for PINs, the administrator's password and backups' passphrases."""

import hashlib
import hmac
import re
import secrets
import unicodedata

from edgeface.errors import EdgefaceError

_SCHEME = "scrypt1"
SALT_BYTES = 16
MOST_PIN_DIGITS = 12


def derive_key(secret: str, salt: bytes) -> bytes:
    """16 MB of memory, so that a 512 MB board can afford it, and five passes for time."""
    text = unicodedata.normalize("NFKC", secret).encode(errors="replace")
    return hashlib.scrypt(text, salt=salt, n=2**14, r=8, p=5, dklen=32)


def hash_secret(secret: str) -> str:
    salt = secrets.token_bytes(SALT_BYTES)
    return f"{_SCHEME}${salt.hex()}${derive_key(secret, salt).hex()}"


def check_secret(secret: str, stored: str) -> bool:
    try:
        scheme, salt, key = stored.split("$")
        derived = derive_key(secret, bytes.fromhex(salt))
        return scheme == _SCHEME and hmac.compare_digest(derived, bytes.fromhex(key))
    except ValueError:
        return False


def check_pin(pin: str) -> None:
    if not re.fullmatch(rf"[0-9]{{4,{MOST_PIN_DIGITS}}}", pin):
        raise EdgefaceError(f"A PIN has 4 to {MOST_PIN_DIGITS} digits.")


def hash_pin(pin: str) -> str:
    check_pin(pin)
    return hash_secret(pin)
