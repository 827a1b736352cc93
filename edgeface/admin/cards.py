"""Reads a card at a door for an administrator, who then decides whose it is."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial

from edgeface.config import Config
from edgeface.errors import EdgefaceError
from edgeface.faults import Faults
from edgeface.system.card_pipe import CardListener, tell_listener
from edgeface.system.instance import running_faults

PATIENCE_S = 30


def next_card(
    station: Config, patience_s: float = PATIENCE_S, on_ready: Callable[[], object] = lambda: None
) -> str:
    """The number of the next card at that station's readers, whether or not its daemon runs.

    It may be a passer-by's. Have it confirmed before giving it to anyone.
    """
    if not (station.terminal and station.terminal.has_reader):
        raise EdgefaceError(f'"{station.device}" has no card reader in its config.')
    faults = Faults(emit=None)
    with ExitStack() as parts:
        listener = parts.enter_context(closing(CardListener(station)))
        if running_faults(station) is None:
            from edgeface.hardware.readers import Readers

            readers = Readers(
                station.terminal, partial(tell_listener, station), lambda _: None, faults
            )
            parts.callback(readers.close)
        on_ready()
        if card := listener.next_card(patience_s):
            return card
    problem = faults.active.get("reader") or (running_faults(station) or {}).get("reader", "")
    raise EdgefaceError(f"No card was presented in {patience_s:g} s. {problem}".rstrip())
