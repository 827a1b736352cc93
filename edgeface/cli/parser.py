"""Every command and option."""

import argparse
from typing import Any

_SOURCE = "picamera, /dev/videoN, an rtsp:// address or a video file"
_BROKER = "mqtt://host:port or mqtts://host:port"


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"edgeface {version('edgeface')}")
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="edgeface",
        description="Recognise faces at a camera and publish who is there over MQTT.",
        epilog="Try `edgeface demo` first. State is kept in $EDGEFACE_DATA_DIR, or your data folder.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    parser.set_defaults(config=None, json=False)
    _add_config(parser)
    commands = _subcommands(parser)
    _add_running(commands)
    _add_recognition(commands)
    _add_evaluate(commands)
    _add_people(commands)
    _add_door(commands)
    _add_upkeep(commands)
    return parser


def _subcommands(parser: argparse.ArgumentParser) -> Any:
    return parser.add_subparsers(title="commands", metavar="COMMAND", required=True)


def _add_config(parser: argparse.ArgumentParser) -> None:
    # Suppressing the default lets the option stand before or after the command.
    parser.add_argument("--config", metavar="FILE", default=argparse.SUPPRESS, help="a TOML file")


def _command(commands: Any, name: str, handler: str, summary: str) -> argparse.ArgumentParser:
    command: argparse.ArgumentParser = commands.add_parser(name, help=summary, description=summary)
    command.set_defaults(handler=handler, usage_error=command.error)
    _add_config(command)
    command.add_argument(
        "--json", action="store_true", default=argparse.SUPPRESS, help="print only JSON Lines"
    )
    return command


def _flag(command: argparse.ArgumentParser, name: str, summary: str) -> None:
    command.add_argument(name, action="store_true", help=summary)


def _add_running(commands: Any) -> None:
    demo = _command(commands, "demo", "run:demo", "run the daemon on a bundled scene")
    run = _command(commands, "run", "run:run", "watch a camera and publish events")
    run.add_argument("--source", metavar="S", help=_SOURCE)
    _flag(demo, "--kiosk", "serve the kiosk, and loop until stopped")
    for command in (demo, run):
        command.add_argument("--mqtt", metavar="URL", help=_BROKER)
        command.add_argument(
            "--web", metavar="HOST:PORT", help="serve the kiosk and administration"
        )


def _add_recognition(commands: Any) -> None:
    enroll = _command(commands, "enroll", "enroll:enroll", "add a person from photos or the camera")
    enroll.add_argument("name", nargs="?", metavar="NAME")
    enroll.add_argument("photos", nargs="*", metavar="PHOTO")
    enroll.add_argument("--source", metavar="S", help=_SOURCE)
    enroll.add_argument("--folder", metavar="DIR", help="one sub-folder of photos for each person")
    _flag(enroll, "--force", "accept a face that seems to be someone else, as for a twin")

    identify = _command(commands, "identify", "identify:identify", "name the faces in photos")
    identify.add_argument("photos", nargs="+", metavar="PHOTO")
    identify.add_argument(
        "--annotate",
        metavar="OUT",
        nargs="?",
        const="",
        help="draw the result: into an image file or a folder, or else beside each photo",
    )


def _add_evaluate(commands: Any) -> None:
    evaluate = _command(
        commands, "evaluate", "evaluate:evaluate", "measure accuracy on your photos"
    )
    evaluate.add_argument("folder", metavar="DIR", help="one sub-folder of photos for each person")
    evaluate.add_argument(
        "--matcher", metavar="M", help="mlpg, sface, mlpg-classic, dkpca, radon or som"
    )
    evaluate.add_argument("--train", metavar="N", type=int, default=1, help="photos enrolled each")
    evaluate.add_argument(
        "--splits", metavar="K", type=int, default=5, help="random splits to average"
    )
    evaluate.add_argument("--seed", type=int, default=0)
    evaluate.add_argument("--report", metavar="FILE", help="write an HTML page with plots")


