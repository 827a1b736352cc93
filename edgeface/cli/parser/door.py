"""The options of `groups` and `door`."""

from typing import Any

from edgeface.cli.parser.common import add_command, add_flag, subcommands


def add_door(commands: Any) -> None:
    actions = subcommands(add_command(commands, "groups", "", "groups and their weekly schedules"))
    add_command(actions, "list", "door:list_groups", "list the groups")
    change = add_command(actions, "set", "door:set_group", "make a group or change its schedule")
    remove = add_command(
        actions, "remove", "door:remove_group", "remove a group that has no members"
    )
    for command in (change, remove):
        command.add_argument("name", metavar="NAME")
    change.add_argument("schedule", metavar="SCHEDULE", help='such as "Mon-Fri 08:00-18:00"')
    change.add_argument("--doors", metavar="A,B", help="or all; a new group has this door")

    actions = subcommands(add_command(commands, "door", "", "the relay and the door's clock"))
    add_command(actions, "lock", "door:lock", "switch the relay off, while the daemon is stopped")
    clock = add_command(
        actions, "confirm-clock", "door:confirm_clock", "trust the clock until reboot"
    )
    add_flag(clock, "--yes", "do not ask for confirmation")
