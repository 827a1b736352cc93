"""Backups, and restoring one."""

import contextlib
import shutil
from collections.abc import Iterator
from typing import Annotated
from urllib.parse import unquote

import msgspec
from flask import Response, request

from edgeface.admin.restore import Plan, Restore
from edgeface.errors import EdgefaceError
from edgeface.web.api.answers import attachment
from edgeface.web.context import Context
from edgeface.web.routing import Routes

MOST_BACKUP_BYTES = 8_000_000_000
_FILE = "application/octet-stream"

routes = Routes("Backups")


class Protection(msgspec.Struct, forbid_unknown_fields=True):
    """Without a passphrase, whoever has the file can see every face in it."""

    passphrase: str = ""


class RestoreOptions(msgspec.Struct):
    """By default, those erased since stay erased, and restrictions made since stay."""

    dry_run: bool = False
    with_erased: bool = False
    lift_restrictions: bool = False


@routes("POST", "/backup")
def backup(context: Context, body: Protection) -> Annotated[Response, _FILE]:
    """Everything but the settings, in one file."""
    name = f"{context.config.device}-{context.clock.now():%F}.edgeface"
    with context.admin_apart() as admin:
        return attachment(
            context, name, _FILE, lambda file: admin.back_up(file, body.passphrase or None)
        )


@routes("POST", "/restore", upload=_FILE, headers=["X-Passphrase"])
def restore(context: Context, query: RestoreOptions) -> Plan:
    """Go back to a backup. Its passphrase goes in the header `X-Passphrase`, percent-encoded."""
    with _uploaded_backup(context) as restoring:
        plan = restoring.plan()
        if not query.dry_run:
            restoring.apply(query.with_erased, query.lift_restrictions)
    return plan


@contextlib.contextmanager
def _uploaded_backup(context: Context) -> Iterator[Restore]:
    # It is stored, then unpacked beside itself, and the door must still have room to work.
    request.max_content_length = min(
        MOST_BACKUP_BYTES, shutil.disk_usage(context.config.data_dir).free // 3
    )
    passphrase = unquote(request.headers.get("X-Passphrase", "")) or None
    with context.database.scratch() as folder:
        path = folder / "upload"
        with path.open("wb") as file:
            shutil.copyfileobj(request.stream, file)
        try:
            with context.admin_apart() as admin, admin.restoring(path, passphrase) as restoring:
                yield restoring
        except EdgefaceError as error:
            raise type(error)(str(error).replace(str(path), "This file")) from error