def _add_people(commands: Any) -> None:
    actions = _subcommands(_command(commands, "people", "", "list, show, change or erase people"))
    listing = _command(actions, "list", "people:list_people", "list everyone")
    listing.add_argument("search", nargs="?", default="", metavar="TEXT", help="part of a name")
    show = _command(actions, "show", "people:show", "show one person")
    change = _command(actions, "set", "people:change", "rename a person or change their access")
    remove = _command(actions, "remove", "people:remove", "erase a person for good")
    for command in (show, change, remove):
        command.add_argument("person", metavar="NAME", help="a name or an id")
    _flag(remove, "--yes", "do not ask for confirmation")
    change.add_argument("--name", metavar="NEW")
    state = change.add_mutually_exclusive_group()
    state.add_argument("--suspend", dest="suspended", action="store_const", const=True)
    state.add_argument("--resume", dest="suspended", action="store_const", const=False)
    change.add_argument("--groups", metavar="A,B", help="or none, which allows any hour")
    change.add_argument("--valid-from", metavar="DATE", help="the first day, or none")
    change.add_argument("--valid-until", metavar="DATE", help="the last day, or none")
    change.add_argument(
        "--pin", action=argparse.BooleanOptionalAction, help="asks for it, or clears it"
    )
    roster = _command(
        actions, "import", "door:import_people", "read people and rules from a CSV file"
    )
    roster.add_argument("file", metavar="FILE")
    roster.add_argument("--ignore", action="append", default=[], metavar="COLUMN")
    roster.add_argument("--dates", choices=("dmy", "mdy"), help="how to read 01/02/2027")


def _add_door(commands: Any) -> None:
    actions = _subcommands(_command(commands, "groups", "", "groups and their weekly schedules"))
    _command(actions, "list", "door:list_groups", "list the groups")
    change = _command(actions, "set", "door:set_group", "make a group or change its schedule")
    remove = _command(actions, "remove", "door:remove_group", "remove a group that has no members")
    for command in (change, remove):
        command.add_argument("name", metavar="NAME")
    change.add_argument("schedule", metavar="SCHEDULE", help='such as "Mon-Fri 08:00-18:00"')

    actions = _subcommands(_command(commands, "door", "", "the relay and the door's clock"))
    _command(actions, "lock", "door:lock", "switch the relay off, while the daemon is stopped")
    clock = _command(actions, "confirm-clock", "door:confirm_clock", "trust the clock until reboot")
    _flag(clock, "--yes", "do not ask for confirmation")


def _add_upkeep(commands: Any) -> None:
    log = _command(commands, "log", "log:log", "show, follow or export past events")
    log.add_argument("--person", metavar="NAME")
    log.add_argument("--type", action="append", default=[], help="may be repeated")
    log.add_argument("--since", metavar="WHEN", help="2027-01-31, 2027-01-31T08:00, 90m, 12h or 7d")
    log.add_argument("--until", metavar="WHEN", help="a bare date includes that day")
    log.add_argument("--last", metavar="N", type=int, help="only the newest N")
    log.add_argument("-f", "--follow", action="store_true", help="keep printing new events")
    _flag(log, "--csv", "print CSV for a spreadsheet")
    _flag(log, "--attendance", "each person's first and last sighting on each day")

    backup = _command(
        commands, "backup", "backup:backup", "save people, rules and the log to a file"
    )
    restore = _command(
        commands, "restore", "backup:restore", "go back to a backup's people and rules"
    )
    for command in (backup, restore):
        command.add_argument("file", metavar="FILE")
        _flag(command, "--yes", "do not ask for confirmation")
    _flag(backup, "--encrypt", "ask for a passphrase, or read one from stdin")
    _flag(restore, "--with-erased", "also bring back people who were erased since")

    doctor = _command(commands, "doctor", "doctor:doctor", "check this installation, and time it")
    doctor.add_argument("--source", metavar="S", help=_SOURCE)
    doctor.add_argument("--mqtt", metavar="URL", help=_BROKER)
    _command(commands, "password", "run:set_password", "set the administration page's password")

    actions = _subcommands(_command(commands, "models", "", "list or install models"))
    _command(actions, "list", "models:list_models", "list the models and check their files")
    fit = _command(actions, "fit", "models:fit", "fit a published matcher on the enrolled people")
    fit.add_argument("model", metavar="NAME", help="dkpca, radon, radon-published or som")
    install = _command(
        actions, "install", "models:install", "install SFace, or a bundle you fitted"
    )
    install.add_argument("model", metavar="NAME", help="sface, or the matcher that a bundle holds")
    install.add_argument("--from", dest="origin", metavar="FILE", help="use this file or folder")
