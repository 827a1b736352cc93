"""Administrators, API keys, one's own password, and backups."""

from flask import render_template

from edgeface.web.api import accounts
from edgeface.web.context import Context
from edgeface.web.routing import Routes

routes = Routes("Accounts")


@routes("GET", "/administrators")
def administrators(context: Context) -> str:
    listed = accounts.list_administrators(context).administrators
    return render_template("administrators.html", accounts=listed)


@routes("GET", "/keys")
def keys(context: Context) -> str:
    return render_template("keys.html", keys=accounts.list_keys(context).keys)


@routes("GET", "/password", "people")
def password(context: Context) -> str:
    return render_template("password.html")


@routes("GET", "/backup")
def backup(context: Context) -> str:
    return render_template("backup.html")
