"""Every command and option, apart from their handlers so that `--help` is quick."""

import argparse
from typing import Any

from edgeface.cli.parser.common import add_config, subcommands
from edgeface.cli.parser.door import add_door
from edgeface.cli.parser.people import add_people
from edgeface.cli.parser.recognition import add_evaluate, add_recognition
from edgeface.cli.parser.running import add_running
from edgeface.cli.parser.timesheet import add_timesheet
from edgeface.cli.parser.upkeep import add_upkeep


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"edgeface {version('edgeface')}")
        parser.exit()


def build_parser(first_word: str) -> argparse.ArgumentParser:
    """With no more commands than it takes to know that word, since each costs start-up time."""
    parser = argparse.ArgumentParser(
        prog="edgeface",
        description="Recognise faces at a camera and publish who is there over MQTT.",
        epilog="Try `edgeface demo` first. State is kept in $EDGEFACE_DATA_DIR, or your data folder.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    parser.set_defaults(config=None, json=False)
    add_config(parser)
    commands = subcommands(parser)
    for add in (
        add_running,
        add_people,
        add_recognition,
        add_upkeep,
        add_timesheet,
        add_door,
        add_evaluate,
    ):
        if first_word not in commands.choices:
            add(commands)
    return parser
