"""Looks up what the decision needs, afresh each time, so that a revocation counts at once."""

from collections.abc import Callable, Collection
from datetime import datetime, timedelta

from edgeface.access.policy import Credential, Decision, Member, Moment, decide, refusal
from edgeface.store.database import Database
from edgeface.store.doors import Door, Doors, Holidays
from edgeface.store.groups import Groups
from edgeface.store.people import People


class Rules:
    """One door's view of the stored rules. Safe from any thread."""

    def __init__(
        self,
        database: Database,
        door_id: Callable[[], str],
        local_time: Callable[[], datetime | None],
        face_may_grant_alone: bool = True,
    ) -> None:
        self.people = People(database)
        # What the door's own inputs say counts before it is stored, and if it cannot be.
        self.with_inputs: Callable[[Door], Door] = lambda door: door
        # At a check-in point: when someone who is on site checked in.
        self.leaving_since: Callable[[str], datetime | None] = lambda _: None
        self._database = database
        self._door_id = door_id  # A restore can change it.
        self._local_time = local_time
        self._face_may_grant_alone = face_may_grant_alone

    def decide(self, person_id: str | None, shown: Collection[Credential]) -> Decision:
        with self._database.reading():
            member = self.member(person_id) if person_id else None
            door, now = self.door(), self.now()
            if member and refusal(door, member, now):  # Whoever came in good time may check out.
                now = self._moment(self.leaving_since(member.person.id)) or now
            return decide(door, member, shown, now, self._face_may_grant_alone)

    def admits_now(self, person_id: str) -> bool:
        member = self.member(person_id)
        return member is not None and refusal(self.door(), member, self.now()) is None

    def door(self) -> Door:
        door_id = self._door_id()
        stored = Doors(self._database).with_id(door_id, even_removed=True)
        return self.with_inputs(stored or Door(door_id, door_id))

    def member(self, person_id: str) -> Member | None:
        """A group that is missing, as it may be for a moment while doors sync, gives no right."""
        person = self.people.with_id(person_id)
        groups = map(Groups(self._database).with_id, person.group_ids if person else ())
        return Member(person, list(filter(None, groups))) if person else None

    def now(self) -> Moment | None:
        return self._moment(self._local_time())

    def _moment(self, local: datetime | None) -> Moment | None:
        if local is None:
            return None
        days = local.date(), local.date() - timedelta(days=1)
        return Moment(local, set(filter(Holidays(self._database).includes, days)))
