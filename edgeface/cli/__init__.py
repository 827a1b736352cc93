"""The command line. Each command imports what it needs only when it runs."""

import importlib
import sys
from collections.abc import Sequence

from edgeface.cli.parser import build_parser
from edgeface.errors import EdgefaceError


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns 0, or 1 if anything failed or was refused. Wrong usage exits with 2."""
    args = build_parser().parse_args(arguments)
    from edgeface.cli import console

    console.set_up()
    module, _, function = args.handler.partition(":")
    try:
        status: int = getattr(importlib.import_module(f"edgeface.cli.{module}"), function)(args)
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
