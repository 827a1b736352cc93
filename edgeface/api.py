"""The Python API. The command line is a thin layer over it."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from datetime import datetime
from functools import cached_property
from typing import Self, Unpack

from edgeface.access.policy import Mode
from edgeface.admin.actor import Actor, system_user
from edgeface.admin.people import PersonChanges
from edgeface.admin.repair import open_database
from edgeface.admin.roster import Imported, import_roster
from edgeface.admin.service import Admin
from edgeface.capture.photo import Photo, PhotoFile, read_photo
from edgeface.capture.sources import open_source
from edgeface.config import Config, load_config
from edgeface.errors import EdgefaceError
from edgeface.events import Event
from edgeface.faults import Faults
from edgeface.gallery.enrolment import Capture, Enrolled, Enrolment, subject_of
from edgeface.gallery.gallery import Gallery
from edgeface.gallery.identification import FoundFace as FoundFace
from edgeface.gallery.identification import identify
from edgeface.identity.recogniser import Models, Probe
from edgeface.runtime.outputs import Listener
from edgeface.store.database import StorageError
from edgeface.store.history import EventFilter, History
from edgeface.store.names import clean_name
from edgeface.store.people import People, Person
from edgeface.system.ahead import ahead
from edgeface.system.instance import running_faults


class Edgeface:
    """A gallery and its models. Safe to use while a daemon runs on the same data folder."""

    def __init__(
        self,
        config: Config | str | os.PathLike[str] | None = None,
        models: Models | None = None,
        actor: Actor | None = None,
    ) -> None:
        """The audit names `actor` beside each change, or else the user who runs the program."""
        self._shared_models = models
        self.config = config if isinstance(config, Config) else load_config(config)
        self._database = open_database(self.config)
        self.admin = Admin(self.config, self._database, actor or system_user("python"))
        self._people = People(self._database)
        self._budget = self.config.recognition.false_accept_rate

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    def enroll(self, name: str, photo: PhotoFile, *, force: bool = False) -> Enrolled:
        """Add a photo of a new or known person. Raises PhotoError, with a `reason`, if it is refused."""
        return self._enrolment.add(clean_name(name), [self._subject_of(photo)], force)

    def enroll_each(
        self, photos: Sequence[tuple[str, PhotoFile]], *, force: bool = False
    ) -> Iterator[Enrolled | EdgefaceError]:
        """`enroll` for each name and photo, giving refusals in turn. Only failing storage raises."""
        for (name, _), subject in ahead(lambda job: self._subject_of(job[1]), photos):
            try:
                yield self._enrolment.add(clean_name(name), [subject.result()], force)
            except StorageError:
                raise
            except EdgefaceError as refusal:
                yield refusal

    def _subject_of(self, photo: PhotoFile) -> Probe:
        return subject_of(self._models.faces_in_photo(read_photo(photo).frame))

    def enroll_from_source(
        self,
        name: str,
        source: str | None = None,
        *,
        force: bool = False,
        on_progress: Callable[[Capture], None] = lambda _: None,
    ) -> Enrolled:
        """Add a few views of the one person before a camera, or in a video."""
        name = clean_name(name)
        faults = Faults(emit=None)
        camera = self.config.with_overrides(source).camera
        with closing(open_source(camera, faults)) as frames:
            capture = Capture(self._models)

            def report(capture: Capture) -> None:
                if "camera" in faults.active:
                    busy = running_faults(self.config) is not None
                    hint = " The running daemon may be holding it." if busy else ""
                    raise EdgefaceError(faults.active["camera"] + hint)
                on_progress(capture)

            probes = capture.run(frames, report)
        return self._enrolment.add(name, probes, force, "camera")

    def identify(self, photo: PhotoFile | Photo) -> list[FoundFace]:
        """Every face in a photo, largest first. Raises PhotoError if the file cannot be read."""
        decoded = photo if isinstance(photo, Photo) else read_photo(photo)
        return identify(decoded, self._models, self._gallery, self._people, self._budget)

    def run(
        self,
        source: str | None = None,
        *,
        mqtt: str | None = None,
        on_event: Listener | None = None,
        stop: threading.Event | None = None,
    ) -> None:
        """Run the daemon until `stop` is set or the video ends. `on_event` has its own thread."""
        from edgeface.runtime.daemon import Daemon
        from edgeface.runtime.serve import serve

        config = self.config.with_overrides(source, mqtt)
        serve(config, stop or threading.Event(), lambda by: Daemon(config, on_event, standby=by))

    def people(self) -> list[Person]:
        return self._people.all()

    def person(self, name_or_id: str) -> Person:
        return self._people.get(name_or_id)

    def add(self, name: str, /, **changes: Unpack[PersonChanges]) -> Person:
        """Add a person with no photo."""
        return self.admin.people.add(name, **changes)

    def update(self, name_or_id: str, /, **changes: Unpack[PersonChanges]) -> Person:
        return self.admin.people.change(name_or_id, **changes)

    def set_group(self, name: str, schedule: str, doors: Sequence[str] | None = None) -> None:
        self.admin.groups.set(name, schedule, doors)

    def remove(self, name_or_id: str) -> Person:
        """Erase a person: their pictures, their templates and their name in past events."""
        return self.admin.people.erase(name_or_id)

    def import_people(
        self, text: str, *, update_only: bool = False, dry_run: bool = False
    ) -> Imported:
        """Apply a membership list, given as the text of a CSV file: whole or not at all."""
        text = text.removeprefix("\ufeff")
        return import_roster(self.admin, text, update_only=update_only, dry_run=dry_run)

    def set_mode(self, mode: str, *, site: bool = False) -> None:
        """`lockdown`, `release` or `normal`, for this door or for all."""
        if mode not in list(Mode):
            raise EdgefaceError(f'"{mode}" is not a mode. Choose from {", ".join(Mode)}.')
        self.admin.doors.set_mode(Mode(mode), None if site else self.config.device)

    def events(self, person: str | None = None, since: datetime | None = None) -> Iterator[Event]:
        """The journal, oldest first."""
        wanted = EventFilter(person=person and self._people.get(person).id, since=since)
        return (event for _, event in History(self._database).oldest_first(wanted))

    @cached_property
    def _models(self) -> Models:
        return self._shared_models or Models(self.config)

    @cached_property
    def _gallery(self) -> Gallery:
        return Gallery(self._database, self._models.matchers)

    @property
    def _enrolment(self) -> Enrolment:
        return Enrolment(self.admin, self._models, self._gallery)
