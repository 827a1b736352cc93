"""Keeps each matcher's index in step with the database, which other processes may change."""

import threading
from collections.abc import Sequence

from edgeface.gallery.crops import to_shot
from edgeface.gallery.template_cache import TemplateCache
from edgeface.identity.index import Index
from edgeface.matchers.base import Matcher
from edgeface.store.database import Database
from edgeface.store.samples import Samples

_BATCH = 50


class Gallery:
    """Everyone's templates, shared by all stations."""

    def __init__(self, database: Database, matchers: Sequence[Matcher]) -> None:
        self._database = database
        self._samples = Samples(database)
        self._matchers = matchers
        self._lock = threading.Lock()
        self.revision = -1
        self._caches = {
            m.name: TemplateCache(self._samples, m.checksum, m.calibration.averages)
            for m in matchers
        }
        self.is_complete = False  # Every sample had its templates at the latest refresh.
        # An index is replaced, never changed, so searching needs no lock.
        self.indexes = {matcher.name: Index() for matcher in matchers}
        self._newcomers: set[str] = set()

    def refresh(self) -> None:
        """Catch up with the database."""
        with self._lock:
            if self._database.revision() != self.revision:
                self._reload()

    def take_newcomers(self) -> set[str]:
        """Who has gained an enrolled photo since this was last asked."""
        with self._lock:
            newcomers, self._newcomers = self._newcomers, set()
        return newcomers

    def _reload(self) -> None:
        with self._database.reading():
            self._newcomers.update(*(cache.catch_up() for cache in self._caches.values()))
            self.indexes.update({name: cache.index() for name, cache in self._caches.items()})
            self.is_complete = min(map(len, self._caches.values())) == self._samples.count()
            self.revision = self._database.revision()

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

    def drop_superseded(self) -> None:
        """Never beside another daemon, which may still be using them."""
        for matcher in self._matchers:
            self._samples.drop_superseded(matcher.checksum)

    def complete(self) -> None:
        self.refresh()
        if not self.is_complete:
            while self.make_some_templates():
                pass
            self.refresh()
