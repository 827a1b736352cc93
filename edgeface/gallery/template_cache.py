"""One matcher's templates, read from the database once and then kept up with its changes."""

import sys
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from edgeface.arrays import Floats
from edgeface.identity.index import Index
from edgeface.store.samples import Samples, TemplateRow

_SPARE_ROWS = 256


class TemplateCache:
    def __init__(self, samples: Samples, model: str) -> None:
        self._samples = samples
        self._model = model
        self._ids = np.empty(0, np.int64)
        self._owners: list[str] = []
        self._rows: Floats = np.empty((0, 0), np.float32)  # With room to spare at the end.

    def __len__(self) -> int:
        return len(self._ids)

    def index(self) -> Index:
        """Later changes never alter it, so it may be searched with no lock."""
        return Index(self._owners, self._rows[: len(self)])

    def catch_up(self) -> set[str]:
        """Returns who gained a sample. Call it inside `Database.reading`."""
        count, id_sum = self._samples.census(self._model)
        known, newest = len(self), int(self._ids.max(initial=0))
        self._append(self._samples.templates(self._model, after=newest), count)
        newcomers = set(self._owners[known:])
        if (len(self), self._ids.sum()) != (count, id_sum):
            stored = np.array(self._samples.with_template(self._model), np.int64)
            self._keep(np.flatnonzero(np.isin(self._ids, stored)))
            # Made late, for a sample that came without it.
            late = stored[~np.isin(stored, self._ids)].tolist()
            self._append(self._samples.templates_of(self._model, late), count)
        return newcomers

    def _append(self, batches: Iterable[list[TemplateRow]], expected: int) -> None:
        ids: list[int] = []
        owners: list[str] = []
        for batch in batches:
            numbers, people, vectors = zip(*batch, strict=True)
            added = np.frombuffer(b"".join(vectors), np.float32).reshape(len(batch), -1)
            start = len(self) + len(ids)
            end = start + len(added)
            if end > len(self._rows):
                self._move(np.arange(start), max(end, expected), added.shape[1])
            self._rows[start:end] = added
            ids += numbers
            owners += map(sys.intern, people)
        if ids:
            self._ids, self._owners = np.append(self._ids, ids), self._owners + owners

    def _keep(self, kept: NDArray[np.intp]) -> None:
        if len(kept) < len(self):
            self._move(kept, len(kept), self._rows.shape[1])
            self._ids, self._owners = self._ids[kept], [self._owners[row] for row in kept.tolist()]

    def _move(self, kept: NDArray[np.intp], room: int, width: int) -> None:
        """To a new array. Its spare rows take no memory until they are written."""
        rows = np.empty((room + room // 4 + _SPARE_ROWS, width), np.float32)
        if len(kept):
            self._rows.take(kept, 0, rows[: len(kept)], mode="clip")  # "raise" would copy twice.
        self._rows = rows
