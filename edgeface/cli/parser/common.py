"""What every command's options are made with."""

import argparse
from typing import Any

SOURCE = "picamera, /dev/videoN, an rtsp:// or http:// address, or a video file"
BROKER = "mqtt://host:port or mqtts://host:port"


def subcommands(parser: argparse.ArgumentParser) -> Any:
    return parser.add_subparsers(title="commands", metavar="COMMAND", required=True)


def add_config(parser: argparse.ArgumentParser) -> None:
    # Suppressing the default lets the option stand before or after the command.
    parser.add_argument("--config", metavar="FILE", default=argparse.SUPPRESS, help="a TOML file")


def add_command(commands: Any, name: str, handler: str, summary: str) -> argparse.ArgumentParser:
    command: argparse.ArgumentParser = commands.add_parser(name, help=summary, description=summary)
    command.set_defaults(handler=handler, usage_error=command.error)
    add_config(command)
    command.add_argument(
        "--json", action="store_true", default=argparse.SUPPRESS, help="print only JSON Lines"
    )
    return command


def add_flag(command: argparse.ArgumentParser, name: str, summary: str) -> None:
    command.add_argument(name, action="store_true", help=summary)
