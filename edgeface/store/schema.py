"""The database's format. A released step is never edited: a change is a new step."""

APPLICATION_ID = 0x45444745  # "EDGE"

# Step n takes a database from version n to n + 1.
MIGRATIONS = (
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
)
VERSION = len(MIGRATIONS)
