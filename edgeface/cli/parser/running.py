"""The options of `run`, `demo` and `cameras`."""

from typing import Any

from edgeface.cli.parser.common import BROKER, SOURCE, add_command, add_flag


def add_running(commands: Any) -> None:
    demo = add_command(commands, "demo", "run:demo", "run the daemon on a bundled scene")
    run = add_command(commands, "run", "run:run", "watch a camera and publish events")
    add_command(commands, "cameras", "cameras:cameras", "list the Pi and USB cameras")
    run.add_argument("--source", metavar="S", help=SOURCE)
    add_flag(demo, "--kiosk", "serve the kiosk, and loop until stopped")
    for command in (demo, run):
        command.add_argument("--mqtt", metavar="URL", help=BROKER)
        command.add_argument(
            "--web", metavar="HOST:PORT", help="serve the kiosk and administration"
        )
    summary = "print a package that lets Home Assistant work the doors"
    add_command(commands, "home-assistant", "home_assistant:controls", summary)
