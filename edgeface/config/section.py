"""What every section of the config shares: its limits hold however it is made."""

import functools
from pathlib import Path
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo

import msgspec
from msgspec import Meta

from edgeface.errors import EdgefaceError

PlainWord = Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]{1,64}\Z")]
Share = Annotated[float, Meta(ge=0, le=1)]
Gpio = Annotated[int, Meta(ge=2, le=27)]
ZoneName = Annotated[str, Meta(max_length=64)]


class ConfigError(EdgefaceError, ValueError):
    """A setting is out of bounds. As a ValueError, it gains its place in the file from msgspec."""


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Settings that are checked as they are made, be it from a file or in Python."""

    def __post_init__(self) -> None:
        for name, kind in _types_of(type(self)):
            try:
                value = msgspec.convert(getattr(self, name), kind, dec_hook=lambda _, v: Path(v))
            except msgspec.ValidationError as error:
                raise ConfigError(f"{name}: {error}") from error
            msgspec.structs.force_setattr(self, name, value)
        self._check()

    def changed(self, **values: Any) -> Self:
        return type(self)(**msgspec.structs.asdict(self) | values)

    def _check(self) -> None:
        """Raises ConfigError for what a field's type cannot say."""


def check_zone(name: str | None) -> None:
    try:
        if name is not None:
            ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ConfigError(f'timezone "{name}" is not a name like "Europe/Oslo"') from None


@functools.cache
def _types_of(section: type[Section]) -> list[tuple[str, Any]]:
    return [(field.name, field.type) for field in msgspec.structs.fields(section)]
