"""Requests to a real daemon's API, made up from its OpenAPI description."""

import contextlib
import http.client
import json
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any
from urllib.parse import quote

from edgeface import EdgefaceError
from edgeface.config import DoorConfig, WebConfig
from edgeface.matchers import registry
from edgeface.store.integrity import damage_in
from tools.fuzz.mutations import ODD_SCALARS, altered, damaged
from tools.fuzz.site import Attempt, admin_of, assert_works, config_of, small_site
from tools.harness.stage import Running
from tools.harness.waiting import free_port

# These wait for a person or a camera, hash a password, or would end the fuzzer's own key.
_LEFT_OUT = ("capture", "camera", "cards/read", "password", "administrators", "keys", "session")
_TIMES = ("2031-01-31", "2027-03-28T02:30", "0001-01-01", "9999-12-31", "9999-12-31T23:59", "7d")
_LIKELY: dict[str, tuple[Any, ...]] = {
    "person": ("Five", "Six", "New"),
    "name": ("Five", "New", "Staff"),
    "group": ("Staff", "New"),
    "groups": (["Staff"], []),
    "door": ("porch",),
    "doors": (["porch"], ["all"]),
    "mode": ("lockdown", "normal", "release"),
    "direction": ("in", "out"),
    "cards": (["7"],),
    "accepts": (["face+pin"],),
    **dict.fromkeys(("schedule", "unlock_schedule"), ("Mon 08:00-18:00", "always")),
    **dict.fromkeys(("day", "time", "since", "until", "valid_from", "valid_until"), _TIMES),
}
_ODD = [value for value in ODD_SCALARS if not isinstance(value, bytes)]


def _value(rng: Random, name: str) -> Any:
    return rng.choice(_LIKELY.get(name, ("1", 1, True)) if rng.random() < 0.85 else _ODD)


def _address(rng: Random, path: str, operation: dict[str, Any]) -> str:
    query = []
    for parameter in operation.get("parameters", ()):
        name = parameter["name"]
        text = quote(str(_value(rng, name)), safe="")
        path = path.replace(f"{{{name}}}", text)
        if parameter["in"] == "query" and rng.random() < (
            0.9 if parameter.get("required") else 0.3
        ):
            query.append(f"{name}={text}")
    return f"{path}?{'&'.join(query)}"


def _body(rng: Random, operation: dict[str, Any], schemas: dict[str, Any]) -> bytes:
    content = operation.get("requestBody", {}).get("content", {})
    schema = content.get("application/json", {}).get("schema", {})
    schema = schemas.get(schema.get("$ref", "").rpartition("/")[2], {})
    fields = {
        name: _value(rng, name)
        for name in schema.get("properties", ())
        if name != "passphrase" and (name in schema.get("required", ()) or rng.random() < 0.25)
    }
    text = json.dumps(altered(rng, fields) if rng.random() < 0.2 else fields, default=repr).encode()
    return damaged(rng, text) if rng.random() < 0.1 else text


@contextlib.contextmanager
def requests(folder: Path) -> Iterator[Attempt]:
    """One site lives through all of them, so a seed repeats only with those before it."""

    def send(method: str, address: str, body: bytes | None = None) -> tuple[int, bytes]:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as link:
            headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
            link.request(method, address, body, headers)
            response = link.getresponse()
            return response.status, response.read()

    def attempt(rng: Random) -> None:
        method, path, operation = rng.choice(operations)
        address = _address(rng, path, operation)
        body = _body(rng, operation, schemas) if "requestBody" in operation else None
        status, answer = send(method, address, body)
        assert status < 500, f"{method} {address[:300]} {body!r:.300}: {answer!r}"
        if status >= 400:
            raise EdgefaceError("refused")
        if method != "GET":
            assert not damage_in(database), f"{method} {address[:300]} {body!r:.300}"
            assert_works(database, matcher)

    port, matcher = free_port(), registry.load_matcher(folder, "mlpg")
    config = config_of(folder).changed(
        door=DoorConfig(counts_as="entrance"),
        web=WebConfig(f"127.0.0.1:{port}"),
        timezone="Europe/Oslo",
    )
    with contextlib.ExitStack() as parts:
        database = parts.enter_context(contextlib.closing(small_site(folder)))
        key = admin_of(database).accounts.add_key("fuzzer", "everything")[1]
        parts.callback(Running(config).stop)
        description = json.loads(send("GET", "/api/openapi.json")[1])
        schemas = description["components"]["schemas"]
        operations = [
            (method.upper(), path, operation)
            for path, methods in description["paths"].items()
            for method, operation in methods.items()
            if not any(word in path for word in _LEFT_OUT)
        ]
        yield attempt
