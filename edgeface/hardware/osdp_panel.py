"""The line to an existing access panel, which takes edgeface for an OSDP card reader."""

import threading

from edgeface.config.door import OsdpPanelConfig
from edgeface.faults import Faults
from edgeface.hardware.osdp_line import Line, osdp
from edgeface.system.worker import Worker

DELIVERY_S = 1.0
_CHECK_EVERY_S = 0.5
_ABILITIES = (
    osdp.Capability.CardDataFormat,
    # Panels expect a light and a buzzer on a reader. Their commands are taken, and do nothing.
    osdp.Capability.LEDControl,
    osdp.Capability.AudibleControl,
)


class OsdpPanel:
    """Sends cards through the secure channel, at once or never."""

    def __init__(self, config: OsdpPanelConfig, faults: Faults) -> None:
        self.card_bits = config.card_bits
        self._faults = faults
        self._line = Line(config)
        self._is_sent = False
        self._settled = threading.Event()
        abilities = osdp.PDCapabilities([osdp.PDCapability(each) for each in _ABILITIES])
        self._reader = osdp.PeripheralDevice(
            self._line.settings(), abilities, osdp.LogLevel.Error, _answer, self._settle
        )
        self._reader.start()
        self._worker: Worker[None] = Worker("OSDP panel", self._work, faults, "door")
        self._worker.start()

    @property
    def is_secure(self) -> bool:
        return self._reader.is_sc_active()

    def send(self, bits: str) -> bool:
        """False if the panel did not fetch it. It is then dropped, and opens nothing later."""
        data = int(bits + "0" * (-len(bits) % 8), 2).to_bytes((len(bits) + 7) // 8)
        self._is_sent = False
        self._settled.clear()
        card = osdp.events.CardRead(data=data, bits=len(bits))
        if self.is_secure and self._reader.submit_event(card):
            self._settled.wait(DELIVERY_S)
            self._reader.flush_events()
        return self._is_sent

    def close(self) -> None:
        self._worker.close()
        self._reader.stop()
        self._line.close()

    def _settle(self, _: object, status: osdp.CompletionStatus) -> None:
        self._is_sent = status == osdp.CompletionStatus.Ok
        self._settled.set()

    def _work(self, _: list[None]) -> float:
        while self._reader.get_command(timeout=0):  # The library keeps each until it is taken.
            pass
        self._faults.set("door", self._line.problem("panel", self.is_secure), "osdp")
        return _CHECK_EVERY_S


def _answer(command: osdp.Command) -> osdp.Command | None:
    if isinstance(command, osdp.commands.Keyset | osdp.commands.Comset):
        # They would be forgotten at the next start, and the door would stop working then.
        raise osdp.NakError(osdp.NakCode.Record)
    if isinstance(command, osdp.commands.Status):
        sizes = {osdp.StatusReportType.Local: 2, osdp.StatusReportType.Reader: 1}
        return osdp.commands.Status(type=command.type, report=bytes(sizes.get(command.type, 0)))
    return None
