"""People's photos: adding, showing and deleting them, and naming the faces in one."""

import contextlib
import threading
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Any, BinaryIO

import msgspec

from edgeface.gallery import identification
from edgeface.gallery.enrolment import Enrolled, subject_of
from edgeface.gallery.identification import FoundFace
from edgeface.store.names import clean_name
from edgeface.store.people import People, Person
from edgeface.store.samples import Origin, Samples
from edgeface.system import memory
from edgeface.web.api.answers import Jpeg, PersonJson, jpeg
from edgeface.web.context import Context
from edgeface.web.requests import upload
from edgeface.web.routing import Routes

if TYPE_CHECKING:
    from edgeface.capture.photo import Photo

MOST_PHOTO_BYTES = 40_000_000

routes = Routes("Photos")
_decoding = threading.Lock()  # A large photo takes much of a small board's memory.

EnrolledJson = Annotated[
    dict[str, Any], msgspec.Meta(extra_json_schema={"$ref": "#/components/schemas/Enrolled"})
]


class Whose(msgspec.Struct):
    """`person` must exist, whereas a `name` is enrolled anew if need be."""

    name: str = ""
    person: str | None = None
    force: bool = False

    def find(self, context: Context) -> Person | str:
        return People(context.database).get(self.person) if self.person else clean_name(self.name)


class Digest(msgspec.Struct):
    """With it, the request fails unless that photo is still in that place."""

    digest: str | None = None


class StoredPhoto(msgspec.Struct):
    """A learned one is a view that this door took by itself."""

    number: int
    digest: str
    origin: Origin
    added: str


class Photos(msgspec.Struct):
    """Enrolled ones first."""

    photos: list[StoredPhoto]


class Faces(msgspec.Struct):
    """Largest first."""

    faces: list[FoundFace]


@routes("POST", "/enroll", "people", upload="image/*")
def enrol(context: Context, query: Whose) -> EnrolledJson:
    """Add a photo of a new or known person."""
    who = query.find(context)
    with _uploaded_photo(context) as photo:
        subject = subject_of(context.models.faces_in_photo(photo.frame))
        return enrolled_json(context.enrolment.add(who, [subject], query.force))


@routes("POST", "/identify", "people", upload="image/*")
def identify(context: Context) -> Faces:
    """Name every face in a photo. Nothing is stored, and no door opens."""
    people, rate = People(context.database), context.config.recognition.false_accept_rate
    with _uploaded_photo(context) as photo:
        return Faces(identification.identify(photo, context.models, context.gallery, people, rate))


@routes("GET", "/people/<person>/photos", "people")
def list_photos(context: Context, person: str) -> Photos:
    """List a person's photos."""
    photos = Samples(context.database).photos(People(context.database).get(person).id)
    return Photos([StoredPhoto(n, p.digest, p.origin, p.added) for n, p in enumerate(photos)])


@routes("GET", "/people/<person>/photos/<int:number>", "people")
def picture(context: Context, person: str, number: int) -> Jpeg:
    """One photo, counted from 0."""
    return jpeg(Samples(context.database).picture(person, min(number, 10**6)))


@routes("DELETE", "/people/<person>/photos/<int:number>", "people")
def delete_photo(context: Context, person: str, number: int, query: Digest) -> PersonJson:
    """Delete one photo. The later ones move up."""
    return context.admin.people.delete_photo(person, number, query.digest).public()


@routes("DELETE", "/people/<person>/face", "people")
def erase_face(context: Context, person: str) -> PersonJson:
    """Erase every picture of a person, on every door. Their groups, cards and PIN stay."""
    return context.admin.people.erase_face(person).public()


def enrolled_json(result: Enrolled, warnings: Sequence[str] = ()) -> EnrolledJson:
    return result.person.public() | {
        "added": result.added,
        "warnings": [*warnings, *result.warnings],
    }


@contextlib.contextmanager
def _uploaded_photo(context: Context) -> Iterator["Photo"]:
    with upload(context.config.data_dir, MOST_PHOTO_BYTES) as file, decoded(file) as photo:
        yield photo


@contextlib.contextmanager
def decoded(file: BinaryIO) -> Iterator["Photo"]:
    from edgeface.capture.photo import read_photo  # Its libraries take 4 MB.

    with _decoding:
        photo = read_photo(file)
        memory.give_back()  # What decoding took, before searching takes its own.
        yield photo
