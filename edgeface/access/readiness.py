"""What keeps members out of a door that they have a right to. Each is a fault."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

import msgspec

from edgeface.access.policy import Credential, Member, owned_by, refusal, weigh
from edgeface.access.reasons import Reason
from edgeface.config import Config
from edgeface.faults import Faults
from edgeface.store.clock import Clock
from edgeface.store.database import Database
from edgeface.store.doors import Door, Doors
from edgeface.store.groups import Groups
from edgeface.store.own_doors import OwnDoors
from edgeface.store.people import Person

_MENDING = {
    "sface": "without SFace, a face alone opens nothing. Run `edgeface models install sface` "
    "and restart, or give them PINs",
    "keypad": "they need a PIN, and there is no keypad or kiosk. Add one to the config",
    "reader": "they need a card, and there is no reader. Add one to the config, or stop "
    "accepting cards here",
}
# People who differ in nothing that the decision looks at are counted together.
_KINDS_OF_MEMBER = """SELECT count(*), json_extract(value, '$.group_ids'),
        json_extract(value, '$.pin_hash') IS NOT NULL, json_array_length(value, '$.cards') > 0,
        json_extract(value, '$.number') IS NOT NULL,
        EXISTS (SELECT 1 FROM samples WHERE person = people.id AND origin != 'learned'),
        coalesce(json_extract(value, '$.valid_from'), json_extract(value, '$.valid_until')) NOTNULL
    FROM people WHERE NOT (json_extract(value, '$.suspended') OR json_extract(value, '$.pending'))
    GROUP BY 2, 3, 4, 5, 6, 7"""


@dataclass(frozen=True)
class _Count:
    timed: int  # Members whose access depends on the time.
    has_unlock_schedule: bool
    lacking: Counter[str]  # Members kept out, by what the door lacks.


class Readiness:
    """Reports and clears one station's `clock` and `access` faults."""

    def __init__(self, config: Config, database: Database, has_sface: bool, faults: Faults) -> None:
        self._config, self._database, self._faults = config, database, faults
        self._clock = Clock(database, config.timezone)
        self._lacks = lacks_of(config, has_sface)
        self._counted: tuple[int, _Count] | None = None

    @property
    def warning(self) -> str | None:
        """What is no fault until there is a member to keep out."""
        if len(self._lacks) < len(_MENDING):
            return None
        return (
            "This door can grant nobody: it has no SFace, keypad, kiosk or card reader. "
            "Run: edgeface models install sface"
        )

    def check(self) -> None:
        revision = self._database.revision()
        if self._counted is None or self._counted[0] != revision:
            self._counted = revision, self._count()
        count = self._counted[1]
        self._faults.set("clock", self._clock_problem(count), "members")
        for lack, mending in _MENDING.items():
            kept_out = count.lacking[lack]
            problem = f"{_members(kept_out)} cannot enter here: {mending}." if kept_out else None
            self._faults.set("access", problem, lack)

    def _clock_problem(self, count: _Count) -> str | None:
        if not (count.timed or count.has_unlock_schedule) or self._clock.trusted_by():
            return None
        harm = (
            f"{_members(count.timed)} with set hours or dates cannot enter"
            if count.timed
            else "the unlock schedule rests"
        )
        return (
            f"Nothing vouches for the clock, so {harm}. "
            "Switch on NTP, fit an RTC, or run: edgeface door confirm-clock"
        )

    def _count(self) -> _Count:
        with self._database.reading():
            door_id = OwnDoors(self._database).id_of(self._config.device)
            door = Doors(self._database).with_id(door_id, even_removed=True) or Door(door_id, "")
            members = [
                (m, n) for m, n in self._members() if any(g.opens(door_id) for g in m.groups)
            ]
        timed = sum(n for m, n in members if refusal(door, m, None) == Reason.CLOCK_UNTRUSTED)
        lacking: Counter[str] = Counter()
        for member, number in members:
            if lack := missing_for(door, member.person, self._lacks):
                lacking[lack] += number
        return _Count(timed, door.unlock_schedule != "never", lacking)

    def _members(self) -> Iterator[tuple[Member, int]]:
        groups = {group.id: group for group in Groups(self._database).all()}
        for number, ids, pin, card, typed, face, limit in self._database.query(_KINDS_OF_MEMBER):
            person = Person("", "", pin_hash="set" * pin, cards=("1",) * card, samples=face)
            person = person.changed(number="1" * typed, valid_until=date.max if limit else None)
            own = filter(None, map(groups.get, msgspec.json.decode(ids)))
            yield Member(person, list(own)), number


def lacks_of(station: Config, has_sface: bool) -> list[str]:
    door = station.terminal
    has_keys = station.web or (door and (door.keypad or door.wiegand_pins or door.osdp_reader))
    present = {"sface": has_sface, "keypad": has_keys, "reader": door and door.has_reader}
    return [name for name, is_there in present.items() if not is_there]


def missing_for(door: Door, person: Person, lacks: Sequence[str]) -> str | None:
    """Which of `lacks` keeps them out. None too if they have nothing that the door accepts."""
    for mended in range(len(lacks) + 1):
        if _can_enter(door, person, lacks[mended:]):
            return lacks[mended - 1] if mended else None
    return None


def _can_enter(door: Door, person: Person, lacks: Sequence[str]) -> bool:
    useless = {"keypad": {Credential.PIN, Credential.NUMBER}, "reader": {Credential.CARD}}
    shown = owned_by(person).difference(*(useless.get(lack, ()) for lack in lacks))
    return weigh(door, person, shown, {"sface", "cue"}.isdisjoint(lacks)).is_granted


def _members(count: int) -> str:
    return f"{count:,} member{'s' * (count != 1)}"
