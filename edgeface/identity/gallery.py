"""Keeps each matcher's index in step with the database, which other processes may change."""

import bisect
import sys
import threading
from collections.abc import Sequence

import numpy as np

from edgeface.identity.crops import to_shot
from edgeface.identity.index import Index
from edgeface.matchers.base import Matcher
from edgeface.store.database import Database
from edgeface.store.samples import Samples

_BATCH = 50


class Gallery:
    def __init__(self, database: Database, matchers: Sequence[Matcher]) -> None:
        self._database = database
        self._samples = Samples(database)
        self._matchers = matchers
        self._lock = threading.Lock()
        self.revision = -1
        self._sample_ids: dict[str, list[int]] = {matcher.name: [] for matcher in matchers}
        # An index is replaced, never changed, so searching needs no lock.
        self.indexes = {matcher.name: Index() for matcher in matchers}
        self.newcomers: set[str] = set()  # Who gained a sample in the latest refresh.

    def refresh(self) -> bool:
        """Catch up with the database. True if it had changed."""
        with self._lock, self._database.reading():
            revision = self._database.revision()
            if revision == self.revision:
                return False
            self.newcomers = set()
            for matcher in self._matchers:
                self._load(matcher)
            self.revision = revision
            return True

    def make_some_templates(self) -> int:
        """Give a batch of stored crops the templates that they lack. Returns how many."""
        made = 0
        for matcher in self._matchers:
            lacking = self._samples.without_template(matcher.checksum, _BATCH)
            vectors = {key: matcher.template(to_shot(s)).tobytes() for key, s in lacking.items()}
            if vectors:
                self._samples.cache(matcher.checksum, vectors)
            made += len(vectors)
        return made

    def complete(self) -> None:
        while self.refresh() and self.make_some_templates():
            while self.make_some_templates():
                pass

    def _load(self, matcher: Matcher) -> None:
        index, sample_ids = self.indexes[matcher.name], self._sample_ids[matcher.name]
        newest = last = sample_ids[-1] if sample_ids else 0
        if self._samples.census(matcher.checksum, up_to=last) != (len(sample_ids), sum(sample_ids)):
            index, sample_ids, last = Index(), [], 0
        total = self._samples.census(matcher.checksum)[0]
        owners, sample_ids, templates = list(index.owners), sample_ids.copy(), index.templates
        for rows in self._samples.templates(matcher.checksum, after=last):
            ids, people, vectors = zip(*rows, strict=True)
            batch = np.frombuffer(b"".join(vectors), np.float32).reshape(len(rows), -1)
            if len(templates) < total:
                templates = np.resize(templates, (total, batch.shape[1]))
            templates[len(owners) : len(owners) + len(rows)] = batch
            owners += map(sys.intern, people)
            sample_ids += ids
        self.newcomers.update(owners[bisect.bisect(sample_ids, newest) :])
        self.indexes[matcher.name] = Index(owners, templates)
        self._sample_ids[matcher.name] = sample_ids
