"""People who ask to be enrolled. The gallery leaves them out until an administrator approves."""

from collections.abc import Sequence

from edgeface.admin.service import Admin
from edgeface.errors import ConflictError, PhotoError
from edgeface.gallery.enrolment import Enrolment
from edgeface.gallery.gallery import Gallery
from edgeface.identity.recogniser import Models, Probe
from edgeface.store.people import People, Person

MOST_WAITING = 20


class RequestRefusedError(ConflictError):
    """Its message does not say why, since anyone may ask: not who is enrolled, nor under what name."""


class Requests:
    """A request always makes a new person, so it can add no face to a member."""

    def __init__(self, admin: Admin, models: Models, gallery: Gallery) -> None:
        self._admin, self._gallery = admin, gallery
        self._people = People(admin.database)
        self._enrolment = Enrolment(admin, models, gallery)

    def waiting(self) -> list[Person]:
        return self._people.holding("state", "pending")

    def has_room(self) -> bool:
        return len(self.waiting()) < MOST_WAITING

    def make(self, name: str, consent: str, probes: Sequence[Probe]) -> Person:
        """Nothing is kept of one that is refused."""
        self._gallery.complete()  # It may have to write, which it cannot do beside the write below.
        try:
            with self._admin.database.writing():
                if not self.has_room():
                    raise ConflictError("Too many are waiting.")
                person = self._admin.people.add(name, pending=True, consent=consent)
                return self._enrolment.add(person, probes, origin="camera").person
        except (ConflictError, PhotoError) as error:
            raise RequestRefusedError("Please see an administrator to be enrolled.") from error
