"""The options of `groups`, `holidays`, `doors`, `door`, `admins` and `keys`."""

from typing import Any

from edgeface.cli.parser.common import add_command, add_flag, subcommands


def add_door(commands: Any) -> None:
    _add_groups(commands)
    _add_holidays(commands)
    _add_doors(commands)
    _add_this_door(commands)
    _add_accounts(commands)


def _add_groups(commands: Any) -> None:
    actions = subcommands(add_command(commands, "groups", "", "who may enter where, and when"))
    add_command(actions, "list", "rules:list_groups", "list the groups")
    change = add_command(actions, "set", "rules:set_group", "make a group, or change it")
    rename = add_command(actions, "rename", "rules:rename_group", "give a group another name")
    remove = add_command(actions, "remove", "rules:remove_group", "remove a group with no members")
    for command in (change, rename, remove):
        command.add_argument("name", metavar="NAME")
    change.add_argument("schedule", metavar="SCHEDULE", help='such as "Mon-Fri 08:00-18:00"')
    change.add_argument("--doors", metavar="A,B", help="or all; a new group has this door")
    rename.add_argument("new", metavar="NEW")


def _add_holidays(commands: Any) -> None:
    actions = subcommands(add_command(commands, "holidays", "", "days on which schedules rest"))
    add_command(actions, "list", "rules:list_holidays", "list the holidays")
    add = add_command(actions, "add", "rules:add_holiday", "make a day a holiday")
    remove = add_command(actions, "remove", "rules:remove_holiday", "make it an ordinary day")
    for command in (add, remove):
        command.add_argument("date", metavar="DATE", help="such as 2027-12-25")
    add.add_argument("name", metavar="NAME", nargs="?")


def _add_doors(commands: Any) -> None:
    actions = subcommands(add_command(commands, "doors", "", "the site's doors and their rules"))
    add_command(actions, "list", "rules:list_doors", "list the doors, with their modes")
    change = add_command(actions, "set", "rules:set_door", "change a door's rules")
    remove = add_command(actions, "remove", "rules:remove_door", "forget a door that is gone")
    for command in (change, remove):
        command.add_argument("name", metavar="NAME")
    change.add_argument(
        "--accept",
        metavar="A,B",
        help="any of face, card, number+pin, face+card, face+pin and card+pin",
    )
    change.add_argument(
        "--default-groups", metavar="A,B", help="whom people added there join; or own, or none"
    )
    change.add_argument(
        "--unlock-schedule", metavar="SCHEDULE", help="unlocked once a member is in; or never"
    )


def _add_this_door(commands: Any) -> None:
    actions = subcommands(add_command(commands, "door", "", "modes, readers, relay and clock"))
    modes = {
        "lockdown": "admit nobody",
        "release": "hold the lock open",
        "normal": "end a lockdown or a release",
    }
    for mode, summary in modes.items():
        command = add_command(actions, mode, "door:set_mode", summary)
        command.set_defaults(mode=mode)
        where = command.add_mutually_exclusive_group()
        where.add_argument("--site", action="store_true", help="at every door")
        where.add_argument("--door", metavar="NAME", help="at that door, and not this one")
    read = add_command(actions, "read-card", "cards:show_card", "show the next card's number")
    pair = add_command(actions, "pair-reader", "cards:pair_reader", "give an OSDP reader its key")
    for command in (read, pair):
        command.add_argument("--reader-at", metavar="STATION", help="else the main one")
    add_command(actions, "lock", "door:lock", "switch the relay off, while the daemon is stopped")
    clock = add_command(
        actions, "confirm-clock", "door:confirm_clock", "trust the clock until reboot"
    )
    add_flag(clock, "--yes", "do not ask for confirmation")


def _add_accounts(commands: Any) -> None:
    admins = subcommands(add_command(commands, "admins", "", "who may log in, on every door"))
    keys = subcommands(add_command(commands, "keys", "", "API keys, for other programs"))
    add_command(admins, "list", "accounts:list_administrators", "list the administrators")
    add_command(keys, "list", "accounts:list_keys", "list the keys")
    add = add_command(admins, "add", "accounts:add_administrator", "add one; asks for a password")
    change = add_command(admins, "set", "accounts:set_administrator", "change a role or password")
    remove = add_command(admins, "remove", "accounts:remove_administrator", "remove one")
    add_key = add_command(keys, "add", "accounts:add_key", "make a key, and show it this once")
    revoke = add_command(keys, "revoke", "accounts:revoke_key", "end a key, on every door")
    for command in (add, change, remove, add_key, revoke):
        command.add_argument("name", metavar="NAME")
    for command, default in ((add, "people"), (add_key, "people"), (change, None)):
        command.add_argument(
            "--role",
            choices=("people", "everything"),
            default=default,
            help="what they may change" + (f" (default: {default})" if default else ""),
        )
    add_flag(change, "--password", "ask for a new one")
