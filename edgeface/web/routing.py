"""Makes routes of typed functions. Their types read each request, and describe the API."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar, get_type_hints

from edgeface.store.accounts import Role
from edgeface.web import requests
from edgeface.web.context import Context

Method = Literal["GET", "POST", "PUT", "PATCH", "DELETE"]
_P = ParamSpec("_P")
_Answer = TypeVar("_Answer")
_View = Callable[Concatenate[Context, _P], _Answer]


@dataclass(frozen=True)
class Route:
    """A function of the context, the path's variables, and perhaps a typed `query` and `body`."""

    method: Method
    path: str
    role: Role
    view: Callable[..., Any]
    # These only describe it.
    upload: str | None = None  # The media type of a body that is a file.
    at_a_station: bool = False
    headers: Sequence[str] = ()

    @functools.cached_property
    def types(self) -> dict[str, Any]:
        return get_type_hints(self.view, include_extras=True)

    def answer(self, context: Context, **given: Any) -> Any:
        _require(context, self.role)
        if "query" in self.types:
            given["query"] = requests.query(self.types["query"])
        if "body" in self.types:
            given["body"] = requests.body(self.types["body"])
        return self.view(context, **given)


class Routes(list[Route]):
    """Those of one topic. Each needs the role `everything`, unless it says otherwise."""

    def __init__(self, topic: str) -> None:
        super().__init__()
        self.topic = topic

    def __call__(
        self, method: Method, path: str, role: Role = "everything", **description: Any
    ) -> Callable[[_View[_P, _Answer]], _View[_P, _Answer]]:
        def add(view: _View[_P, _Answer]) -> _View[_P, _Answer]:
            self.append(Route(method, path, role, view, **description))

            @functools.wraps(view)
            def checked(context: Context, /, *args: _P.args, **kwargs: _P.kwargs) -> _Answer:
                _require(context, role)  # A page that calls it gets no more than the API gives.
                return view(context, *args, **kwargs)

            return checked

        return add


def _require(context: Context, role: Role) -> None:
    if role == "everything":
        context.admin.require_everything()
