"""`home-assistant`."""

import json
from argparse import Namespace

from edgeface.cli import console
from edgeface.cli.state import open_admin
from edgeface.mqtt.controls import controls_package


def controls(args: Namespace) -> int:
    with open_admin(args) as admin:
        package = controls_package(admin.config)
        admin.note_export("Home Assistant's key")
    # JSON is YAML too.
    text = (
        f"# It holds a key that opens the door. Keep it private.\n{json.dumps(package, indent=2)}"
    )
    return console.result(args, package, text)
