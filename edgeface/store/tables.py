"""Every table of shared things. One that is listed here is synced, backed up and checked."""

from typing import Any

from edgeface.store.accounts import Administrators, ApiKeys
from edgeface.store.database import Database
from edgeface.store.doors import Doors, Holidays
from edgeface.store.groups import Groups
from edgeface.store.people import People
from edgeface.store.table import Table

# By kind, in the order in which they are sent: a lockdown must not wait behind an import.
TABLES: dict[str, type[Table[Any]]] = {
    table.kind.KIND: table for table in (Doors, Holidays, Groups, Administrators, ApiKeys, People)
}


def tables_of(database: Database) -> dict[str, Table[Any]]:
    return {kind: table(database) for kind, table in TABLES.items()}
