"""`door`: its modes, its relay and its clock."""

from argparse import Namespace

from edgeface.access.policy import Mode, mode_of
from edgeface.cli import console
from edgeface.cli.state import open_admin
from edgeface.config import Config, load_config
from edgeface.errors import EdgefaceError
from edgeface.hardware.relay import Relay
from edgeface.runtime.last_pins import last_pins
from edgeface.store.clock import EARLIEST, Clock
from edgeface.system.instance import running_faults

_WORDS = {Mode.RELEASE: "held open", Mode.LOCKDOWN: "locked down", Mode.NORMAL: "normal"}


def set_mode(args: Namespace) -> int:
    with open_admin(args) as admin:
        config = admin.config
        name = None if args.site else config.device if args.door is None else args.door
        doors = admin.doors.set_mode(Mode(args.mode), name)
        for door, record in zip(doors, admin.doors.describe(doors), strict=True):
            console.result(args, record, f"{door.name}: {_WORDS[mode_of(door)]}")
    own = (config.device, *config.stations)
    if any(door.name not in own for door in doors) and (why := _why_unheard(config)):
        console.complain(f"edgeface: The other doors have not heard of it yet, since {why}.")
    if outranked := [door.name for door in doors if mode_of(door) != args.mode]:
        console.complain(
            f"edgeface: A release outranks a lockdown, and still holds {', '.join(outranked)} open. "
            "End it with `door normal`, and lock down again."
        )
    return 1 if outranked else 0


def _why_unheard(config: Config) -> str | None:
    if (faults := running_faults(config)) is None:
        return "the daemon is not running here"
    return "the broker cannot be reached" if "broker" in faults else None


def lock(args: Namespace) -> int:
    try:
        config = load_config(args.config)
    except EdgefaceError:
        if not (pins := last_pins()):
            raise
        config = pins
    count = 0
    for door in (station.door for station in config.each_station()):
        if door and door.relay_pin is not None and door.relay_active:
            Relay(door.relay_pin, door.relay_active, config.data_dir).close()
            count += 1
    if count:
        return console.result(args, {"relay": "off"}, "The relay is off.")
    return console.result(args, {"relay": None}, "No relay is configured.")


def confirm_clock(args: Namespace) -> int:
    with open_admin(args) as admin:
        now = Clock(admin.database, admin.config.timezone).now()
        console.confirm(f"Is it really {now:%A %Y-%m-%d %H:%M %Z}?", args.yes or now < EARLIEST)
        admin.confirm_clock()
    return console.result(args, {"trusted": True}, "The clock is trusted until the next boot.")
