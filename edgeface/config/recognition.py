"""`[recognition]`."""

from typing import Annotated

from msgspec import Meta

from edgeface.config.section import Section


class RecognitionConfig(Section, frozen=True):
    matcher: str = "mlpg"
    false_accept_rate: Annotated[float, Meta(ge=1e-7, le=0.01)] = 0.001
    leave_after_s: Annotated[float, Meta(ge=0.5, le=600)] = 1.5
    learn: bool = True
