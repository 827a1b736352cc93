"""Template filters that put stored values into words."""

from collections.abc import Iterable
from datetime import date, datetime

_DEEDS = {
    "login": "Logged in",
    "login.fail": "Failed to log in",
    "export": "Exported",
    "backup": "Made a backup",
    "restore": "Restored a backup",
    "person.erase_face": "Erased a face",
    "camera.aim": "Aimed a camera",
    "camera.capture": "Began to take views from a camera",
    "settings.try": "Tried new settings",
    "settings.keep": "Kept new settings",
    "settings.undo": "Undid new settings",
}
_VERBS = {
    "add": "Added",
    "change": "Changed",
    "remove": "Removed",
    "erase": "Erased",
    "delete": "Deleted",
    "merge": "Merged",
    "export": "Exported",
    "unlock": "Unlocked",
    "confirm": "Confirmed",
}


def day(value: date | str) -> str:
    """A date, or a date and time, that is on the site's clock already."""
    if isinstance(value, str):
        value = datetime.fromisoformat(value) if "T" in value else date.fromisoformat(value)
    text = f"{value:%a} {value.day} {value:%b %Y}"
    return f"{text} {value:%H:%M}" if isinstance(value, datetime) else text


def words(name: str) -> str:
    """Such as `Outside schedule`, from `outside_schedule`."""
    return (
        (name[:1].upper() + name[1:])
        .replace("_", " ")
        .replace(" pin", " PIN")
        .replace("Pin", "PIN")
    )


def many(count: int, one: str, several: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def deed(action: str) -> str:
    """Such as `Changed person`, from the audit's `person.change`."""
    thing, _, verb = action.partition(".")
    usual = f"{_VERBS[verb]} {thing}" if verb in _VERBS else words(action.replace(".", " "))
    return _DEEDS.get(action, usual)


def plain(value: object) -> str:
    """Any value of the audit."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return ", ".join(map(plain, value)) or "none"
    return "none" if value in (None, "") else str(value)


def pairs(things: Iterable[object], value: str, label: str) -> list[tuple[object, object]]:
    """The options of a select."""
    return [(getattr(thing, value), getattr(thing, label)) for thing in things]


FILTERS = {each.__name__: each for each in (day, words, many, deed, plain, pairs)}
