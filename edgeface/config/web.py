"""`[web]`."""

import re
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from edgeface.config.section import (
    ConfigError,
    Section,
)


class WebConfig(Section, frozen=True):
    listen: str | tuple[str, ...] = "127.0.0.1:8080"
    host_names: tuple[str, ...] = ()
    cert_file: Path | None = None
    key_file: Path | None = None
    texts_file: Path | None = None
    language: str = "en"
    contact: Annotated[str, Meta(max_length=200)] = ""  # Whom the kiosk tells people to ask.

    def _check(self) -> None:
        if not self.addresses:
            raise ConfigError("listen needs an address")

    @property
    def addresses(self) -> list[tuple[str, int]]:
        found = []
        for text in [self.listen] if isinstance(self.listen, str) else self.listen:
            parts = re.fullmatch(r"\[?(.*?)\]?:([0-9]{1,5})", text)
            if not parts or int(parts[2]) > 65535:
                raise ConfigError(f'"{text}" is not HOST:PORT, such as 127.0.0.1:8080')
            found.append((parts[1] or "127.0.0.1", int(parts[2])))
        return found
