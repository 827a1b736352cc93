import io
import itertools

import cv2
import numpy as np
import pytest

from edgeface import Edgeface, EdgefaceError, PhotoError
from edgeface.demo.scene import photo_path
from tools.harness.clips import write_video
from tools.harness.stage import EMPTY, FIVE, SIX, TEN, jpeg, portrait


@pytest.mark.parametrize(
    ("reason", "picture"),
    [
        ("no_face", EMPTY),
        ("several_faces", np.hstack([portrait(TEN), portrait(SIX)])),
        ("too_small", portrait(TEN, zoom=0.45)),
        ("blurred", cv2.GaussianBlur(portrait(TEN), (0, 0), 7)),
        ("already_enrolled", portrait(FIVE, 2)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refused_photo_says_why_and_adds_nobody(app, members, reason, picture):
    with pytest.raises(PhotoError) as refusal:
        app.enroll("New", io.BytesIO(jpeg(picture)))
    assert refusal.value.reason == reason
    assert app.people() == list(members.values())


def test_twins_can_be_enrolled_and_then_neither_is_named(app, members):
    twin = app.enroll("Twin", photo_path(FIVE, 1), force=True)
    assert 'looks like "Five"' in twin.warnings[0]
    [face] = app.identify(photo_path(FIVE, 1))
    assert (face.name, face.reason) == (None, "ambiguous")


@pytest.mark.parametrize("judge", ["mlpg", "sface", "mlpg-classic"])
def test_no_second_face_gets_under_a_name_unless_forced(judge, config, request):
    if judge == "sface":
        request.getfixturevalue("sface")
    elif judge != "mlpg":
        config = config.changed(recognition=config.recognition.changed(matcher=judge))
    with Edgeface(config) as app:
        app.enroll("Five", photo_path(FIVE, 1))
        for subject, number in itertools.product((6, 10, 11, 12), (1, 4, 7)):
            with pytest.raises(PhotoError) as refusal:
                app.enroll("Five", photo_path(subject, number))
            assert refusal.value.reason == "someone_else"
        assert app.enroll("Five", photo_path(FIVE, 3)).person.samples == 2
        forced = app.enroll("Five", photo_path(TEN, 1), force=True)
        assert "does not resemble" in forced.warnings[0]
        assert app.enroll("Five", photo_path(TEN, 1)).added == 0


def test_the_same_photo_twice_is_stored_once(app):
    assert [app.enroll("Ten", photo_path(TEN, 1)).added for _ in range(2)] == [1, 0]


@pytest.mark.parametrize(
    "name", ["Zoë O'Neil", "李明", "محمد", "a/+/#", "'); DROP TABLE people;--", "👩‍🚀", "=1+1"]
)
def test_any_name_works_and_the_id_stays_plain(app, name):
    person = app.enroll(name, photo_path(TEN, 1)).person
    assert person.id.isascii() and person.id.isalnum()
    assert app.identify(photo_path(TEN, 1))[0].name == app.person(name).name == name


def test_case_and_the_encoding_of_accents_do_not_make_a_second_person(app):
    app.enroll("Zo\u00eb", photo_path(TEN, 1))
    app.enroll(" ZOE\u0308 ", photo_path(TEN, 2))
    assert [(person.name, person.samples) for person in app.people()] == [("Zoë", 2)]


@pytest.mark.parametrize("name", ["", "  ", "x" * 201, "a\x1b[2J", "bad\udcff"])
def test_a_name_that_is_not_text_is_refused(app, name):
    with pytest.raises(EdgefaceError, match="name"):
        app.enroll(name, photo_path(TEN, 1))


def test_a_video_enrols_only_the_face_that_it_began_with(app, tmp_path):
    pictures = [EMPTY] * 5 + [portrait(TEN, 1)] * 5 + [portrait(SIX)] * 10 + [portrait(TEN, 2)] * 5
    write_video(tmp_path / "v.avi", pictures, fps=10)
    assert app.enroll_from_source("Ten", str(tmp_path / "v.avi")).added == 2
    assert [app.identify(photo_path(who, 1))[0].name for who in (TEN, SIX)] == ["Ten", None]


def test_a_list_of_photos_is_judged_in_order_and_stops_when_abandoned(app, tmp_path):
    jobs = [
        ("Five", photo_path(5, 1)),
        ("Nobody", tmp_path / "missing.jpg"),
        ("Again", photo_path(5, 1)),
        ("Five", photo_path(6, 1)),
        ("Six", photo_path(6, 1)),
        ("Ten", photo_path(10, 1)),
    ]
    results = app.enroll_each(jobs)
    five, missing, again, other, six = (next(results) for _ in range(5))
    results.close()
    assert (five.person.name, six.person.name) == ("Five", "Six")
    assert isinstance(missing, PhotoError) and again.reason == "already_enrolled"
    assert other.reason == "someone_else"
    assert [person.name for person in app.people()] == ["Five", "Six"]
