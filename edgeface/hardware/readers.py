"""A door's card readers, of whatever kind, as one."""

import contextlib
from collections.abc import Callable

from edgeface.config import DoorConfig
from edgeface.faults import Faults
from edgeface.hardware.keypad import Key

_MOST_DIGITS = 40


class Readers:
    """Calls back from their threads: with a card's number in decimal, or with a keypad's key."""

    def __init__(
        self,
        door: DoorConfig,
        on_card: Callable[[str], object],
        on_key: Callable[[Key], object],
        faults: Faults,
    ) -> None:
        self._on_card = on_card
        self.show: Callable[[bool], None] = lambda is_granted: None
        with contextlib.ExitStack() as self._parts:
            if door.usb_reader:
                from edgeface.hardware.usb_reader import UsbReader

                is_hex = door.usb_reader_types == "hex"
                self._parts.callback(UsbReader(door.usb_reader, is_hex, self._take, faults).close)
            if pins := door.wiegand_pins:
                from edgeface.hardware.wiegand import WiegandReader

                self._parts.callback(WiegandReader(pins, self._take, on_key, faults).close)
            if door.osdp_reader:
                from edgeface.hardware.osdp_reader import OsdpReader

                reader = OsdpReader(door.osdp_reader, self._take, on_key, faults)
                self._parts.callback(reader.close)
                self.show = reader.show
            self._parts = self._parts.pop_all()

    def close(self) -> None:
        self._parts.close()

    def _take(self, card: int) -> None:
        if 0 < card < 10**_MOST_DIGITS:  # Blank cards and failed reads give 0.
            self._on_card(str(card))
