"""The settings, and the guide through a first run."""

import contextlib
import functools
from pathlib import Path
from typing import Any, Literal

import msgspec
from flask import render_template
from msgspec import inspect

from edgeface.capture.sources import attached_cameras
from edgeface.config import Config
from edgeface.errors import EdgefaceError
from edgeface.store.people import People
from edgeface.web.api import settings
from edgeface.web.context import Context
from edgeface.web.routing import Routes

_LANGUAGES = Path(__file__).parents[1] / "languages"

routes = Routes("Settings")


class _Step(msgspec.Struct):
    step: Literal["name", "camera", "person", "broker", "door"] = "name"


@routes("GET", "/settings")
def everything(context: Context) -> str:
    return render_template("settings.html", **_for_the_forms(context))


@routes("GET", "/welcome")
def welcome(context: Context, query: _Step) -> str:
    people = People(context.database).all(limit=5)
    return render_template(
        "welcome.html", step=query.step, people=people, **_for_the_forms(context)
    )


def _for_the_forms(context: Context) -> dict[str, Any]:
    cameras = {}
    with contextlib.suppress(EdgefaceError, OSError):
        cameras = attached_cameras()
    return {
        "settings": settings.show(context),
        "station": context.station,
        "kind_of": _kind_of,
        "suggestions": {
            "camera.source": list(cameras),
            "languages": [file.stem for file in _LANGUAGES.glob("*.toml")],
            "input": sorted(map(str, Path("/dev/input/by-id").glob("*-event-kbd"))),
        },
    }


@functools.cache
def _kind_of(key: str) -> dict[str, Any]:
    """How to ask for a key, from its type in the config."""
    kind = inspect.type_info(Config)
    for name in key.split("."):
        assert isinstance(kind, inspect.StructType)
        kind = next(field.type for field in kind.fields if field.name == name)
        is_optional = isinstance(kind, inspect.UnionType)
        kind = kind.types[0] if isinstance(kind, inspect.UnionType) else kind
    if isinstance(kind, inspect.LiteralType):
        return {"choices": [None] * is_optional + list(kind.values)}
    if isinstance(kind, inspect.IntType | inspect.FloatType):
        step = 1 if isinstance(kind, inspect.IntType) else "any"
        return {"number": {"type": "number", "min": kind.ge, "max": kind.le, "step": step}}
    return {"is_switch": isinstance(kind, inspect.BoolType)}
