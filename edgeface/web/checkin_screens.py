"""What the kiosk adds where people check in: their receipt, its buttons, and two links."""

from edgeface.access.checkin_point import Receipt
from edgeface.config import Config
from edgeface.store.checkins import moment_of
from edgeface.store.people import People
from edgeface.web.screens import Button, Screen
from edgeface.web.texts import Texts


def with_checkin(
    screen: Screen, receipt: Receipt | None, config: Config, texts: Texts, people: People
) -> Screen:
    """`config` is the station's."""
    if receipt and (person := people.with_id(receipt.person)):
        if config.checkin:
            screen = _receipt(receipt, person.name, config, texts)
        elif screen.look == "granted":
            screen.advice = (
                f"{_title(receipt, person.name, texts)}. {_times(receipt, config, texts)}"
            )
    elif config.checkin and screen.look == "granted":  # Another face is in front already.
        screen = Screen("looking", texts.say("looking"))
    elif config.checkin and screen.title == texts.say("denied", screen.name):
        screen.title = texts.say("not_recorded", screen.name)
    if screen.look != "pad":
        screen.links = [Button(texts.say("administration"), href="/kiosk/touch/admin")]
        if config.checkin and config.checkin.consent:
            screen.links.append(Button(texts.say("enrol_title"), href="/kiosk/touch/enrol"))
    return screen


def _receipt(receipt: Receipt, name: str, config: Config, texts: Texts) -> Screen:
    screen = Screen("looking", _title(receipt, name, texts), name)
    screen.buttons = [
        Button(
            texts.say(f"choose_{choice}", name),
            post="/kiosk/touch/choice",
            body={"token": receipt.token, "choice": choice},
        )
        for choice in receipt.choices
    ]
    if receipt.direction:
        screen.look = "granted" if receipt.direction == "in" else "checked_out"
        screen.note = _times(receipt, config, texts)
        screen.banner = texts.say("time_in_doubt") if receipt.is_untrusted else ""
    return screen


def _title(receipt: Receipt, name: str, texts: Texts) -> str:
    start = "already" if receipt.is_repeat else "checked"
    return texts.say(f"{start}_{receipt.direction}" if receipt.direction else "not_recorded", name)


def _times(receipt: Receipt, config: Config, texts: Texts) -> str:
    time = f"{moment_of(receipt.time_ms).astimezone(config.zone):%H:%M}"
    hours, minutes = divmod(receipt.worked_s // 60, 60)
    so_far = texts.say("hours_so_far", hours=hours, minutes=minutes)
    return f"{time} · {so_far}" if hours or minutes else time
