"""The kinds of answer that several topics give."""

from collections.abc import Iterable
from typing import IO, Annotated, Any

import msgspec
from flask import Response, abort, send_file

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


def jpeg(content: bytes | None) -> Jpeg:
    return (
        Response(content, mimetype="image/jpeg")
        if content
        else abort(404, "There is no such picture.")
    )


def spreadsheet(lines: Iterable[str], name: str) -> Csv:
    headers = {"Content-Disposition": f"attachment; filename={name}.csv"}
    return Response(lines, mimetype="text/csv", headers=headers)


def attachment(file: IO[bytes], media_type: str, name: str) -> Response:
    """All of the file, which is closed once it is sent."""
    size = file.seek(0, 2)
    file.seek(0)
    response = send_file(file, media_type, as_attachment=True, download_name=name)
    response.content_length = size
    return response
