"""What `tools.bench.arm` runs under qemu. Each `mark` makes its plugin print the count so far."""

import math
import sys
from collections.abc import Callable
from os import getppid as mark
from pathlib import Path

from edgeface import Config
from edgeface.doctor.speed import stages
from edgeface.identity.recogniser import Models
from tools.bench import peers
from tools.bench.timing import Decoded, watch

_PEERS_EVERY_S = 2.0  # Every frame would take qemu hours.


class Marked(Decoded):
    """Decoding lies outside the marks."""

    def advance(self, not_before_s: float = -math.inf) -> bool:
        if self.number >= 0:
            mark()
        if has_more := super().advance(not_before_s):
            mark()
        return has_more


def report(name: str, repeats: int) -> None:
    print(name, repeats, sep="\t", flush=True)


def count(name: str, job: Callable[[], object]) -> None:
    job()  # The first call also sets things up.
    mark()
    job()
    mark()
    report(name, 1)


def main() -> None:
    gallery, video, data, sface = map(Path, sys.argv[1:])
    config, peer = Config(data_dir=gallery), peers.OpenCV(data, sface)
    for name, job in stages(Models(config)).items():
        count(name, job)

    source = Decoded(video)
    source.advance()
    count("YuNet with SFace, on a face", lambda: peer(source.bgr))
    source, frames = Marked(video), 0
    while source.advance(source.now_s() + _PEERS_EVERY_S * bool(frames)):
        peer(source.bgr)
        frames += 1
    report("YuNet with SFace, a frame of Signers", frames)

    watched = watch(config, video, repeat=1, open_video=Marked)
    report("edgeface with SFace, a frame of Signers", max(watched.spent_before_s) + 1)


if __name__ == "__main__":
    main()
