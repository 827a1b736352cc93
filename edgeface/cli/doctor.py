"""`doctor`."""

from argparse import Namespace
from dataclasses import asdict

from edgeface.cli import console
from edgeface.config import load_config
from edgeface.doctor.checks import Doctor


def doctor(args: Namespace) -> int:
    failed = False
    for found in Doctor(load_config(args.config).with_overrides(args.source, args.mqtt)).findings():
        failed |= found.status == "failed"
        console.result(args, asdict(found), f"{found.status:<8} {found.check:<9} {found.detail}")
    return int(failed)
