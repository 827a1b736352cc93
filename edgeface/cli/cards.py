"""`door read-card` and `door pair-reader`, and the `present` of `--card`."""

import sys
import termios
from argparse import Namespace
from collections.abc import Collection

from edgeface.admin.cards import PATIENCE_S, next_card
from edgeface.admin.service import Admin
from edgeface.cli import console
from edgeface.cli.state import open_admin
from edgeface.config import Config
from edgeface.errors import ConflictError, EdgefaceError
from edgeface.store.people import People
from edgeface.system.instance import running_faults


def show_card(args: Namespace) -> int:
    with open_admin(args) as admin:
        card = _read(_station(admin.config, args.reader_at))
        holders = [person.name for person in People(admin.database).holding("card", card)]
    line = f"{card}  {', '.join(holders)}".rstrip()
    return console.result(args, {"card": card, "holders": holders}, line)


def confirmed_card(admin: Admin, station: str | None, name: str, lost: Collection[str]) -> str:
    """There is no --yes: only someone who saw the card presented knows that it is the right one."""
    if not sys.stdin.isatty():
        raise EdgefaceError(
            "A presented card must be confirmed at a terminal. "
            "In a script, get its number from `edgeface door read-card`."
        )
    card = _read(_station(admin.config, station))
    for holder in People(admin.database).holding("card", card):
        raise ConflictError(f'The card {card} already belongs to "{holder.name}".')
    termios.tcflush(sys.stdin, termios.TCIFLUSH)  # An answer typed beforehand confirms nothing.
    instead = f", in place of {', '.join(sorted(lost))}" if lost else ""
    console.confirm(f'Card {card} was presented. Give it to "{name}"{instead}?', already=False)
    return card


def pair_reader(args: Namespace) -> int:
    with open_admin(args) as admin:
        station = _station(admin.config, args.reader_at)
        if not (station.terminal and station.terminal.osdp_reader):
            raise EdgefaceError("There is no [door.osdp_reader] section in the config.")
        if running_faults(station) is not None:
            raise EdgefaceError("The daemon holds the reader's port. Stop it first.")
        from edgeface.hardware.osdp_reader import pair

        pair(station.terminal.osdp_reader)
        admin.note_if_possible("reader.pair")
    return console.result(args, {"paired": True}, "The reader has the key.")


def _read(station: Config) -> str:
    prompt = f"Present the card at {station.device}, within {PATIENCE_S} s."
    return next_card(station, on_ready=lambda: console.complain(prompt))


def _station(config: Config, name: str | None) -> Config:
    stations = {station.device.casefold(): station for station in config.each_station()}
    if station := stations.get((name or config.device).casefold()):
        return station
    raise EdgefaceError(f'This machine has no station "{name}". It has {", ".join(stations)}.')
