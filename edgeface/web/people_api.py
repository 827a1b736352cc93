"""The API for people, their photos and their groups."""

import io
import threading
from datetime import date
from typing import Any

import msgspec
from flask import Blueprint, Response, abort, jsonify, request
from msgspec import UNSET, UnsetType

from edgeface.access.rules import Rules
from edgeface.capture.photo import read_photo
from edgeface.gallery.enrolment import CAPTURES, Capture, Enrolled, subject_of
from edgeface.store.people import clean_name
from edgeface.store.samples import Samples
from edgeface.system import memory
from edgeface.web.context import Context
from edgeface.web.requests import body, page_size, whole_number


class _Changes(msgspec.Struct, forbid_unknown_fields=True):
    name: str | UnsetType = UNSET
    suspended: bool | UnsetType = UNSET
    groups: list[str] | UnsetType = UNSET
    valid_from: date | UnsetType | None = UNSET
    valid_until: date | UnsetType | None = UNSET
    pin: str | UnsetType | None = UNSET


class _Group(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    schedule: str


def people_routes(context: Context) -> Blueprint:
    routes, rules = Blueprint("people", __name__), Rules(context.database)
    people, samples = rules.people, Samples(context.database)

    @routes.get("/people")
    def search() -> Response:
        text = request.args.get("search", "")
        found = people.all(text, page_size(), whole_number("offset", 0))
        return jsonify(people=[person.public() for person in found], total=people.count(text))

    @routes.get("/people/<person_id>")
    def show(person_id: str) -> Response:
        return jsonify(people.get(person_id).public())

    @routes.patch("/people/<person_id>")
    def change(person_id: str) -> Response:
        given = msgspec.structs.asdict(body(_Changes))
        changes: Any = {key: value for key, value in given.items() if value is not UNSET}
        return jsonify(rules.change(person_id, **changes).public())

    @routes.delete("/people/<person_id>")
    def erase(person_id: str) -> Response:
        return jsonify(person=people.erase(person_id).id, removed=True)

    @routes.get("/people/<person_id>/photos/<int:number>")
    def photo(person_id: str, number: int) -> Response:
        jpeg = samples.picture(person_id, min(number, 10**6))
        return (
            Response(jpeg, mimetype="image/jpeg") if jpeg else abort(404, "There is no such photo.")
        )

    @routes.get("/groups")
    def groups() -> Response:
        counts = rules.groups.member_counts()
        listed = [
            msgspec.to_builtins(g) | {"members": counts.get(g.name, 0)} for g in rules.groups.all()
        ]
        return jsonify(groups=listed)

    @routes.put("/groups")
    def set_group() -> Response:
        group = body(_Group)
        return jsonify(msgspec.to_builtins(rules.set_group(group.name, group.schedule)))

    @routes.delete("/groups")
    def remove_group() -> Response:
        return jsonify(name=rules.groups.remove(request.args.get("name", "")).name, removed=True)

    return routes


def enrolment_routes(context: Context) -> Blueprint:
    routes = Blueprint("enrolment", __name__)
    one_at_a_time = threading.Lock()  # A large photo takes much of a small board's memory.
    progress: dict[str, Any] = {}

    def wanted() -> tuple[str, bool]:
        return clean_name(request.args.get("name", "")), request.args.get("force") == "true"

    def answer(result: Enrolled) -> Response:
        return jsonify(
            result.person.public() | {"added": result.added, "warnings": result.warnings}
        )

    @routes.post("/enroll")
    def upload() -> Response:
        name, force = wanted()
        with one_at_a_time:
            photo = read_photo(io.BytesIO(request.get_data(cache=False)))
            memory.give_back()  # What decoding took, before searching takes its own.
            subject = subject_of(context.models.faces_in_photo(photo.frame))
            return answer(context.enrolment.add(name, [subject], force))

    @routes.post("/capture")
    def capture() -> Response:
        name, force = wanted()

        def note(capture: Capture) -> None:
            advice = capture.refusal and str(capture.refusal)
            progress.update(taken=len(capture.probes), wanted=CAPTURES, advice=advice)

        with one_at_a_time:
            try:
                probes = Capture(context.models).run(context.view, note)
            finally:
                progress.clear()
            return answer(context.enrolment.add(name, probes, force))

    @routes.get("/capture")
    def capture_progress() -> Response:
        return jsonify(dict(progress))

    return routes
