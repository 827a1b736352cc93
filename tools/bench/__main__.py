"""Time every feature through every interface, beside OpenCV's and dlib's recognisers."""

import tempfile
from pathlib import Path

from tools.bench import (
    administration,
    checkin,
    galleries,
    messaging,
    pages,
    photos,
    scenes,
    site,
    streams,
    video,
)
from tools.data import face_sets

PARTS = {
    part.__name__.rpartition(".")[2]: part.run
    for part in (
        video,
        streams,
        scenes,
        galleries,
        photos,
        administration,
        pages,
        messaging,
        site,
        checkin,
    )
}


def main():
    parser = face_sets.parser_for(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--chart", type=Path, help="draw the video's figures into this file")
    args = parser.parse_args()
    for name in args.only:
        with tempfile.TemporaryDirectory(dir=args.work) as folder:
            PARTS[name](args, Path(folder).absolute())


if __name__ == "__main__":
    main()
