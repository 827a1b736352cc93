import pytest

from edgeface import Edgeface
from edgeface.demo.scene import photo_path
from tools.harness.stage import FIVE, SIX, TEN, portrait

PASSPHRASE = "correct horse\n"


@pytest.mark.parametrize("encrypt", [[], ["--encrypt"]])
def test_a_backup_of_a_running_door_restores_on_a_new_one(
    config, app, members, start_daemon, edgeface, tmp_path, monkeypatch, encrypt
):
    app.set_group("Staff", "Mon-Fri")
    app.update("Five", groups=["Staff"], pin="0123")
    running = start_daemon(config)
    running.stage.show(portrait(FIVE))
    running.await_event("identified")
    file = tmp_path / "b"
    assert edgeface("backup", file, *encrypt, stdin=PASSPHRASE).status == 0
    assert (b"Five" in file.read_bytes()) != bool(encrypt) and not file.stat().st_mode & 0o077
    monkeypatch.setenv("EDGEFACE_DATA_DIR", str(tmp_path / "new"))
    for _ in range(2):
        assert edgeface("restore", file, "--yes", stdin=PASSPHRASE).status == 0
    with Edgeface() as restored:
        assert (restored.people(), list(restored.events())) == (app.people(), list(app.events()))
        assert restored.identify(photo_path(SIX, 1))[0].name == "Six"


def test_a_running_daemon_follows_a_restore_and_the_erased_stay_erased(
    config, app, members, start_daemon, edgeface, tmp_path
):
    edgeface("backup", tmp_path / "b")
    app.remove("Five")
    app.update("Six", name="Renamed")
    app.enroll("Ten", photo_path(TEN, 1))
    running = start_daemon(config)
    unconfirmed = edgeface("restore", tmp_path / "b")
    assert unconfirmed.status == 1 and "enrolled since: Ten" in unconfirmed.err
    assert "--with-erased" in edgeface("restore", tmp_path / "b", "--yes").err
    assert [person.name for person in app.people()] == ["Six"]
    edgeface("restore", tmp_path / "b", "--yes", "--with-erased")
    running.stage.show(portrait(FIVE))
    assert running.await_event("identified").name == "Five"


@pytest.mark.parametrize("encrypt", [[], ["--encrypt"]])
def test_a_bad_backup_changes_nothing(app, members, edgeface, tmp_path, encrypt):
    file = tmp_path / "b"
    edgeface("backup", file, *encrypt, stdin=PASSPHRASE)
    good = file.read_bytes()
    app.update("Five", suspended=True)
    before = app.people()
    flipped = good[:9000] + bytes([good[9000] ^ 1]) + good[9001:]
    cases = [
        (good[:-5000], "damaged"),
        (good[:30], "damaged"),
        (flipped, "damaged"),
        (b"", "not an edgeface"),
    ]
    for content, message in [*cases, (good.replace(b"backup 2", b"backup 9", 1), "newer")]:
        file.write_bytes(content)
        outcome = edgeface("restore", file, "--yes", stdin=PASSPHRASE)
        assert outcome.status == 1 and message in outcome.err
    assert app.people() == before


def test_a_backup_overwrites_no_other_file(edgeface, tmp_path):
    (tmp_path / "notes").write_text("mine")
    assert edgeface("backup", tmp_path / "notes", "--yes").status == 1
    assert (tmp_path / "notes").read_text() == "mine"
