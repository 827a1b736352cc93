"""Joins a live door's terminal to its modes, its card readers and a panel."""

import contextlib
from collections.abc import Callable
from typing import TYPE_CHECKING

from edgeface.access.attempt import Grant
from edgeface.access.reasons import Reason
from edgeface.access.terminal import Terminal
from edgeface.config import Config
from edgeface.errors import EdgefaceError
from edgeface.events import Emit
from edgeface.faults import Faults
from edgeface.hardware.card_bits import bits_of
from edgeface.hardware.readers import Readers
from edgeface.runtime.fallbacks import going_on
from edgeface.runtime.modes import Modes
from edgeface.store.database import Database
from edgeface.store.journal import Entry
from edgeface.system.card_pipe import tell_listener
from edgeface.system.notify import is_service

if TYPE_CHECKING:
    from edgeface.hardware.osdp_panel import OsdpPanel

_ACCEPTED = ("granted", "checked_in", "checked_out")


class DoorEquipment:
    """Running from the start. Close it before the terminal."""

    def __init__(
        self,
        config: Config,
        terminal: Terminal,
        now_s: Callable[[], float],
        lookups: Database,
        database: Database,
        emit: Emit,
        faults: Faults,
    ) -> None:
        door = config.terminal
        assert door
        self._config, self._terminal, self._emit = config, terminal, emit
        self.panel: OsdpPanel | None = None
        self.modes: Modes | None = None  # A check-in point has no lock to hold open.
        self._readers: Readers | None = None
        with contextlib.ExitStack() as self._parts:
            rules, lock = terminal.rules, terminal.lock
            if config.door:
                self.modes = Modes(config, rules, lock, now_s, lookups, database, emit, faults)
                self._parts.callback(self.modes.close)
            if door.osdp_panel:
                terminal.output = self._send_card  # Even if the line fails: only the panel grants.
                with going_on(is_service(), faults, "door"):
                    from edgeface.hardware import osdp_panel

                    self.panel = osdp_panel.OsdpPanel(door.osdp_panel, faults)
                    self._parts.callback(self.panel.close)
            with going_on(is_service(), faults, "reader"):
                self._readers = Readers(door, self._take_card, terminal.press, faults)
                self._parts.callback(self._readers.close)
            self._parts = self._parts.pop_all()

    def hear(self, entry: Entry) -> None:
        """A sink for the daemon's events."""
        event = entry.event
        if event.device == self._config.device and event.type in (*_ACCEPTED, "denied"):
            if self._readers:
                self._readers.show(event.type in _ACCEPTED)
            if event.type == "granted" and event.person and self.modes:
                self.modes.member_entered()

    def close(self) -> None:
        self._parts.close()

    def _take_card(self, card: str) -> None:
        """A new card that is being enrolled is no guess, and must not slow the next member down."""
        with contextlib.suppress(EdgefaceError):
            people = self._terminal.rules.people
            if tell_listener(self._config, card) and not people.holding("card", card):
                return
        self._terminal.present_card(card)

    def _send_card(self, grant: Grant, _now_s: float) -> Reason | None:
        if self.panel is None:
            return Reason.PANEL_FAULT
        person = self._terminal.rules.people.with_id(grant.person)
        cards = sorted(map(int, person.cards if person else ()))
        if not (bits := cards and bits_of(cards[0], self.panel.card_bits)):
            return Reason.NO_PANEL_CARD
        if not self.panel.send(bits):
            return Reason.PANEL_FAULT
        self._emit("card_sent", **grant.details())
        return None
