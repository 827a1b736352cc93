"""Finds one person whom two doors each enrolled: the same name, and the same face."""

import itertools

from edgeface.admin.service import Admin
from edgeface.gallery.likeness import Likeness
from edgeface.identity.recogniser import Models
from edgeface.store.people import People, Person
from edgeface.store.samples import Samples

_MOST_NAMESAKES = 10


class Duplicates:
    """Two faces under one name stay two people, and so do two with different external ids."""

    def __init__(self, admin: Admin, models: Models) -> None:
        self._admin = admin
        self._people = People(admin.database)
        self._likeness = Likeness(Samples(admin.database), models)
        self._compared: set[tuple[str, int, str, int]] = set()

    def merge_all(self) -> None:
        for ids in self._people.namesakes():
            people = filter(None, map(self._people.with_id, ids[:_MOST_NAMESAKES]))
            for one, other in itertools.combinations(people, 2):
                pair = one.id, one.samples, other.id, other.samples
                if pair not in self._compared and self._is_one_person(one, other):
                    self._admin.people.merge(one.id, other.id)
                    break  # The others are looked at again once the gallery has followed.
                self._compared.add(pair)

    def _is_one_person(self, one: Person, other: Person) -> bool:
        if one.pending or other.pending:  # Anyone may ask to enrol, under any name.
            return False
        if len({one.external_id, other.external_id} - {None}) > 1:
            return False
        ours, theirs = self._likeness.enrolled(one.id), self._likeness.enrolled(other.id)
        return bool(ours and theirs) and self._likeness.is_same(ours, theirs)
