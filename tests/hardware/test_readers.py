"""USB and Wiegand readers, on a pipe and on gpiozero's mock pins."""

import os
from contextlib import closing

import pytest
from gpiozero import Device
from gpiozero.pins.mock import MockFactory
from hypothesis import given
from hypothesis import strategies as st

from edgeface.config import DoorConfig
from edgeface.faults import Faults
from edgeface.hardware import wiegand
from edgeface.hardware.card_bits import LENGTHS, bits_of, card_in
from edgeface.hardware.readers import Readers
from tests.support.cards import send_wiegand, type_on
from tools.harness.waiting import eventually

# Facility 18 and card 12345, with the parity worked out by hand.
CARD, FRAME = str(18 * 65536 + 12345), "0" + "00010010" + "0011000000111001" + "1"


def test_the_26_bit_format():
    assert card_in(FRAME) == int(CARD) and bits_of(int(CARD), 26) == FRAME
    assert bits_of(1, 26) == "0" * 24 + "10" and bits_of(2**23, 26) == "11" + "0" * 23 + "1"
    assert bits_of(2**17, 37) == "1" + "0" * 17 + "1" + "0" * 17 + "0"
    assert bits_of(2**24, 26) is None


@given(st.sampled_from(LENGTHS), st.integers(0, 2**56), st.integers(0, 99))
def test_any_one_wrong_or_lost_bit_gives_no_card(length, number, place):
    number, place = number % 2 ** (length - 2), place % length
    bits = bits_of(number, length)
    assert card_in(bits) == number
    assert card_in(bits[:place] + "10"[int(bits[place])] + bits[place + 1 :]) is None
    assert card_in(bits[:place] + bits[place + 1 :]) is None


def test_wiegand_cards_and_keys_are_read_and_bad_parity_is_not(monkeypatch):
    monkeypatch.setattr(Device, "pin_factory", MockFactory())
    monkeypatch.setattr(wiegand, "GAP_S", 0.5)
    heard, faults = [], Faults(emit=None)
    swapped = FRAME.translate(str.maketrans("01", "10"))
    with closing(Readers(DoorConfig(wiegand_pins=(5, 6)), heard.append, heard.append, faults)):
        send_wiegand(FRAME, "1", "0111", "11010010", "1011", bits_of(2**31, 34))
        eventually(lambda: len(heard) == 5)
        assert heard == [CARD, "7", "2", "enter", str(2**31)]
        send_wiegand("1" + FRAME[1:], FRAME[:-1], swapped)
        eventually(lambda: "parity" in faults.active.get("reader", ""))
        send_wiegand(FRAME)
        eventually(lambda: not faults.active)
    assert heard[5:] == [CARD]


@pytest.mark.parametrize(
    ("types", "typed", "cards"),
    [
        ("decimal", "0001191993\n0000\n42\t77", [CARD, "42", "77"]),
        ("hex", "00123039\nff\n", [CARD, "255"]),
        ("decimal", "12ab34\n" + "9" * 50 + "\n5\n", ["5"]),
    ],
)
def test_a_usb_reader_that_is_plugged_in_late(tmp_path, types, typed, cards):
    heard, faults = [], Faults(emit=None)
    door = DoorConfig(usb_reader=tmp_path / "reader", usb_reader_types=types)
    with closing(Readers(door, heard.append, heard.append, faults)):
        eventually(lambda: "cannot be read" in faults.active.get("reader", ""))
        os.mkfifo(door.usb_reader)
        with open(door.usb_reader, "r+b", buffering=0) as reader:  # noqa: PTH123
            type_on(reader, typed)
            eventually(lambda: heard == cards and not faults.active)
