"""The JSON API under /api, a module to a topic."""

from edgeface.web.api import accounts, backups, camera, doors, groups, log, people, photos, system

API = [
    topic.routes
    for topic in (people, photos, camera, groups, doors, log, accounts, backups, system)
]
