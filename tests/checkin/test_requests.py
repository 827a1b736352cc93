import pytest

from edgeface.capture.photo import read_photo
from edgeface.demo.scene import photo_path
from edgeface.errors import PhotoError
from edgeface.gallery import requests as module
from edgeface.gallery.duplicates import Duplicates
from edgeface.gallery.enrolment import Enrolment
from edgeface.gallery.gallery import Gallery
from edgeface.gallery.requests import RequestRefusedError, Requests
from edgeface.identity.recogniser import Models
from edgeface.store.database import Database
from edgeface.store.people import People
from tools.harness.stage import FIVE, STRANGER, TEN


@pytest.fixture
def desk(members, config, admin):
    models, reloads = Models(config), Database(config.data_dir)
    requests = Requests(admin, models, gallery := Gallery(reloads, models.matchers))

    def ask(name, subject):
        probes = models.faces_in_photo(read_photo(photo_path(subject, 1)).frame)
        return requests.make(name, "I agree.", probes)

    requests.ask, requests.models, requests.enrolment = (
        ask,
        models,
        Enrolment(admin, models, gallery),
    )
    yield requests
    reloads.close()


def named(app, subject):
    return app.identify(photo_path(subject, 1))[0].name


def test_a_request_names_nobody_until_it_is_approved(desk, admin, app):
    first, second = desk.ask("Ten", TEN), desk.ask("Ten again", TEN)
    assert (first.pending, first.consent.text, named(app, TEN)) == (True, "I agree.", None)
    admin.people.change(first.id, pending=False)
    with pytest.raises(PhotoError, match='already enrolled as "Ten"'):
        desk.enrolment.refuse_if_enrolled(second)
    assert (named(app, TEN), [person.name for person in desk.waiting()]) == ("Ten", ["Ten again"])


def test_a_request_never_touches_a_member(desk, admin, members, monkeypatch):
    for name, subject in (("five", STRANGER), ("Impostor", FIVE)):
        with pytest.raises(RequestRefusedError, match=r"^Please see an administrator"):
            desk.ask(name, subject)
    assert People(admin.database).all() == list(members.values())

    monkeypatch.setattr(module, "MOST_WAITING", 1)
    twin = desk.ask("Ten", TEN)
    with pytest.raises(RequestRefusedError):
        desk.ask("One too many", STRANGER)

    # As if another door had taken the request, under a member's name and with their face.
    admin.people.save(twin, {"name": "Five", "pending": False})
    namesake = admin.people.save(admin.people.add("?", pending=True), {"name": "Five"})
    probes = desk.models.faces_in_photo(read_photo(photo_path(TEN, 1)).frame)
    desk.enrolment.add(namesake, probes, force=True)
    Duplicates(admin, desk.models).merge_all()
    assert desk.waiting()[0].id == namesake.id and not People(admin.database).get(twin.id).pending
