"""The API for people, their photos and their groups."""

import io
import threading
from typing import Any

import msgspec
from flask import Blueprint, Response, abort, jsonify, request

from edgeface.capture.photo import read_photo
from edgeface.gallery.enrolment import CAPTURES, Capture, Enrolled, subject_of
from edgeface.store.groups import Groups
from edgeface.store.names import clean_name
from edgeface.store.people import People, Person
from edgeface.store.samples import Samples
from edgeface.system import memory
from edgeface.web.context import Context
from edgeface.web.requests import body, page_size, whole_number


class _Group(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    schedule: str
    doors: list[str] | None = None


def people_routes(context: Context) -> Blueprint:
    routes, database = Blueprint("people", __name__), context.database
    people, samples, groups = People(database), Samples(database), Groups(database)

    @routes.get("/people")
    def search() -> Response:
        text, group = request.args.get("search", ""), request.args.get("group")
        group_id = groups.get(group).id if group else None
        found = people.all(text, page_size(), whole_number("offset", 0), group_id)
        return jsonify(people=[p.public() for p in found], total=people.count(text, group_id))

    @routes.get("/people/<person_id>")
    def show(person_id: str) -> Response:
        return jsonify(people.get(person_id).public())

    @routes.patch("/people/<person_id>")
    def change(person_id: str) -> Response:
        changes = body(dict[str, Any])
        if not isinstance(changes.get("was", {}), dict):
            abort(400, "was must hold the values that the fields had.")
        return jsonify(context.admin.people.change(person_id, **changes).public())

    @routes.delete("/people/<person_id>")
    def erase(person_id: str) -> Response:
        return jsonify(person=context.admin.people.erase(person_id).id, removed=True)

    @routes.get("/people/<person_id>/photos/<int:number>")
    def photo(person_id: str, number: int) -> Response:
        jpeg = samples.picture(person_id, min(number, 10**6))
        return (
            Response(jpeg, mimetype="image/jpeg") if jpeg else abort(404, "There is no such photo.")
        )

    @routes.delete("/people/<person_id>/photos/<int:number>")
    def delete_photo(person_id: str, number: int) -> Response:
        digest = request.args.get("digest")
        return jsonify(context.admin.people.delete_photo(person_id, number, digest).public())

    @routes.get("/groups")
    def list_groups() -> Response:
        return jsonify(groups=context.admin.groups.describe(groups.all()))

    @routes.put("/groups")
    def set_group() -> Response:
        given, service = body(_Group), context.admin.groups
        return jsonify(service.describe([service.set(given.name, given.schedule, given.doors)])[0])

    @routes.delete("/groups")
    def remove_group() -> Response:
        group = context.admin.groups.remove(request.args.get("name", ""))
        return jsonify(name=group.name, removed=True)

    return routes


def enrolment_routes(context: Context) -> Blueprint:
    routes = Blueprint("enrolment", __name__)
    one_at_a_time = threading.Lock()  # A large photo takes much of a small board's memory.
    progress: dict[str, Any] = {}

    def wanted() -> tuple[Person | str, bool]:
        """`person` must exist, whereas a `name` is enrolled anew if need be."""
        person_id, force = request.args.get("person"), request.args.get("force") == "true"
        if person_id is not None:
            return People(context.database).get(person_id), force
        return clean_name(request.args.get("name", "")), force

    def answer(result: Enrolled) -> Response:
        return jsonify(
            result.person.public() | {"added": result.added, "warnings": result.warnings}
        )

    @routes.post("/enroll")
    def upload() -> Response:
        who, force = wanted()
        with one_at_a_time:
            photo = read_photo(io.BytesIO(request.get_data(cache=False)))
            memory.give_back()  # What decoding took, before searching takes its own.
            subject = subject_of(context.models.faces_in_photo(photo.frame))
            return answer(context.enrolment.add(who, [subject], force))

    @routes.post("/capture")
    def capture() -> Response:
        who, force = wanted()

        def note(capture: Capture) -> None:
            advice = capture.refusal and str(capture.refusal)
            progress.update(taken=len(capture.probes), wanted=CAPTURES, advice=advice)

        with one_at_a_time:
            try:
                probes = Capture(context.models).run(context.station.view, note)
            finally:
                progress.clear()
            return answer(context.enrolment.add(who, probes, force, "camera"))

    @routes.get("/capture")
    def capture_progress() -> Response:
        return jsonify(dict(progress))

    return routes
