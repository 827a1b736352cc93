"""The administration pages under /admin. They only read: each form calls the API."""

from edgeface.web.pages import access, accounts, log, overview, people, settings, timesheets

PAGES = [topic.routes for topic in (overview, people, timesheets, access, log, accounts, settings)]
