"""One matcher's templates, read from the database once and then kept up with its changes."""

import sys
from array import array
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from edgeface.arrays import Floats
from edgeface.identity.index import Index
from edgeface.matchers.base import averaged
from edgeface.store.samples import Samples, TemplateRow

_SPARE_ROWS = 256


class TemplateCache:
    """With `averages`, a person has one row for their photos and one for their learned views."""

    def __init__(self, samples: Samples, model: str, averages: bool) -> None:
        self._samples = samples
        self._model = model
        self._averages = averages
        self._ids = np.empty(0, np.int64)  # Of the samples that are held.
        self._row_of = np.empty(0, np.intp)  # For each of those.
        self._owners: list[str] = []
        self._is_learned = np.empty(0, np.bool_)
        self._rows: Floats = np.empty((0, 0), np.float32)  # With room to spare at the end.

    def __len__(self) -> int:
        return len(self._ids)

    def index(self) -> Index:
        """Later changes never alter it, so it may be searched with no lock."""
        rows = self._rows[: len(self._owners)]
        return Index(self._owners, rows, np.flatnonzero(self._is_learned))

    def catch_up(self) -> set[str]:
        """Returns who gained an enrolled photo. Call it inside `Database.reading`."""
        count, id_sum = self._samples.census(self._model)
        if (len(self), self._ids.sum()) == (count, id_sum):
            return set()
        newest = int(self._ids.max(initial=0))
        batches = self._reopen_changed() if len(self) else self._samples.templates(self._model)
        self._append(batches, count - len(self))
        is_new = (self._ids > newest) & ~self._is_learned[self._row_of]
        return {self._owners[row] for row in self._row_of[is_new].tolist()}

    def _reopen_changed(self) -> Iterable[list[TemplateRow]]:
        """Forgets everyone whose samples have changed, and returns all that is then lacking."""
        stored = np.array(self._samples.with_template(self._model), np.int64)

        def lacking() -> Iterable[list[TemplateRow]]:
            ids = stored[~np.isin(stored, self._ids)].tolist()
            return self._samples.templates_of(self._model, ids)

        changed = {person for batch in lacking() for _, person, _ in batch}
        changed |= {self._owners[row] for row in self._row_of[~np.isin(self._ids, stored)].tolist()}
        if not changed.isdisjoint(self._owners):
            self._keep(np.array([owner not in changed for owner in self._owners]))
        return lacking()

    def _append(self, batches: Iterable[list[TemplateRow]], expected: int) -> None:
        """The samples of people who have no row yet."""
        learned_ids = self._samples.learned()
        owners, is_learned = self._owners.copy(), []
        ids, row_of = array("q"), array("q")  # Lists of numbers would leave megabytes in use.
        rows_by_kind: tuple[dict[str, int], ...] = ({}, {})
        summed: set[int] = set()
        for batch in batches:
            vectors = np.frombuffer(b"".join(row[2] for row in batch), np.float32)
            vectors, start, firsts = vectors.reshape(len(batch), -1), len(owners), []
            if len(self._owners) + expected > len(self._rows):
                self._move(np.arange(start), start + expected, vectors.shape[1])
            repeats = []
            for place, (sample, person, _) in enumerate(batch):
                kind, person, row = sample in learned_ids, sys.intern(person), len(owners)
                if self._averages:
                    row = rows_by_kind[kind].setdefault(person, row)
                if row == len(owners):
                    owners.append(person)
                    is_learned.append(kind)
                    firsts.append(place)
                else:
                    repeats.append((row, place))
                ids.append(sample)
                row_of.append(row)
            self._rows[start : len(owners)] = vectors[firsts]
            for row, place in repeats:
                self._rows[row] += vectors[place]
                summed.add(row)
        for rows in np.array_split(np.fromiter(summed, np.intp), len(summed) // 1000 + 1):
            self._rows[rows] = averaged(self._rows[rows])
        self._owners = owners
        self._is_learned = np.append(self._is_learned, np.array(is_learned, np.bool_))
        self._ids = np.append(self._ids, np.array(ids, np.int64))
        self._row_of = np.append(self._row_of, np.array(row_of, np.intp))

    def _keep(self, is_kept: NDArray[np.bool_]) -> None:
        kept, stays = np.flatnonzero(is_kept), is_kept[self._row_of]
        self._move(kept, len(kept), self._rows.shape[1])
        self._owners = [self._owners[row] for row in kept.tolist()]
        self._is_learned = self._is_learned[kept]
        self._ids, self._row_of = self._ids[stays], kept.searchsorted(self._row_of[stays])

    def _move(self, kept: NDArray[np.intp], room: int, width: int) -> None:
        """To a new array. Its spare rows take no memory until they are written."""
        rows = np.empty((room + room // 4 + _SPARE_ROWS, width), np.float32)
        if len(kept):
            self._rows.take(kept, 0, rows[: len(kept)], mode="clip")  # "raise" would copy twice.
        self._rows = rows
