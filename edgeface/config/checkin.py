"""`[checkin]` and `[timesheets]`."""

from typing import Annotated, Literal

from msgspec import Meta

from edgeface.config.section import Section

CountsAs = Literal["entrance", "exit"]


class CheckinConfig(Section, frozen=True):
    """A check-in point, in place of a door."""

    liveness: bool = True
    counts_as: CountsAs | None = None  # Without it, a person's check-ins alternate.


class TimesheetsConfig(Section, frozen=True):
    """How check-ins become hours. It should be the same on every door of a site."""

    longest_shift_h: Annotated[float, Meta(ge=1, le=72)] = 16
    repeat_s: Annotated[float, Meta(ge=0, le=3600)] = 60
    keep_days: Annotated[float, Meta(ge=1, le=3660)] = 1100

    @property
    def longest_shift_ms(self) -> int:
        return int(self.longest_shift_h * 3_600_000)
