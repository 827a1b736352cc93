"""The administration pages under /admin. They only read: each form calls the API."""

from edgeface.web.pages import accounts, people

PAGES = [topic.routes for topic in (people, accounts)]
