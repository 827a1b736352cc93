"""The navigation."""

from typing import NamedTuple

from edgeface.store.accounts import Role


class Entry(NamedTuple):
    """A link, which is shown to those who have the role."""

    label: str
    path: str
    role: Role = "everything"


MENU = {
    "Every day": [
        Entry("Overview", "/admin", "people"),
        Entry("People", "/admin/people", "people"),
        Entry("On site", "/admin/present", "people"),
        Entry("Timesheets", "/admin/timesheets", "people"),
        Entry("Log", "/admin/log", "people"),
        Entry("Review", "/admin/review", "people"),
    ],
    "Access": [
        Entry("Groups", "/admin/groups", "people"),
        Entry("Cards", "/admin/cards", "people"),
        Entry("Doors", "/admin/doors"),
        Entry("Holidays", "/admin/holidays"),
    ],
    "Site": [
        Entry("Administrators", "/admin/administrators"),
        Entry("API keys", "/admin/keys"),
        Entry("Audit", "/admin/audit"),
        Entry("Backup", "/admin/backup"),
    ],
    "This device": [
        Entry("Camera", "/admin/camera", "people"),
        Entry("Settings", "/admin/settings"),
        Entry("System", "/admin/system"),
    ],
}
