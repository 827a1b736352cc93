"""Reading requests' bodies."""

from typing import TypeVar

import msgspec
from flask import abort, request

_MOST_JSON_BYTES = 20_000
_PAGE, _LARGEST_PAGE = 50, 500
_Body = TypeVar("_Body")


def body(kind: type[_Body]) -> _Body:
    request.max_content_length = _MOST_JSON_BYTES
    # No form on another site can send this type without the browser asking first.
    if request.mimetype != "application/json":
        abort(415, "Send JSON, with Content-Type: application/json.")
    try:
        return msgspec.json.decode(request.get_data(), type=kind)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        abort(400, f"The request is malformed: {error}.")


def page_size() -> int:
    return min(whole_number("limit", _PAGE), _LARGEST_PAGE)


def whole_number(name: str, default: int) -> int:
    text = request.args.get(name, str(default))
    if not (text.isascii() and text.isdigit() and len(text) < 16):
        abort(400, f"{name} must be a whole number.")
    return int(text)
