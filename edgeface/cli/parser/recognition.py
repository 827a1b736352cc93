"""The options of `enroll`, `identify` and `evaluate`."""

from typing import Any

from edgeface.cli.parser.common import SOURCE, add_command, add_flag


def add_recognition(commands: Any) -> None:
    enroll = add_command(
        commands, "enroll", "enroll:enroll", "add a person from photos or the camera"
    )
    enroll.add_argument("name", nargs="?", metavar="NAME")
    enroll.add_argument("photos", nargs="*", metavar="PHOTO")
    enroll.add_argument("--source", metavar="S", help=SOURCE)
    enroll.add_argument("--folder", metavar="DIR", help="one sub-folder of photos for each person")
    add_flag(enroll, "--force", "accept a face that seems to be someone else, as for a twin")

    identify = add_command(commands, "identify", "identify:identify", "name the faces in photos")
    identify.add_argument("photos", nargs="+", metavar="PHOTO")
    identify.add_argument(
        "--annotate",
        metavar="OUT",
        nargs="?",
        const="",
        help="draw the result: into an image file or a folder, or else beside each photo",
    )


def add_evaluate(commands: Any) -> None:
    evaluate = add_command(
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
