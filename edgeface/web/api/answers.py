"""The kinds of answer that several topics give."""

import contextlib
import tempfile
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Annotated, Any

import msgspec
from flask import Response, abort, send_file

from edgeface.errors import EdgefaceError, NotFoundError
from edgeface.store.database import StorageError
from edgeface.web.context import Context

Jpeg = Annotated[Response, "image/jpeg"]
Csv = Annotated[Response, "text/csv"]
# `Person.public`, whose description follows from that type.
PersonJson = Annotated[
    dict[str, Any], msgspec.Meta(extra_json_schema={"$ref": "#/components/schemas/Person"})
]
Was = Annotated[
    dict[str, Any],
    msgspec.Meta(description="Fields as you last read them. If one differs now, nothing is saved."),
]


class Removed(msgspec.Struct):
    """What is gone now."""

    name: str
    removed: bool = True


class Discarded(msgspec.Struct):
    """Nothing of it is kept."""

    discarded: bool = True


def jpeg(content: bytes | None) -> Jpeg:
    return (
        Response(content, mimetype="image/jpeg")
        if content
        else abort(404, "There is no such picture.")
    )


def spreadsheet(lines: Iterable[str], name: str) -> Csv:
    headers = {"Content-Disposition": f"attachment; filename={name}.csv"}
    return Response(lines, mimetype="text/csv", headers=headers)


def attachment(
    context: Context, name: str, media_type: str, write: Callable[[IO[bytes]], object]
) -> Response:
    """Made whole before any of it is sent, so that a failure is a message and not half a file."""
    with contextlib.ExitStack() as on_failure:
        try:
            file = on_failure.enter_context(tempfile.TemporaryFile(dir=context.config.data_dir))
            write(file)
            size = file.seek(0, 2)
        except OSError as error:
            raise StorageError(f"The file could not be made: {error.strerror}.") from error
        on_failure.pop_all()
    file.seek(0)
    response = send_file(file, media_type, as_attachment=True, download_name=name)
    response.content_length = size
    return response


@contextlib.contextmanager
def named_in_the_body() -> Iterator[None]:
    """404 is kept for what the address names."""
    try:
        yield
    except NotFoundError as error:
        raise EdgefaceError(error) from error
