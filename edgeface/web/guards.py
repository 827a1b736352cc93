"""Checks on every request: DNS rebinding, other sites' pages, and who is at this machine."""

import ipaddress
import socket
from collections.abc import Collection
from urllib.parse import urlsplit

from flask import Flask, Response, abort, request

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; frame-ancestors 'none'; "
    "base-uri 'none'; form-action 'self'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}
_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Real-IP", "Via")


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


def own_names(extra: Collection[str]) -> set[str]:
    host = socket.gethostname().lower()
    return {"localhost", host, f"{host}.local", *map(str.lower, extra)}


def _requested_host() -> str:
    try:
        return urlsplit(f"//{request.host}").hostname or ""
    except ValueError:
        return ""


def require_this_machine() -> None:
    is_local = is_loopback(request.remote_addr or "") and is_loopback(_requested_host())
    if not is_local or any(header in request.headers for header in _PROXY_HEADERS):
        abort(403, "The kiosk is shown only on the device itself. Administration is at /admin.")


def is_administration() -> bool:
    """Whether the request is for one of those pages, as against the API or the kiosk."""
    return f"{request.path}/".startswith("/admin/")


def guard(app: Flask, host_names: Collection[str]) -> None:
    names = own_names(host_names)

    @app.before_request
    def refuse_other_sites() -> None:
        # A page can point a name of its own at this machine, but never an address.
        if _requested_host() not in names and not _address(_requested_host()):
            abort(403, "This host name is not known here. Add it to web.host_names in the config.")
        origin, site = request.headers.get("Origin"), request.headers.get("Sec-Fetch-Site")
        is_foreign = origin not in (None, request.host_url[:-1]) or site in (
            "cross-site",
            "same-site",
        )
        # A link may lead to a page, since the site that holds the link cannot read it.
        is_link = request.headers.get("Sec-Fetch-Dest", "document") == "document" and not origin
        is_page = (
            request.method == "GET" and (request.path == "/" or is_administration()) and is_link
        )
        if is_foreign and not is_page:
            abort(403, "Requests from other sites are refused.")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        if request.endpoint != "asset":
            response.headers["Cache-Control"] = "no-store"
        return response
