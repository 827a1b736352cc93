"""The database's format. A released step is never edited: a change is a new step."""

from collections.abc import Callable, Sequence
from typing import Any

APPLICATION_ID = 0x45444745  # "EDGE"
# Backups lack these indexes, which would double their size. So a step drops them with IF EXISTS.
ONLY_FOR_SEARCHING = ("events_by_time", "events_by_type", "events_by_device", "events_unsent")

Step = Sequence[str | Callable[[Any], None]]  # SQL, or a function of the Database.


def _things(table: str) -> tuple[str, str]:
    """The one shape of every `Table`."""
    return (
        f"""CREATE TABLE {table} (
            id TEXT PRIMARY KEY,
            name_key TEXT NOT NULL,
            search_key TEXT NOT NULL,
            removed INTEGER NOT NULL,
            fingerprint BLOB NOT NULL,
            value TEXT NOT NULL,
            edits BLOB NOT NULL
        )""",
        f"CREATE INDEX {table}_by_name ON {table} (name_key)",
    )


def _move_in_format_1(database: Any) -> None:
    from edgeface.store.format_1 import move_in  # It is built on the Database that this opens.

    move_in(database)


# Step n takes a database from version n to n + 1. Foreign keys are off meanwhile.
MIGRATIONS: tuple[Step, ...] = (
    (
        """CREATE TABLE people (
            id TEXT PRIMARY KEY,
            name TEXT NOT NULL,
            name_key TEXT NOT NULL UNIQUE,
            created TEXT NOT NULL,
            suspended INTEGER NOT NULL DEFAULT 0,
            groups TEXT NOT NULL DEFAULT '[]',
            valid_from TEXT,
            valid_until TEXT,
            pin_hash TEXT
        )""",
        """CREATE TABLE samples (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            person TEXT NOT NULL REFERENCES people ON DELETE CASCADE,
            digest TEXT NOT NULL,
            points BLOB NOT NULL,
            jpeg BLOB NOT NULL,
            UNIQUE (person, digest)
        )""",
        """CREATE TABLE templates (
            sample INTEGER NOT NULL REFERENCES samples ON DELETE CASCADE,
            model TEXT NOT NULL,
            person TEXT NOT NULL,
            vector BLOB NOT NULL,
            UNIQUE (sample, model)
        )""",
        "CREATE TABLE groups (name_key TEXT PRIMARY KEY, name TEXT NOT NULL, schedule TEXT NOT NULL)",
        """CREATE TABLE events (
            seq INTEGER PRIMARY KEY AUTOINCREMENT,
            id TEXT NOT NULL,
            type TEXT NOT NULL,
            time TEXT NOT NULL,
            device TEXT NOT NULL,
            visit TEXT,
            person TEXT,
            name TEXT,
            score REAL,
            matcher TEXT,
            reason TEXT,
            count INTEGER,
            unsent INTEGER NOT NULL DEFAULT 0
        )""",
        "CREATE INDEX events_by_person ON events (person) WHERE person IS NOT NULL",
        "CREATE INDEX events_by_type ON events (type)",
        "CREATE INDEX events_by_time ON events (time)",
        "CREATE INDEX events_unsent ON events (device, id) WHERE unsent",
        # Ids only. They let a running daemon, and the broker, forget someone erased elsewhere.
        "CREATE TABLE erased (person TEXT PRIMARY KEY)",
        # Each shared person and group as the site last agreed on it, field by field.
        "CREATE TABLE shared (key TEXT PRIMARY KEY, fields BLOB NOT NULL)",
        "CREATE TABLE settings (key TEXT PRIMARY KEY, value)",
        "INSERT INTO settings VALUES ('revision', 0)",
    ),
    (
        # Copied and dropped: renaming would take the samples' foreign key along.
        "CREATE TABLE old_people AS SELECT * FROM people ORDER BY rowid",
        "DROP TABLE people",
        "ALTER TABLE groups RENAME TO old_groups",
        *_things("people"),
        *_things("groups"),
        *_things("doors"),
        *_things("holidays"),
        *_things("administrators"),
        *_things("api_keys"),
        "CREATE INDEX people_in_order ON people (search_key, id)",
        # Each person's groups, cards, number and external id, to find them by.
        """CREATE TABLE person_keys (
            kind TEXT NOT NULL,
            key TEXT NOT NULL,
            person TEXT NOT NULL REFERENCES people ON DELETE CASCADE,
            PRIMARY KEY (kind, key, person)
        ) WITHOUT ROWID""",
        "CREATE INDEX person_keys_by_person ON person_keys (person, kind)",
        # Pairs of ids that turned out to be one person.
        "CREATE TABLE merged (person TEXT NOT NULL, twin TEXT NOT NULL, PRIMARY KEY (person, twin))",
        "CREATE INDEX merged_by_twin ON merged (twin)",
        "ALTER TABLE erased ADD dropped_with BLOB",
        "ALTER TABLE samples ADD origin TEXT NOT NULL DEFAULT 'photo'",
        "ALTER TABLE samples ADD added TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE samples ADD version INTEGER NOT NULL DEFAULT 1",
        "ALTER TABLE samples ADD face_erasures INTEGER NOT NULL DEFAULT 0",
        # The new columns lie behind the picture, which nothing should have to read to reach them.
        "CREATE INDEX samples_by_origin ON samples (person, origin, digest, version)",
        """CREATE TABLE deleted_photos (
            person TEXT NOT NULL,
            digest TEXT NOT NULL,
            version INTEGER NOT NULL,
            PRIMARY KEY (person, digest)
        ) WITHOUT ROWID""",
        """CREATE TABLE audit (
            seq INTEGER PRIMARY KEY AUTOINCREMENT,
            id TEXT NOT NULL UNIQUE,
            time TEXT NOT NULL,
            device TEXT NOT NULL,
            actor TEXT NOT NULL,
            via TEXT NOT NULL,
            action TEXT NOT NULL,
            subject TEXT,
            name TEXT,
            changes TEXT NOT NULL
        )""",
        "CREATE INDEX audit_by_time ON audit (time)",
        "CREATE INDEX audit_by_subject ON audit (subject, time) WHERE subject IS NOT NULL",
        "DROP INDEX events_by_person",
        "DROP INDEX events_by_type",
        "CREATE INDEX events_by_person ON events (person, time) WHERE person IS NOT NULL",
        "CREATE INDEX events_by_type ON events (type, time)",
        "ALTER TABLE events ADD clock TEXT",
        "ALTER TABLE events ADD message TEXT",
        "CREATE INDEX events_by_device ON events (device, type, time)",
        """CREATE TABLE checkins (
            seq INTEGER PRIMARY KEY AUTOINCREMENT,
            id TEXT NOT NULL,
            entry TEXT NOT NULL,
            person TEXT,
            time_ms INTEGER NOT NULL,
            direction TEXT,
            device TEXT NOT NULL,
            made_ms INTEGER NOT NULL,
            is_untrusted INTEGER NOT NULL,
            version INTEGER NOT NULL,
            actor TEXT,
            note TEXT,
            stands INTEGER NOT NULL DEFAULT 0,
            UNIQUE (entry, id)
        )""",
        # A timesheet is read from this index alone.
        """CREATE INDEX checkins_by_person
            ON checkins (person, stands, time_ms, direction, version, is_untrusted)""",
        "CREATE INDEX checkins_by_time ON checkins (time_ms)",
        """CREATE TABLE pictures (
            seq INTEGER PRIMARY KEY AUTOINCREMENT,
            visit TEXT NOT NULL UNIQUE,
            time TEXT NOT NULL,
            device TEXT NOT NULL,
            person TEXT,
            jpeg BLOB NOT NULL
        )""",
        # Here, so that it holds whether the erasure comes from this door, another, or a backup.
        """CREATE TRIGGER pictures_go_with_a_face AFTER UPDATE OF value ON people
            WHEN json_extract(new.value, '$.face_erasures') > json_extract(old.value, '$.face_erasures')
            BEGIN DELETE FROM pictures WHERE person = new.id; END""",
        _move_in_format_1,
        "DROP TABLE old_people",
        "DROP TABLE old_groups",
        "DROP TABLE shared",
        "DELETE FROM settings WHERE key = 'admin_password'",
        # People whom a restore dropped stayed named in the log, where nothing could erase them.
        """UPDATE events SET person = NULL, name = NULL, score = NULL
            WHERE person IS NOT NULL AND person NOT IN (SELECT id FROM people)""",
    ),
)
VERSION = len(MIGRATIONS)
