"""The options of `log`, `backup`, `restore`, `repair`, `doctor`, `password` and `models`."""

from typing import Any

from edgeface.cli.parser.common import BROKER, SOURCE, add_command, add_flag, subcommands


def add_upkeep(commands: Any) -> None:
    log = add_command(commands, "log", "log:log", "show, follow or export past events")
    log.add_argument("--person", metavar="NAME")
    log.add_argument("--type", action="append", default=[], help="may be repeated")
    log.add_argument("--since", metavar="WHEN", help="2027-01-31, 2027-01-31T08:00, 90m, 12h or 7d")
    log.add_argument("--until", metavar="WHEN", help="a bare date includes that day")
    log.add_argument("--last", metavar="N", type=int, help="only the newest N")
    log.add_argument("-f", "--follow", action="store_true", help="keep printing new events")
    add_flag(log, "--csv", "print CSV for a spreadsheet")
    add_flag(log, "--attendance", "each person's first and last sighting on each day")

    audit = add_command(commands, "audit", "audit:audit", "show who changed what, and when")
    audit.add_argument("--person", metavar="NAME", help="only changes to them")
    audit.add_argument("--since", metavar="WHEN", help="as for log")
    add_flag(audit, "--csv", "print CSV for a spreadsheet")

    backup = add_command(
        commands, "backup", "backup:backup", "save people, rules and the log to a file"
    )
    restore = add_command(
        commands, "restore", "backup:restore", "go back to a backup's people and rules"
    )
    for command in (backup, restore):
        command.add_argument("file", metavar="FILE")
        add_flag(command, "--yes", "do not ask for confirmation")
    add_flag(backup, "--encrypt", "ask for a passphrase, or read one from stdin")
    add_flag(restore, "--with-erased", "also bring back people who were erased since")
    add_flag(restore, "--lift-restrictions", "also give back access and PINs taken away since")

    repair = add_command(
        commands, "repair", "backup:repair", "check the database, and repair it if it is damaged"
    )
    add_flag(repair, "--dismiss", "clear the last repair's fault, and delete the damaged file")
    upgrade = add_command(
        commands, "check-upgrade", "doctor:check_upgrade", "try this version on a copy of the data"
    )
    add_flag(upgrade, "--kiosk", "the door has a screen that shows the kiosk page")

    doctor = add_command(
        commands, "doctor", "doctor:doctor", "check this installation, and time it"
    )
    doctor.add_argument("--source", metavar="S", help=SOURCE)
    doctor.add_argument("--mqtt", metavar="URL", help=BROKER)
    add_command(commands, "password", "run:set_password", "set the administration page's password")

    actions = subcommands(add_command(commands, "models", "", "list or install models"))
    add_command(actions, "list", "models:list_models", "list the models and check their files")
    fit = add_command(
        actions, "fit", "models:fit", "fit a published matcher on the enrolled people"
    )
    fit.add_argument("model", metavar="NAME", help="dkpca, radon, radon-published or som")
    install = add_command(
        actions, "install", "models:install", "install SFace, or a bundle you fitted"
    )
    install.add_argument("model", metavar="NAME", help="sface, or the matcher that a bundle holds")
    install.add_argument("--from", dest="origin", metavar="FILE", help="use this file or folder")
