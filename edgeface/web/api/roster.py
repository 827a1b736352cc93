"""Importing a membership list."""

from typing import Literal

import msgspec

from edgeface.admin.roster import MOST_BYTES, Imported, import_roster
from edgeface.config import decode_text
from edgeface.web.api.answers import named_in_the_body
from edgeface.web.context import Context
from edgeface.web.requests import upload
from edgeface.web.routing import Routes

routes = Routes("People")


class ImportOptions(msgspec.Struct):
    """`ignore` names columns to pass over. `dates` settles 01/02/2027."""

    dry_run: bool = False
    update_only: bool = False
    ignore: list[str] = msgspec.field(default_factory=list)
    dates: Literal["dmy", "mdy"] | None = None


@routes("POST", "/import", "people", upload="text/csv")
def import_people(context: Context, query: ImportOptions) -> Imported:
    """Add and change people from a CSV file, whole or not at all."""
    with upload(context.config.data_dir, MOST_BYTES) as file:
        text = decode_text(file.read(), "The file", MOST_BYTES)
    with named_in_the_body(), context.admin_apart() as admin:
        return import_roster(
            admin,
            text,
            query.ignore,
            query.dates == "dmy" if query.dates else None,
            update_only=query.update_only,
            dry_run=query.dry_run,
        )
