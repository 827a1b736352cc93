"""`[journal]`."""

from typing import Annotated

from msgspec import Meta

from edgeface.config.section import Section


class JournalConfig(Section, frozen=True):
    keep_days: Annotated[float, Meta(gt=0, le=3660)] = 90
    most_events: Annotated[int, Meta(ge=1000, le=10_000_000)] = 1_000_000
    picture_days: Annotated[float, Meta(ge=0, le=30)] = 0  # For the review list. 0 keeps none.
