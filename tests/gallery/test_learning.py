from contextlib import closing
from datetime import timedelta

import pytest

from edgeface import PhotoError
from edgeface.capture.frame import Frame
from edgeface.config import DoorConfig
from edgeface.demo.scene import photo_path
from edgeface.faults import Faults
from edgeface.gallery import learning
from edgeface.gallery.crops import to_sample
from edgeface.gallery.gallery import Gallery
from edgeface.identity.recogniser import Models, Recogniser
from edgeface.store.samples import Samples
from tools.harness.clips import watch
from tools.harness.stage import EMPTY, FIVE, SIX, STRANGER, TEN, film, portrait
from tools.harness.waiting import eventually

ENROLLED, HARD = 6, 1  # Two photos of Ten that SFace can match, and MLPG cannot.


def views(database, person):
    return [p.digest for p in Samples(database).photos(person.id) if p.origin == "learned"]


class Lessons:
    """Ten, enrolled from one photo, and a learner that is told whom each face was taken for."""

    def __init__(self, app, config, database):
        self.ten = app.enroll("Ten", photo_path(TEN, ENROLLED)).person
        self.models, self.database = Models(config), database
        gallery = self.gallery = Gallery(database, self.models.matchers)
        self.learner = learning.Learner(database, self.models, gallery, 0.001, Faults(None))

    def probe(self, subject, photo):
        return self.models.faces_in_photo(Frame.of(portrait(subject, photo)))[0]

    def show(self, subject, *photos, has_card=False):
        for photo in photos:
            self.learner.offer(self.ten.id, self.probe(subject, photo), has_card)
        return views(self.database, self.ten)


@pytest.fixture
def lessons(sface, app, config, database):
    return Lessons(app, config, database)


def matchers_that_named(config, subject, photo):
    visit = film((portrait(subject, photo), 3), (EMPTY, 2))
    return [e.matcher for _, e in watch(config, visit) if e.type == "identified"]


@pytest.mark.parametrize(("learns", "second"), [(True, "mlpg"), (False, "sface")])
def test_a_look_that_needed_sface_needs_only_mlpg_the_next_time(sface, app, config, learns, second):
    app.enroll("Ten", photo_path(TEN, ENROLLED))
    config = config.changed(recognition=config.recognition.changed(learn=learns))
    assert [matchers_that_named(config, TEN, HARD) for _ in range(2)] == [["sface"], [second]]


def test_a_live_camera_learns_on_its_own_thread(sface, app, config, database, start_daemon):
    ten = app.enroll("Ten", photo_path(TEN, ENROLLED)).person
    start_daemon(config).stage.show(portrait(TEN, HARD))
    assert len(eventually(lambda: views(database, ten))) == 1
    assert app.person("Ten").samples == 1


def test_a_view_that_adds_nothing_is_not_written(lessons):
    kept, revision = lessons.show(TEN, HARD), lessons.database.revision()
    assert len(kept) == 1
    assert (lessons.show(TEN, ENROLLED, HARD), lessons.database.revision()) == (kept, revision)


def test_a_stolen_card_teaches_no_stranger_s_face(lessons):
    for subject in (SIX, FIVE, STRANGER):
        assert lessons.show(subject, 1, 4, has_card=True) == []


def test_a_learned_view_vouches_for_nothing(lessons, app):
    wrong = to_sample(lessons.probe(FIVE, 1).shot)
    Samples(lessons.database).add(lessons.ten.id, wrong, {}, "learned")
    assert app.identify(photo_path(FIVE, 4))[0].name == "Ten"
    assert lessons.show(FIVE, *range(2, 8), has_card=True) == [wrong.digest]
    with pytest.raises(PhotoError, match="does not resemble"):
        app.enroll("Ten", photo_path(FIVE, 2))


def test_a_learned_view_alone_opens_no_door(lessons):
    Samples(lessons.database).add(
        lessons.ten.id, to_sample(lessons.probe(SIX, 1).shot), {}, "learned"
    )
    lessons.gallery.complete()
    recogniser = Recogniser(lessons.models, lessons.gallery.indexes, 0.001)
    assert recogniser.confirm(lessons.probe(SIX, 1)).person == lessons.ten.id
    assert recogniser.prove(lessons.probe(SIX, 1)).person is None
    assert recogniser.prove(lessons.probe(TEN, HARD)).person == lessons.ten.id


def test_views_are_capped_and_then_one_a_day_replaces_the_oldest(lessons, monkeypatch):
    monkeypatch.setattr(learning, "MOST_VIEWS", 2)
    monkeypatch.setattr(learning, "SAME_VIEW", 0.97)
    oldest, second = lessons.show(TEN, 2, 3, 4, 5, has_card=True)
    monkeypatch.setattr(learning, "REPLACE_EVERY", timedelta(0))
    kept = lessons.show(TEN, 4, has_card=True)
    assert len(kept) == 2 and kept[0] == second and oldest not in kept


def test_a_face_erased_while_it_was_being_judged_is_not_kept(lessons, app, monkeypatch):
    def erased_meanwhile(*_):
        samples = Samples(lessons.database)
        samples.delete(lessons.ten.id, samples.photos(lessons.ten.id)[0].digest)
        return True

    monkeypatch.setattr(learning, "is_vouched_for", erased_meanwhile)
    assert lessons.show(TEN, HARD) == []


def test_views_go_with_the_person_and_a_late_one_does_not_bring_them_back(lessons, app):
    assert lessons.show(TEN, HARD)
    app.remove("Ten")
    with closing(lessons.learner):
        lessons.show(TEN, 3)
    assert lessons.database.query("SELECT * FROM samples") == []


def test_a_pin_vouches_for_a_face_that_is_not_sure_enough_by_itself(
    sface, app, config, database, start_daemon, monkeypatch
):
    monkeypatch.setattr(learning, "GRANT_STRICTNESS", 1e15)
    app.enroll("Ten", photo_path(TEN, ENROLLED))
    ten = app.update("Ten", pin="4711")
    assert matchers_that_named(config, TEN, HARD) and not views(database, ten)

    running = start_daemon(config.changed(door=DoorConfig(liveness=False)))
    station = running.daemon.main
    running.stage.show(portrait(TEN, HARD))
    eventually(lambda: station.state.prompt.step == "pin")
    for key in (*"4711", "enter"):
        station.door.press(key)
    assert running.await_event("granted").reason == "face_and_pin"
    assert len(eventually(lambda: views(database, ten))) == 1
