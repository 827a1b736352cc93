"""A site's topics and encryption. Without the key, the broker sees only counts and sizes."""

import hmac
import secrets

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from edgeface.mqtt.topics import Message
from edgeface.passwords import derive_key

FORMAT = 2
# Brokers drop retained messages past about 1,000 a subscription, so records lie in many folders.
FOLDERS = 64
_NONCE_BYTES = 12


def site_secret(key: str) -> bytes:
    return derive_key(key, b"edgeface site key")


class Site:
    """The topics of one format. A door of format 1 subscribes to none of a later one's."""

    def __init__(self, secret: bytes, format: int = FORMAT, topic_prefix: str = "edgeface") -> None:
        self._format = bytes([format])
        self._naming_key = hmac.digest(secret, b"topics", "sha256")
        self._cipher = AESGCM(hmac.digest(secret, b"records", "sha256"))
        self.prefix = f"{topic_prefix}-site/{self.blind('')[:12]}/" + ("v2/" if format > 1 else "")
        self.summary = f"{self.prefix}summary"
        self.log = f"{self.prefix}log"

    def folder(self, number: int) -> str:
        return f"{self.prefix}{number}/"

    def topic(self, record_key: str) -> str:
        """A person's photos and erasure share their folder, so they arrive together."""
        owner = record_key.split("/")[1]
        return self.folder(int(self.blind(owner), 16) % FOLDERS) + self.blind(record_key)

    def seal(self, topic: str, content: bytes, retain: bool) -> Message:
        nonce = secrets.token_bytes(_NONCE_BYTES)
        sealed = self._cipher.encrypt(nonce, content, self._format + topic.encode())
        return Message(topic, self._format + nonce + sealed, retain)

    def unseal(self, message: Message) -> bytes | None:
        """None unless a holder of the key wrote this for this very topic."""
        payload, start = message.payload, 1 + _NONCE_BYTES
        try:
            return self._cipher.decrypt(
                payload[1:start], payload[start:], payload[:1] + message.topic.encode()
            )
        except (InvalidTag, ValueError):
            return None

    def blind(self, text: str) -> str:
        return hmac.digest(self._naming_key, text.encode(), "sha256").hex()[:32]
