"""Chromium on a phone, by keyboard: the daily jobs with people, and how they go wrong."""

import zipfile
from contextlib import closing

from playwright.sync_api import expect

from edgeface.config import DoorConfig
from edgeface.demo.scene import photo_path
from edgeface.system.card_pipe import tell_listener
from edgeface.web.api import captures
from tests.support.web import fill, looks_right, press, sees
from tools.harness.stage import EMPTY, FIVE, SIX, STRANGER, TEN, portrait
from tools.harness.waiting import eventually

NAME = "<img src=x> & {person} $& Zoë"


def test_from_adding_someone_to_erasing_them(app, members, serve, open_admin, tmp_path):
    running = serve(door=DoorConfig(usb_reader=tmp_path / "unplugged"))
    page = open_admin(running, "/people/new")
    fill(page, Name="five")
    press(page, "Add person")
    sees(page, 'Someone is already enrolled as "Five"')
    looks_right(page, "person-new")
    fill(page, Name=NAME)
    expect(page.get_by_text("different person")).to_be_hidden()
    press(page, "Add person")
    sees(page, f"{NAME} is added.")

    (tmp_path / "notes.jpg").write_text("not a photo")
    photos = [
        photo_path(STRANGER, 1),
        tmp_path / "notes.jpg",
        photo_path(FIVE, 1),
        photo_path(STRANGER, 2),
    ]
    with page.expect_file_chooser() as chooser:
        press(page, "Add photos")
    chooser.value.set_files(photos)
    fill(page, Name="Typed during the upload")
    sees(page, "Not a photo")
    sees(page, 'This face is already enrolled as "Five"')
    expect(page.locator("#photos img")).to_have_count(2)
    expect(page.get_by_label("Name")).to_have_value("Typed during the upload")
    assert {p.name: p.samples for p in app.people()} == {NAME: 2, "Five": 5, "Six": 5}
    fill(page, Name=NAME)
    press(page, "Delete: photo 1", confirm=True)
    expect(page.locator("#photos img")).to_have_count(1)

    fill(page, New_PIN="2580")
    press(page, "Set PIN")
    sees(page, "Can enter now at porch.")
    press(page, "Read one at porch")
    eventually(lambda: tell_listener(running.daemon.config, "40012"))
    expect(page.get_by_label("Card number")).to_have_value("40012")
    assert app.person(NAME).cards == ()
    press(page, "Add card")
    sees(page, "The card is added.")
    fill(page, Consent="Signed form 12")
    press(page, "Record consent")
    sees(page, "Recorded by admin")
    fill(page, Access_until="2020-02-03")
    page.get_by_label("Access until: time").fill("12:30")
    press(page, "Save")
    sees(page, "Cannot enter now: their access")
    looks_right(page, "person")
    assert str(app.person(NAME).valid_until) == "2020-02-03 12:30:00"
    with page.expect_download() as download:
        press(page, "Export")
    with closing(zipfile.ZipFile(download.value.path())) as held:
        assert b"Signed form 12" in held.read("person.json")

    press(page, "Erase their face", confirm=True)
    sees(page, "There are none")
    assert (app.person(NAME).samples, app.person(NAME).cards) == (0, ("40012",))
    address = page.url
    page.goto(f"{running.url}/admin/cards?search=0012")
    looks_right(page, "cards")
    press(page, "Withdraw: 40012", confirm=True)
    sees(page, "No card matches")
    page.goto(address)
    press(page, "Erase this person", confirm=True)
    sees(page, "Erased.")
    page.goto(address)
    sees(page, "This person has been erased")
    assert [person.name for person in app.people()] == ["Five", "Six"]


def test_the_camera_enrols_only_a_face_that_was_approved(app, serve, open_admin, monkeypatch):
    monkeypatch.setattr("edgeface.runtime.view._BORROWED_FOR_S", 0.3)
    person, running = app.add("Five"), serve()
    page = open_admin(running, f"/people/{person.id}")
    press(page, "Use the camera")
    sees(page, "0 of 5 views. No face was found.")
    page.goto(f"{running.url}/admin/people")
    running.stage.show(portrait(STRANGER))
    running.await_event("unknown")
    assert not any(draft.capture.probes for draft in captures._drafts.values())

    monkeypatch.setattr("edgeface.gallery.enrolment._CAPTURE_EVERY_S", 0)
    page.go_back()
    press(page, "Use the camera")
    sees(page, "Is this Five?")
    press(page, "Cancel")
    assert app.person("Five").samples == 0

    running.stage.show(portrait(FIVE))
    monkeypatch.setattr(captures._Draft, "is_finished", property(lambda d: bool(d.capture.probes)))
    press(page, "Use the camera")
    sees(page, "Only 1 of 5 views were good enough")
    looks_right(page, "capture")
    press(page, "Yes, enrol this face")
    sees(page, "Added, with a doubt")
    assert running.await_event("identified").name == "Five"


