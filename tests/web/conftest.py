import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

from edgeface.config import WebConfig
from tests.support.web import PASSWORD, PHONE, Client
from tools.harness.waiting import free_port


@pytest.fixture
def serve(config, start_daemon):
    def serve(web=None, host="127.0.0.1", **changes):
        port = free_port()
        running = start_daemon(
            config.changed(web=WebConfig(f"{host}:{port}", **web or {}), **changes)
        )
        running.port, running.url = port, f"http://127.0.0.1:{port}"
        return running

    return serve


@pytest.fixture(scope="session")
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "These tests need Chromium: apt install chromium"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser
        browser.close()


@pytest.fixture
def open_page(chromium):
    """Each page is in a browser of its own, which no script error or outside request may occur in."""
    contexts, problems = [], []
    is_local = re.compile(r"(blob:)?http://127\.0\.0\.1:").match

    def open_page(url, viewport=None, token=None, **options):
        context = chromium.new_context(
            viewport=viewport or {"width": 800, "height": 480}, **options
        )
        contexts.append(context)
        context.on("request", lambda request: is_local(request.url) or problems.append(request.url))
        context.on("weberror", lambda error: problems.append(error.error))
        if token:
            context.add_cookies(
                [
                    {
                        "name": "edgeface_session",
                        "value": token,
                        "url": re.match("http://[^/]+", url)[0],
                    }
                ]
            )
        page = context.new_page()
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture
def open_admin(admin, open_page):
    """A page under /admin, on a phone, logged in."""
    admin.accounts.set_password(PASSWORD)

    def open_admin(running, path="", name="admin", viewport=PHONE, **options):
        client = Client(running.port).log_in(name)
        cookie = re.search("=([^;]+)", client.last_headers["Set-Cookie"])[1]
        return open_page(f"{running.url}/admin{path}", viewport, cookie, **options)

    return open_admin
