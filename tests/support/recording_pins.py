"""gpiozero's mock pins, writing each change of level to a file that outlives the process."""

import os

from gpiozero.pins.mock import MockFactory, MockPin


class RecordingPin(MockPin):
    def _set_function(self, value):
        was_input = self._function == "input"
        super()._set_function(value)
        if value == "output" and was_input:  # As lgpio does.
            self._set_state(False)

    def _set_state(self, value):
        super()._set_state(value)
        self._record(bool(value))

    def _set_pull(self, value):
        super()._set_pull(value)
        if value == "up":
            self._record(True)

    def _record(self, level):
        with open(os.environ["PIN_HISTORY"], "a") as history:  # noqa: PTH123
            print(self.info.name, int(level), file=history)


class RecordingFactory(MockFactory):
    def __init__(self):
        super().__init__(pin_class=RecordingPin)
