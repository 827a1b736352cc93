"""The command line. Each command imports what it needs only when it runs."""

import gc
import importlib
import sys
from collections.abc import Callable, Sequence

from edgeface.cli.parser import build_parser
from edgeface.errors import EdgefaceError


def program() -> int:
    """As a process of its own. Imports make no garbage, and the exit needs none collected."""

    def resume_collecting() -> None:
        gc.freeze()
        gc.enable()

    gc.disable()
    try:
        return main(on_loaded=resume_collecting)
    finally:
        gc.freeze()


def main(
    arguments: Sequence[str] | None = None, on_loaded: Callable[[], None] = lambda: None
) -> int:
    """Returns 0, or 1 if anything failed or was refused. Wrong usage exits with 2."""
    arguments = sys.argv[1:] if arguments is None else arguments
    args = build_parser(arguments[0] if arguments else "").parse_args(arguments)
    from edgeface.cli import console

    console.set_up()
    module, _, function = args.handler.partition(":")
    try:
        handler = getattr(importlib.import_module(f"edgeface.cli.{module}"), function)
        on_loaded()
        status: int = handler(args)
        sys.stdout.flush()
    except EdgefaceError as error:
        console.complain(f"edgeface: {error.for_terminal()}")
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # As under `| head`.
        console.discard_output()
        return 0
    except OSError as error:
        console.complain(f"edgeface: {error.filename or 'error'}: {error.strerror or error}")
        return 1
    return status