def test_an_old_page_undoes_nothing_and_enrols_nobody(app, members, serve, open_admin):
    running, path = serve(), f"/people/{members['Five'].id}"
    app.set_group("Staff", "always")
    old, other = open_admin(running, path), open_admin(running, path)
    press(other, "Suspend")
    sees(other, "Suspended, on every door.")
    fill(other, Access_until="2027-01-01")
    press(other, "Save")
    sees(other, "Saved.")
    fill(old, Name="Fiver")
    old.get_by_label("Access until", exact=True).fill("2031-01-01")
    press(old, "Save")
    sees(old, 'Someone else has changed "Five" meanwhile (valid until)')
    press(old, "Load it afresh")
    expect(old.get_by_label("Access until", exact=True)).to_have_value("2027-01-01")

    app.update("Five", groups=[])
    fill(old, Name="Fiver")
    press(old, "Save")
    expect(old.get_by_role("heading", name="Fiver")).to_be_visible()
    assert (app.person("Fiver").suspended, app.person("Fiver").groups) == (True, ())

    press(other, "Erase this person", confirm=True)
    sees(other, "Erased.")
    old.locator("#files").set_input_files(photo_path(FIVE, 6))
    sees(old.locator("#outcomes"), "This person has been erased.")
    assert [person.name for person in app.people()] == ["Six"]


def test_searching_going_back_and_unsaved_edits(app, serve, open_admin):
    with app.admin.database.writing():
        for name in ("Zara", "Émile O\u2019Brien", *(f"Member {n:02}" for n in range(60))):
            app.add(name)
    app.update("Émile O\u2019Brien", valid_until="2020-01-01")
    page = open_admin(serve(), "/people")
    expect(page.locator("#results li").first).to_contain_text("Émile")
    expect(page.locator("#results li").first).to_contain_text("Expired")
    fill(page, Search="o'brien emile")
    expect(page.locator("#results li")).to_have_count(1)
    fill(page, Search="nobody")
    sees(page, "Nobody matches that.")
    fill(page, Search="member")
    sees(page, "1 to 50 of 60")
    page.get_by_role("link", name="Member 40").press("Enter")
    page.wait_for_url("**/people/p*")

    fill(page, Name="Unsaved")
    with page.expect_event("dialog") as asked:
        page.once("dialog", lambda dialog: dialog.dismiss())
        page.get_by_role("link", name="← People").press("Enter", no_wait_after=True)
    assert asked.value.type == "beforeunload"
    fill(page, Name="Member 40")
    press(page, "← People")
    expect(page.get_by_label("Search")).to_have_value("member")
    expect(page.get_by_role("link", name="Member 40")).to_be_in_viewport()


def test_an_import_shows_its_changes_first(app, serve, open_admin, tmp_path):
    app.add("Ada")
    page, file = open_admin(serve(), "/people/import"), tmp_path / "list.csv"
    file.write_text("\ufeffName;Valid until;E-mail\r\nAda;2031-01-31;a\r\nAdda;;b\r\n")
    page.get_by_label("File").set_input_files(file)
    press(page, "Check the file")
    sees(page, '"E-mail" is not one of')
    fill(page, Columns="e-mail")
    press(page, "Check the file")
    sees(page, "1 new, 1 changed")
    looks_right(page, "import")
    assert [(p.name, p.valid_until) for p in app.people()] == [("Ada", None)]
    press(page, "Import")
    sees(page, "Imported: 1 new, 1 changed.")
    assert str(app.person("Ada").valid_until) == "2031-01-31"


def test_a_visitor_is_enrolled_from_the_review_list(app, members, config, serve, open_admin):
    running = serve(journal=config.journal.changed(picture_days=3))
    for subject, type in ((SIX, "identified"), (STRANGER, "unknown")):
        running.stage.show(portrait(subject))
        running.await_event(type)
    running.stage.show(EMPTY)
    page = open_admin(running, "/review")
    expect(page.locator(".tiles li")).to_have_count(2)
    looks_right(page, "review")
    page.goto(f"{running.url}/admin/log?type=unknown")
    press(page, "Review this visit")
    fill(page, Someone_who="fiv")
    expect(page.get_by_role("button", name="It is them: Five")).to_be_visible()
    looks_right(page, "visit")
    fill(page, Name="Eleven")
    press(page, "Enrol")
    sees(page, "Eleven is enrolled.")
    running.stage.show(portrait(STRANGER))
    eventually(lambda: "Eleven" in [event.name for event in running.of("identified")])


def test_the_tab_key_reaches_everything_that_a_job_needs(app, serve, open_admin):
    page = open_admin(serve())

    def tab_to(text):
        for _ in range(40):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.textContent.trim()") == text:
                return page.keyboard.press("Enter")
        raise AssertionError(f"Tab never reached {text}.")

    with page.expect_navigation():
        tab_to("Add a person")
    expect(page.get_by_label("Name", exact=True)).to_be_focused()
    with page.expect_navigation():
        page.keyboard.type("Ada\n")
    tab_to("Suspend")
    expect(page.get_by_role("button", name="Lift the suspension")).to_be_focused()
    assert app.person("Ada").suspended
    tab_to("Erase this person")
    expect(page.locator("#question").get_by_role("button", name="Cancel")).to_be_focused()
    tab_to("Erase this person")
    sees(page, "Nobody is enrolled yet.")


def test_a_learned_view_shows_on_the_person_s_page_and_can_be_deleted(
    sface, app, serve, open_admin
):
    ten = app.enroll("Ten", photo_path(TEN, 6)).person
    running = serve()
    page = open_admin(running, f"/people/{ten.id}")
    running.stage.show(portrait(TEN, 1))
    sees(page, "Learned")
    running.stage.show(EMPTY)
    looks_right(page, "person-learned")
    press(page, "Delete: photo 2", confirm=True)
    expect(page.locator("#photos img")).to_have_count(1)
    expect(page.get_by_text("Learned", exact=True)).to_be_hidden()
