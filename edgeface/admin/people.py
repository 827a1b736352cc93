"""Changes to people and their photos."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import IO, Any, TypedDict, Unpack

from edgeface.admin.dates import on_site_clock, read_limit
from edgeface.admin.doors import DoorAdmin
from edgeface.admin.editor import Editor, check_unchanged, checked_changes
from edgeface.admin.standing import Standing, standing_of
from edgeface.errors import ConflictError, EdgefaceError, NotFoundError
from edgeface.events import timestamp
from edgeface.passwords import hash_pin
from edgeface.store.database import StorageError
from edgeface.store.groups import Groups
from edgeface.store.names import clean_name
from edgeface.store.people import Consent, KeyKind, People, Person
from edgeface.store.samples import Origin, Sample, Samples
from edgeface.store.thing import DayOrTime, end_of, start_of
from edgeface.sync.replica import Replica

_LIMITS = ("valid_from", "valid_until")

NewPhoto = tuple[Sample, Mapping[str, bytes]]  # With its templates, by model.


class PersonChanges(TypedDict, total=False):
    """What may be set on a person. None clears a value."""

    name: str
    suspended: bool
    pending: bool
    groups: Sequence[str]  # Names or ids.
    valid_from: DayOrTime | None
    valid_until: DayOrTime | None
    pin: str | None
    cards: Sequence[str]
    number: str | None
    external_id: str | None
    consent: str | None  # What they agreed to. The time and the actor are added.


class PeopleAdmin:
    """Open to both roles."""

    def __init__(self, editor: Editor, doors: DoorAdmin) -> None:
        self._editor = editor
        self._doors = doors
        self._database = editor.database
        self._people, self._samples = People(editor.database), Samples(editor.database)

    def add(
        self, name: str, /, *, namesake: bool = False, **changes: Unpack[PersonChanges]
    ) -> Person:
        """They join this door's default groups, unless groups are given."""
        values = self.prepared(changes)
        with self._database.writing():
            if not namesake and (known := self._people.named(name)):
                raise ConflictError(f'Someone is already enrolled as "{known[0].name}".')
            return self.save(None, values | {"name": name})

    def change(
        self,
        name_or_id: str,
        /,
        *,
        was: Mapping[str, Any] | None = None,
        **changes: Unpack[PersonChanges],
    ) -> Person:
        """`was` holds fields of `Person.public` as the caller saw them; if one differs now, it fails."""
        values = self.prepared(changes)
        with self._database.writing():
            person = self._people.get(name_or_id)
            check_unchanged(person, person.public(), was)
            holders = self._people.named(values.get("name", person.name))
            if holders and person.id not in (holder.id for holder in holders):
                raise ConflictError(f'Someone else is already enrolled as "{holders[0].name}".')
            return self.save(person, values, ["suspended"] if values.get("suspended") else [])

    def prepared(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """The slow half of a change, for before the write lock is taken: a PIN is hashed."""
        listed = {key: _as_list(changes[key]) for key in ("groups", "cards") if key in changes}
        limits = {key: self._limit(changes[key]) for key in _LIMITS if key in changes}
        values = checked_changes({**changes, **listed, **limits}, PersonChanges)
        if "pin" in values:
            pin = values.pop("pin")
            values["pin_hash"] = None if pin is None else hash_pin(pin)
        if "name" in values:
            values["name"] = clean_name(values["name"])
        if "cards" in values:
            values["cards"] = tuple(sorted(set(map(read_card, values["cards"]))))
        if values.get("number") is not None:
            values["number"] = _read_number(values["number"])
        if values.get("external_id") is not None:
            values["external_id"] = _read_external_id(values["external_id"])
        if values.get("consent") is not None:
            values["consent"] = Consent(_now(), self._editor.actor.name, values["consent"])
        return values

    def save(
        self,
        person: Person | None,
        prepared: Mapping[str, Any],
        restate: Sequence[str] = (),
        checks_keys: bool = True,
    ) -> Person:
        """The other half. With no person, one is added. Without `checks_keys`, call that later."""
        values = dict(prepared)
        with self._database.writing():
            if "groups" in values:
                values["group_ids"] = self._group_ids(values.pop("groups"))
            elif person is None and "group_ids" not in values:
                values["group_ids"] = self._doors.groups_for_newcomers()
            before = person or Person.new(values.pop("name"), created=_now())
            if before.consent and before.consent.text == getattr(values.get("consent"), "text", 0):
                del values["consent"]  # Its time is when they first agreed.
            after = before.changed(**values)
            if after == person and not restate:
                return after
            # Two doors that each set one date may still cross them, which admits nobody.
            is_crossed = start_of(after.valid_from) >= end_of(after.valid_until)
            if is_crossed and values.keys() & set(_LIMITS):
                raise EdgefaceError(f'Access for "{after.name}" would end before it begins.')
            if checks_keys:
                self.check_keys(person, after)
            return self._editor.save(self._people, after, restate)

    def check_keys(self, before: Person | None, after: Person) -> None:
        """No card, number or external id that they gain may be someone else's."""
        before = before or Person(after.id, "")
        self._check_own(after, "card", set(after.cards) - set(before.cards))
        self._check_own(after, "number", {after.number} - {before.number})
        self._check_own(after, "external_id", {after.external_id} - {before.external_id})

    def standing(self, person: Person) -> Standing:
        """Where they can enter now, or why not."""
        return standing_of(self._editor, self._doors, person)

    def export(self, name_or_id: str, target: IO[bytes]) -> Person:
        """Write all that is held on them, as a ZIP file."""
        from edgeface.admin.export import export_person

        person = self._people.get(name_or_id)
        export_person(self._editor, person, target)
        return person

    def erase(self, name_or_id: str) -> Person:
        """Remove the person, their pictures and templates, and their name from the log and audit."""
        with self._database.writing():
            person = self._people.get(name_or_id)
            self._editor.note("person.erase", person)
            Replica(self._database).erase(person.id)
        self._scrub(f'"{person.name}" is removed')
        return person

    def add_photos(
        self, person_id: str, photos: Iterable[NewPhoto], origin: Origin = "photo"
    ) -> int:
        """All of them or none. Returns how many were not there already."""
        with self._database.writing():
            person = self._people.get(person_id)
            added = sum(self._samples.add(person.id, *photo, origin) for photo in photos)
            if added:
                self._note_photos("photo.add", person)
        return added

    def delete_photo(self, name_or_id: str, number: int, digest: str | None = None) -> Person:
        """`number` counts from 0. With `digest`, it fails unless that photo is still in that place."""
        with self._database.writing():
            person = self._people.get(name_or_id)
            photos = self._samples.photos(person.id)
            if not 0 <= number < len(photos):
                raise NotFoundError(f'"{person.name}" has no such photo.')
            if digest not in (None, photos[number].digest):
                raise ConflictError(f'The photos of "{person.name}" have changed. Look again.')
            self._samples.delete(person.id, photos[number].digest)
            person = self._note_photos("photo.delete", person)
        self._scrub("The photo is deleted")
        return person

    def erase_face(self, name_or_id: str) -> Person:
        """On every door, with what it has learned. Their membership, cards and PIN stay."""
        with self._database.writing():
            person = self._people.get(name_or_id)
            self._people.save(person.changed(face_erasures=person.face_erasures + 1, consent=None))
            self._samples.delete_outdated(person.id)
            person = self._note_photos("person.erase_face", person)
        self._scrub(f'The face of "{person.name}" is erased')
        return person

    def merge(self, one_id: str, other_id: str) -> Person:
        """Two entries that are one person, as when two doors each enrolled them."""
        with self._database.writing():
            one, other = self._people.get(one_id), self._people.get(other_id)
            if one.id == other.id:
                return one
            person = Replica(self._database).merge_people(one, other)
            self._editor.note("person.merge", person, {"id": ([one.id, other.id], person.id)})
        return person

    def _limit(self, given: object) -> object:
        zone = self._editor.config.timezone
        if isinstance(given, str):
            return read_limit(given.strip(), zone)
        return on_site_clock(given, zone) if isinstance(given, datetime) else given

    def _group_ids(self, names: Iterable[str]) -> tuple[str, ...]:
        try:
            return tuple(sorted({Groups(self._database).get(name).id for name in names}))
        except NotFoundError as error:  # It is the change that is wrong; the person is there.
            raise EdgefaceError(error) from error

    def _note_photos(self, action: str, before: Person) -> Person:
        after = self._people.get(before.id)
        self._editor.note(action, after, {"photos": (before.samples, after.samples)})
        return after

    def _check_own(self, person: Person, kind: KeyKind, keys: Iterable[str | None]) -> None:
        for key in filter(None, keys):
            for holder in self._people.holding(kind, key):
                if holder.id != person.id:
                    what = kind.replace("_", " ")
                    raise ConflictError(f'The {what} {key} already belongs to "{holder.name}".')

    def _scrub(self, done: str) -> None:
        if not self._database.scrub():
            raise StorageError(
                f"{done}, but another program is reading the database, so old copies stay "
                "in its -wal file until that program and edgeface have closed it."
            )


def read_card(text: str) -> str:
    """Readers differ in how many zeros they put in front."""
    digits = text.strip().lstrip("0")
    if not (digits.isascii() and digits.isdigit() and len(digits) <= 40):
        raise EdgefaceError(f'"{text}" is not a card\'s number: 1 to 40 decimal digits.')
    return digits


def _read_number(text: str) -> str:
    if not re.fullmatch("[0-9]{1,12}", text.strip()):
        raise EdgefaceError(f'"{text}" is not a member\'s number: 1 to 12 digits.')
    return text.strip()


def _read_external_id(text: str) -> str:
    if not (0 < len(text.strip()) <= 200 and text.strip().isprintable()):
        raise EdgefaceError("An external id has 1 to 200 printable characters.")
    return text.strip()


def _as_list(given: Any) -> Any:
    return (
        [given] if isinstance(given, str) else list(given) if isinstance(given, Iterable) else given
    )


def _now() -> str:
    return timestamp(datetime.now(UTC))
