"""What the kiosk shows for a station's state. The page draws any `Screen`, and decides nothing."""

from collections.abc import Collection
from typing import Literal

import msgspec

from edgeface.access.pad import PIN_TRIES
from edgeface.access.prompt import Prompt, Step
from edgeface.access.reasons import Reason
from edgeface.hardware.keypad import Key
from edgeface.runtime.state import StationState, VisitState
from edgeface.store.people import People
from edgeface.web.texts import Texts

# The layout, colour and symbol. `idle` has the clock, `pad` the keys, and `fault` no camera.
Look = Literal[
    "idle", "looking", "still", "turn", "card", "pad", "greeting", "granted", "unknown", "denied", "fault",
    "checked_out",
]  # fmt: skip

_DOORS_FAULTS = {Reason.CLOCK_UNTRUSTED, Reason.NO_CUE, Reason.RELAY_FAULT, Reason.PANEL_FAULT}
# Another try may mend these. The rest need an administrator.
_SLIPS = {
    Reason.NOT_LIVE,
    Reason.NOT_CERTAIN,
    Reason.NO_FACE,
    Reason.NO_CARD,
    Reason.NO_PIN,
    Reason.WRONG_PIN,
    Reason.TOO_MANY_FAILURES,
}


class Button(msgspec.Struct, frozen=True, omit_defaults=True):
    """Presses a `key` at the door, or posts `body` to the path `post`, or leads to the page `href`."""

    label: str
    key: Key | None = None
    post: str | None = None
    body: dict[str, str] = {}
    href: str | None = None


class Screen(msgspec.Struct, omit_defaults=True):
    """Every text is final. From the top: `name`, `title`, `note`, `advice`, `contact`, `buttons`."""

    look: Look
    title: str
    name: str | None = None
    note: str = ""
    advice: str = ""
    contact: str = ""
    buttons: list[Button] = []
    links: list[Button] = []  # Small, in a corner.
    banner: str = ""
    side: str | None = None
    countdown: str = ""
    digits: int = 0
    wrong_pins: int = 0
    round: str = ""


class Screens:
    """Makes the screen for one moment at one station."""

    def __init__(self, state: StationState, texts: Texts, people: People, contact: str) -> None:
        self._state, self._texts = state, texts
        self._people, self._contact = people, contact
        self._say, self._ways = texts.say, set(state.ways or ())

    def screen(self, faults: Collection[str], is_borrowed: bool) -> Screen:
        state = self._state
        if state.prompt.step != Step.IDLE:
            return self._attempt(state.prompt)
        if state.is_unlocked:
            return Screen("granted", self._say("unlocked"))
        if state.is_locked_down:
            return Screen("fault", self._say("lockdown"), contact=self._contact)
        if is_borrowed or "camera" in faults:
            title = self._say("borrowed" if is_borrowed else "camera")
            return self._with_other_ways(Screen("fault", title, contact=self._contact))
        screen = (
            self._visitor(state.nearest) if state.nearest and self._takes_faces else self._idle()
        )
        if state.ways is not None and {"access", "clock", "door"} & {*faults}:
            screen.banner = self._say("attention")
        return screen

    @property
    def _takes_faces(self) -> bool:
        return self._state.ways is None or any("face" in way for way in self._ways)

    def _name(self, person_id: str | None) -> str | None:
        person = self._people.with_id(person_id) if person_id else None
        return person.name if person else None

    def _idle(self) -> Screen:
        if self._takes_faces:
            return self._with_other_ways(Screen("idle", self._say("idle")))
        takes_cards = any("card" in way for way in self._ways)
        screen = self._with_other_ways(
            Screen("idle", self._say("idle_card" if takes_cards else "idle_number"))
        )
        screen.note = ""
        return screen

    def _with_other_ways(self, screen: Screen) -> Screen:
        if {"card", "card+pin"} & self._ways:
            screen.note = screen.note or self._say("or_card")
        if "number+pin" in self._ways:
            screen.buttons.append(Button(self._say("use_number"), key="number"))
        return screen

    def _visitor(self, visit: VisitState) -> Screen:
        say, has_door = self._say, self._state.ways is not None
        if has_door and not visit.is_near:
            return self._with_other_ways(Screen("looking", say("too_small")))
        if visit.has_verdict and not visit.person:
            return self._with_other_ways(
                Screen("unknown", say("unknown"), advice=say("try_again"), contact=self._contact)
            )
        # A name is shown only to the face that earned it.
        name = self._name(visit.person) if visit.is_same_face else None
        if name and self._state.prompt.can_retry:
            return Screen("looking", say("greeting", name), buttons=[Button(say("retry"), "retry")])
        if name and not has_door:
            return Screen("greeting", say("greeting", name))
        is_aside = has_door and visit.person is not None
        title = visit.flaw or ("turned_away" if is_aside else "looking")
        return self._with_other_ways(Screen("looking", say(title)))

    def _attempt(self, prompt: Prompt) -> Screen:
        name, visit = self._name(prompt.person), self._state.nearest
        if prompt.step == Step.GRANTED:
            note = self._say("unlocked", name) if self._state.is_unlocked else ""
            return Screen("granted", self._say("granted", name), note=note)
        if prompt.step == Step.DENIED:
            return self._refusal(prompt, name)
        flaw = visit.flaw if visit else None
        look, title = self._request(prompt, flaw)
        screen = Screen(look, self._say(title, name), name, side=prompt.direction)
        if prompt.step == Step.STILL:
            screen.note = self._say("still_note", name)
        if prompt.seconds_left is None:
            return screen
        screen.round, screen.digits = prompt.round, prompt.digits
        screen.countdown = self._say("seconds_left", seconds=prompt.seconds_left)
        screen.buttons = [Button(self._say("cancel"), key="cancel")]
        screen.wrong_pins = prompt.wrong_pins
        if prompt.is_checking:
            screen.note = self._say("checking")
        elif prompt.wrong_pins:
            screen.note = self._say("tries_left", count=PIN_TRIES - prompt.wrong_pins)
        elif prompt.takes_card:
            screen.note = self._say("or_card")
        return screen

    @staticmethod
    def _request(prompt: Prompt, flaw: str | None) -> tuple[Look, str]:
        requests: dict[Step, tuple[Look, str]] = {
            Step.LOOK: ("looking", flaw or "turned_away"),
            Step.STILL: ("still", flaw or "still"),
            Step.TURN: ("turn", f"turn_{prompt.direction}" if prompt.direction else "turn"),
            Step.BACK: ("still", "back"),
            Step.CARD: ("card", "card"),
            Step.NUMBER: ("pad", "number"),
            Step.PIN: ("pad", "pin_again" if prompt.wrong_pins else "pin"),
        }
        return requests[prompt.step]

    def _refusal(self, prompt: Prompt, name: str | None) -> Screen:
        say, reason = self._say, prompt.reason
        screen = Screen("fault" if reason in _DOORS_FAULTS else "denied", say("denied", name), name)
        screen.note = say(reason, name) if reason and reason in self._texts else ""
        if prompt.seconds_left:
            screen.advice = say("wait", name, seconds=prompt.seconds_left)
        elif prompt.will_retry:
            screen.look, screen.title, screen.note = "unknown", screen.note, ""
            screen.advice = say("stay", name)
            return screen
        elif reason not in _SLIPS:
            screen.advice = "" if self._contact else say("ask", name)
        elif prompt.can_retry:
            screen.advice = say("try_again", name)
            screen.buttons = [Button(say("retry"), key="retry")]
        else:
            screen.advice = say("start_again", name)
        screen.contact = self._contact
        return screen
