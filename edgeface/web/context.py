"""What the pages may use of the running daemon."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from flask import abort, g, request

from edgeface.admin.service import Admin
from edgeface.config import Config, WebConfig
from edgeface.gallery.enrolment import Enrolment
from edgeface.gallery.gallery import Gallery
from edgeface.identity.recogniser import Models
from edgeface.runtime.station import Station
from edgeface.runtime.supervisor import Supervisor
from edgeface.store.clock import Clock
from edgeface.store.database import Database
from edgeface.web.login import Login


@dataclass(frozen=True)
class Context:
    """Shared by all requests. Its properties are those of the request in hand."""

    config: Config
    web: WebConfig
    database: Database
    models: Models
    gallery: Gallery
    stations: Mapping[str, Station]
    login: Login
    clock: Clock
    supervisor: Supervisor | None = None  # With a config file, which it may change.

    @property
    def station(self) -> Station:
        """The one named by `?station=`, or else the main one."""
        name = request.args.get("station") or self.config.device
        return self.stations.get(name) or abort(404, "There is no station of that name.")

    @property
    def admin(self) -> Admin:
        """Acts for whoever is logged in."""
        return Admin(self.config, self.database, g.actor)

    @contextmanager
    def admin_apart(self) -> Iterator[Admin]:
        """On a connection of its own, so that a long job holds up no other request."""
        with closing(Database(self.database.folder)) as database:
            yield Admin(self.config, database, g.actor)

    @property
    def enrolment(self) -> Enrolment:
        return Enrolment(self.admin, self.models, self.gallery)

    @property
    def zone(self) -> ZoneInfo | None:
        """The site's. None stands for the machine's own."""
        return ZoneInfo(self.config.timezone) if self.config.timezone else None

    def local(self, time: str) -> datetime:
        """A stored time, on the site's clock."""
        return datetime.fromisoformat(time).astimezone(self.zone)
