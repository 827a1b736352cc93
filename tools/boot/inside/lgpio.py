"""Stands for lgpio on a Pi 5 whose pins are on chip 15. Like a Pi, it keeps levels after a process ends."""

from pathlib import Path

from gpiozero.pins import local

SET_PULL_NONE, SET_PULL_UP, SET_PULL_DOWN = 128, 32, 64
RISING_EDGE, FALLING_EDGE, BOTH_EDGES = 1, 2, 3
_LABELS = {11: "gpio-brcmstb@107d508500", 15: "pinctrl-rp1"}
_PINS = Path("/dev/shm/pins")
_modes: dict[int, int] = {}

error = OSError
local.get_pi_revision = lambda: 0xD04170
Path(".lgd-nfy0").touch()  # lgpio makes a pipe in the working folder.


def gpiochip_open(chip: int) -> int:
    if chip not in _LABELS or (_PINS / "closed").exists():
        raise error("can not open gpiochip")
    return chip


def gpiochip_close(chip: int) -> None:
    pass


def gpio_get_chip_info(chip: int) -> list[int | str]:
    return [0, 54, f"gpiochip{chip}", _LABELS[chip]]


def gpio_claim_input(chip: int, pin: int, flags: int = 0) -> None:
    _modes[pin] = flags


def gpio_claim_output(chip: int, pin: int, level: int = 0) -> None:
    _modes[pin] = 2
    gpio_write(chip, pin, level)


def gpio_get_mode(chip: int, pin: int) -> int:
    return _modes[pin]


def gpio_read(chip: int, pin: int) -> int:
    return int(not (_PINS / f"{pin}-grounded").exists())


def gpio_write(chip: int, pin: int, level: int) -> None:
    assert _LABELS[chip] == "pinctrl-rp1"
    with (_PINS / str(pin)).open("a") as history:
        history.write(str(int(level)))


def gpio_free(chip: int, pin: int) -> None:
    pass
