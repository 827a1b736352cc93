"""What the pages may use of the running daemon."""

from collections.abc import Callable
from dataclasses import dataclass

from edgeface.access.terminal import Terminal
from edgeface.config import Config, WebConfig
from edgeface.faults import Faults
from edgeface.gallery.enrolment import Enrolment
from edgeface.identity.recogniser import Models
from edgeface.identity.visits import Visits
from edgeface.store.database import Database
from edgeface.web.view import LiveView


@dataclass(frozen=True)
class Context:
    config: Config
    web: WebConfig
    database: Database
    models: Models
    enrolment: Enrolment
    visits: Visits
    view: LiveView
    faults: Faults
    door: Terminal | None
    unlock: Callable[[str], None]
