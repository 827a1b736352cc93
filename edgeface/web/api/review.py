"""The review list: a picture of each recent visit, if `journal.picture_days` is set."""

import io

import msgspec

from edgeface.errors import ConflictError, NotFoundError
from edgeface.gallery.enrolment import subject_of
from edgeface.store.people import People
from edgeface.store.pictures import Pictures, VisitPicture
from edgeface.web.api.answers import Discarded, Jpeg, jpeg
from edgeface.web.api.photos import EnrolledJson, decoded, enrolled_json
from edgeface.web.context import Context
from edgeface.web.requests import Count, Paged
from edgeface.web.routing import Routes

routes = Routes("Review")


class VisitQuery(Paged):
    """With `unknown`, only visitors who were not named."""

    unknown: bool = False
    before: Count | None = None


class VisitJson(msgspec.Struct):
    """A visit that has a picture."""

    visit: str
    time: str
    device: str
    person: str | None
    name: str | None


class VisitPage(msgspec.Struct):
    """Newest first. `before` leads to the next page."""

    visits: list[VisitJson]
    before: int | None


class Identity(msgspec.Struct, forbid_unknown_fields=True):
    """Either `person`, who must exist, or a `name` that must be new, with their `groups`."""

    person: str | None = None
    name: str = ""
    groups: list[str] | None = None
    force: bool = False


@routes("GET", "/visits", "people")
def list_visits(context: Context, query: VisitQuery) -> VisitPage:
    """List the visits that have a picture."""
    page = Pictures(context.database).newest(query.limit, query.before, query.unknown)
    before = page[-1].position if page and len(page) == query.limit else None
    return VisitPage([_described(context, picture) for picture in page], before)


@routes("GET", "/visits/<visit>", "people")
def show(context: Context, visit: str) -> VisitJson:
    """Read one."""
    if found := Pictures(context.database).of_visits([visit]):
        return _described(context, found[visit])
    raise NotFoundError("That picture has expired, or has been deleted.")


@routes("GET", "/visits/<visit>/picture", "people")
def picture(context: Context, visit: str) -> Jpeg:
    """The visitor's head."""
    return jpeg(Pictures(context.database).jpeg(visit))


@routes("DELETE", "/visits/<visit>/picture", "people")
def delete(context: Context, visit: str) -> Discarded:
    """Delete the picture before its time."""
    Pictures(context.database).delete(show(context, visit).visit)
    context.admin.note_if_possible("picture.delete")
    return Discarded()


@routes("POST", "/visits/<visit>/enroll", "people")
def enrol(context: Context, visit: str, body: Identity) -> EnrolledJson:
    """Say who the visitor is. The picture becomes one of their photos; the log stays as it was."""
    pictures, people = Pictures(context.database), People(context.database)
    content = pictures.jpeg(show(context, visit).visit) or b""
    if not body.person and (known := people.named(body.name)):
        raise ConflictError(f'Someone is already enrolled as "{known[0].name}".')
    who = people.get(body.person) if body.person else body.name
    with decoded(io.BytesIO(content)) as photo:
        subject = subject_of(context.models.faces_in_photo(photo.frame))
        context.gallery.complete()  # It may write, so it must not wait for the lock below.
        with context.database.writing():
            if isinstance(who, str) and body.groups is not None:
                who = context.admin.people.add(who, groups=body.groups)
            result = context.enrolment.add(who, [subject], body.force, "camera")
            pictures.attribute(visit, result.person.id)
    return enrolled_json(result)


def _described(context: Context, picture: VisitPicture) -> VisitJson:
    person = People(context.database).with_id(picture.person) if picture.person else None
    who = (person.id, person.name) if person else (None, None)
    return VisitJson(picture.visit, picture.time, picture.device, *who)
