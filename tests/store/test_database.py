import subprocess
from contextlib import closing

import pytest

from edgeface import EdgefaceError
from edgeface.config import MqttConfig
from edgeface.store import schema
from edgeface.store.database import Database
from edgeface.store.history import History
from edgeface.store.people import People
from edgeface.store.samples import Samples
from tools.harness.stage import FIVE, portrait
from tools.harness.waiting import free_port


def test_only_the_owner_can_read_anything(config, members, start_daemon):
    start_daemon(config)
    assert {
        path.stat().st_mode & 0o077 for path in (config.data_dir, *config.data_dir.iterdir())
    } == {0}


@pytest.mark.parametrize(
    ("pragma", "message"),
    [("user_version = 99", "newer"), ("application_id = 1", "not an edgeface")],
)
def test_a_file_that_is_not_ours_is_refused_untouched(config, pragma, message):
    with closing(Database(config.data_dir)) as database:
        database.query(f"PRAGMA {pragma}")
    before = database.path.read_bytes()
    with pytest.raises(EdgefaceError, match=message):
        Database(config.data_dir)
    assert database.path.read_bytes() == before


def test_a_migration_is_whole_or_not_at_all(config, members, monkeypatch):
    def open_with(*step):
        monkeypatch.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS[:current], step))
        monkeypatch.setattr(schema, "VERSION", current + 1)
        return closing(Database(config.data_dir))

    current = schema.VERSION
    with pytest.raises(EdgefaceError):
        open_with("ALTER TABLE people ADD note", "not SQL")
    with open_with("ALTER TABLE people ADD note") as migrated:
        assert People(migrated).all() == list(members.values())


def test_erasure_leaves_no_bytes_while_the_daemon_runs(
    config, app, database, members, start_daemon
):
    person = app.update("Five", name="Quillfeather")
    samples = Samples(database).of(person.id).values()
    traces = [b"Quillfeather", b"quillfeather", *(sample.jpeg[1500:1540] for sample in samples)]
    traces += [
        row[0][:40]
        for row in database.query("SELECT vector FROM templates WHERE person = ?", person.id)
    ]
    running = start_daemon(config.changed(mqtt=MqttConfig(url=f"mqtt://127.0.0.1:{free_port()}")))
    running.stage.show(portrait(FIVE))
    running.await_event("identified")

    def found():
        # By another process: closing a file here would drop this process's SQLite locks.
        files = [path for path in config.data_dir.rglob("*") if path.is_file()]
        stored = subprocess.run(["cat", *files], capture_output=True).stdout
        return [trace for trace in traces if trace in stored]

    assert len(found()) > 10
    app.remove("Quillfeather")
    assert found() == []
    running.stop()
    assert found() == [] and {event.name for event in History(database).unsent("porch")} == {None}
