"""`doctor` and `check-upgrade`."""

from argparse import Namespace
from dataclasses import asdict

from edgeface.cli import console
from edgeface.config import load_config
from edgeface.doctor.checks import Doctor
from edgeface.doctor.upgrade import try_upgrade

SOME_WOULD_LOSE_ACCESS = 3  # The installer then asks.
_MOST_NAMES = 50


def doctor(args: Namespace) -> int:
    failed = False
    for found in Doctor(load_config(args.config).with_overrides(args.source, args.mqtt)).findings():
        failed |= found.status == "failed"
        console.result(args, asdict(found), f"{found.status:<8} {found.check:<9} {found.detail}")
    return int(failed)


def check_upgrade(args: Namespace) -> int:
    losses = try_upgrade(load_config(args.config), args.kiosk)
    for loss in losses:
        names = ", ".join(loss.names[:_MOST_NAMES]) + (", ..." if loss.names[_MOST_NAMES:] else "")
        line = f"{len(loss.names)} would lose access: {names}.\n{loss.why}."
        console.result(args, asdict(loss), line)
    if losses:
        return SOME_WOULD_LOSE_ACCESS
    line = "This version can use the config and the data, and nobody would lose access."
    return console.result(args, {"why": None, "names": []}, line)
