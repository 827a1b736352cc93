"""What every template may use, and the pages that stand in for any other."""

import secrets
from urllib.parse import urlencode

import jinja2
from flask import Flask, Response, g, render_template, request, send_from_directory

from edgeface.access.policy import Mode, mode_of
from edgeface.store.doors import Doors
from edgeface.web.api.settings import trial_of
from edgeface.web.context import Context
from edgeface.web.pages.menu import MENU
from edgeface.web.pages.wording import FILTERS, day

# Browsers keep what is under it, so each start of the program, perhaps of a new release, has its own.
_ASSETS = f"/assets/{secrets.token_hex(4)}"
_TITLES = {403: "Not for your role", 404: "Not here"}


def install(app: Flask, context: Context) -> None:
    def when(time: str, seconds: bool = False) -> str:
        """On the site's clock, with no more of the date than it takes."""
        if not time:
            return ""
        moment, today = context.local(time), context.clock.now().date()
        prefix = "Today" if moment.date() == today else day(moment.date())
        return f"{prefix} {moment:%H:%M:%S}" if seconds else f"{prefix} {moment:%H:%M}"

    @app.get("/assets/<_start>/<path:name>")
    def asset(_start: str, name: str) -> Response:
        return send_from_directory(app.static_folder or "", name, max_age=86_400)

    app.jinja_options = {
        "undefined": jinja2.StrictUndefined,
        "trim_blocks": True,
        "lstrip_blocks": True,
    }
    app.jinja_env.filters |= FILTERS | {"when": when}
    app.jinja_env.globals |= {
        "context": context,
        "ASSETS": _ASSETS,
        "MENU": MENU,
        "notices": lambda: _notices(context),
        "address": address,
        "may_do_everything": may_do_everything,
    }


def login(context: Context) -> str:
    return render_template("login.html", needs_setup=context.login.needs_setup)


def failure(status: int, message: str) -> str:
    title = _TITLES.get(status, "That did not work")
    return render_template("failure.html", title=title, message=message)


def may_do_everything() -> bool:
    return bool(g.actor.role == "everything")


def address(path: str | None = None, **changes: object) -> str:
    """This page's query with some values changed, on this page or on another path."""
    values = {**request.args.to_dict(), **changes}
    query = urlencode({key: value for key, value in values.items() if value})
    return f"{path or request.path}?{query}".removesuffix("?")


def _notices(context: Context) -> dict[str, object]:
    """What every page tells at its top."""
    doors = [door for door in Doors(context.database).all() if door.purpose != "camera"]
    faults = [each for s in context.stations.values() for each in s.faults.active.items()]
    modes = {mode: [door.name for door in doors if mode_of(door) == mode] for mode in Mode}
    supervisor = context.supervisor if may_do_everything() else None
    return {
        "faults": sorted({part for part, _ in faults}),
        "problems": sorted({text for _, text in faults}),
        "modes": modes,
        "trial": trial_of(context) if supervisor else None,
        "undone": supervisor.undone if supervisor else None,
    }
