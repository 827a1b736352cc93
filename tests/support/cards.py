"""Cards presented at a pretend USB reader, or on gpiozero's mock pins."""

from unittest import mock

from gpiozero import Device

from edgeface.hardware.input_device import INPUT_EVENT

_CODES = dict(
    zip("1234567890abcdef\n\t", [*range(2, 12), 30, 48, 46, 32, 18, 33, 28, 15], strict=True)
)


def type_on(reader, text):
    presses = (INPUT_EVENT.pack(0, 0, 1, _CODES[key], down) for key in text for down in (1, 0))
    reader.write(b"".join(presses))


def send_wiegand(*frames, pins=(5, 6)):
    """The edges carry times as a reader would space them, however slowly this runs."""
    wires = [Device.pin_factory.pin(number) for number in pins]
    for frame in frames:
        send_wiegand.time_s = getattr(send_wiegand, "time_s", 0) + 1
        for bit in frame:
            send_wiegand.time_s += 0.002
            with mock.patch("gpiozero.pins.mock.monotonic", lambda: send_wiegand.time_s):
                wires[int(bit)].drive_low()
                wires[int(bit)].drive_high()
