"""`[mqtt]`."""

from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from msgspec import Meta

from edgeface.config.section import ConfigError, Section

Prefix = Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]+(/[A-Za-z0-9_-]+)*\Z", max_length=200)]


class MqttConfig(Section, frozen=True):
    url: str | None = None
    username: str | None = None
    password_file: Path | None = None
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None
    home_assistant: bool = True
    snapshots: bool = False
    command_key_file: Path | None = None
    site_key_file: Path | None = None
    topic_prefix: Prefix = "edgeface"
    discovery_prefix: Prefix = "homeassistant"

    def _check(self) -> None:
        if self.url is None:
            return
        try:
            address = urlsplit(self.url)
            sound = address.scheme in ("mqtt", "mqtts") and address.hostname and address.port != 0
        except ValueError:
            sound = False
        if not sound or address.path not in ("", "/"):
            raise ConfigError(
                "the broker's url must look like mqtt://host:1883 or mqtts://host:8883"
            )
        if address.scheme == "mqtt" and (self.ca_file or self.cert_file):
            raise ConfigError("certificates are set, so the broker's url must start with mqtts://")
