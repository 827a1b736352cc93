"""`cameras`."""

from argparse import Namespace

from edgeface.capture.sources import attached_cameras
from edgeface.cli import console


def cameras(args: Namespace) -> int:
    found = attached_cameras()
    if args.json:
        for source, name in found.items():
            console.say_json({"source": source, "name": name})
    elif found:
        console.table(["Source", "Camera"], found.items())
    else:
        console.say("No Pi or USB camera is attached. A network camera is given by its address.")
    return 0
