"""Reads a request's query and body into types."""

import contextlib
import functools
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, BinaryIO, TypeVar, cast, get_origin, is_typeddict

import msgspec
from flask import abort, request

from edgeface.admin.editor import checked_changes
from edgeface.store.database import StorageError

MOST_JSON_BYTES = 20_000
LARGEST_PAGE = 500
_BESIDE_THE_FIELDS = {"name", "namesake", "was"}
_T = TypeVar("_T")

Count = Annotated[int, msgspec.Meta(ge=0, lt=10**15)]


class Paged(msgspec.Struct, kw_only=True):
    """A query for part of a long list."""

    limit: Annotated[Count, msgspec.Meta(description=f"At most {LARGEST_PAGE} are given.")] = 50

    def __post_init__(self) -> None:
        self.limit = min(self.limit, LARGEST_PAGE)


def body(kind: type[_T]) -> _T:
    request.max_content_length = MOST_JSON_BYTES
    # No form on another site can send this type without the browser asking first.
    if request.mimetype != "application/json":
        abort(415, "Send JSON, with Content-Type: application/json.")
    try:
        if is_typeddict(kind):
            changes = msgspec.json.decode(request.get_data(), type=dict[str, Any])
            # The service reads the fields themselves, and in more forms than their types tell.
            own = (changes.keys() - kind.__annotations__.keys()) | _BESIDE_THE_FIELDS
            checked_changes({key: changes[key] for key in changes.keys() & own}, kind)
            return cast(_T, changes)
        return msgspec.json.decode(request.get_data(), type=kind)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        abort(400, f"The request is malformed: {error}.")


def query(kind: type[_T]) -> _T:
    """An empty value, as from a form's empty box, counts as none."""
    given: dict[str, Any] = {}
    for name, is_list in _fields(cast(Any, kind)):
        if values := list(filter(None, request.args.getlist(name))):
            given[name] = values if is_list else values[0]
    try:
        return msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        abort(400, f"The address is malformed: {str(error).replace('$.', '')}.")


@contextlib.contextmanager
def upload(folder: Path, most_bytes: int) -> Iterator[BinaryIO]:
    """The whole body, in a file with no name. A slow sender then holds no lock and no memory."""
    request.max_content_length = most_bytes
    with contextlib.ExitStack() as stack:
        try:
            file = stack.enter_context(tempfile.TemporaryFile(dir=folder))
            shutil.copyfileobj(request.stream, file)
            file.seek(0)
        except OSError as error:
            raise StorageError(f"The upload could not be stored: {error.strerror}.") from error
        yield file


@functools.cache
def _fields(kind: Any) -> list[tuple[str, bool]]:
    return [(f.name, get_origin(f.type) is list) for f in msgspec.structs.fields(kind)]
