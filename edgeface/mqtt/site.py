"""A site's topics and encryption. Without the key, the broker sees only counts and sizes."""

import hmac
import secrets

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from edgeface.mqtt.topics import Message
from edgeface.passwords import derive_key

# Brokers drop retained messages past about 1,000 a subscription, so records lie in many folders.
FOLDERS = 64
_FORMAT = b"\x01"
_NONCE_BYTES = 12


class Site:
    def __init__(self, key: str) -> None:
        master = derive_key(key, b"edgeface site key")
        self._naming_key = hmac.digest(master, b"topics", "sha256")
        self._cipher = AESGCM(hmac.digest(master, b"records", "sha256"))
        self.prefix = f"edgeface-site/{self._blind('')[:12]}/"
        self.summary = f"{self.prefix}summary"

    def folder(self, number: int) -> str:
        return f"{self.prefix}{number}/"

    def topic(self, record_key: str) -> str:
        """A person's samples share their folder, so they arrive together."""
        owner = record_key.split("/")[1]
        return self.folder(int(self._blind(owner), 16) % FOLDERS) + self._blind(record_key)

    def seal(self, topic: str, content: bytes, retain: bool) -> Message:
        nonce = secrets.token_bytes(_NONCE_BYTES)
        sealed = self._cipher.encrypt(nonce, content, _FORMAT + topic.encode())
        return Message(topic, _FORMAT + nonce + sealed, retain)

    def unseal(self, message: Message) -> bytes | None:
        """None unless a holder of the key wrote this for this very topic."""
        payload, start = message.payload, 1 + _NONCE_BYTES
        try:
            return self._cipher.decrypt(
                payload[1:start], payload[start:], payload[:1] + message.topic.encode()
            )
        except (InvalidTag, ValueError):
            return None

    def _blind(self, text: str) -> str:
        return hmac.digest(self._naming_key, text.encode(), "sha256").hex()[:32]
