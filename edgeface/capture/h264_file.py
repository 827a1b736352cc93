"""An H.264 or H.265 recording, of which the still parts are never decoded."""

import heapq
from collections.abc import Iterator
from pathlib import Path

from edgeface.capture.decoder import Decoder
from edgeface.capture.frame import Frame
from edgeface.capture.packets import PacketFile


class H264Recording:
    """Steps from picture to picture by adding packets to a decoder."""

    def __init__(self, path: Path) -> None:
        self._file = PacketFile(path)
        self._decoder = Decoder(self._file.stream)

    def stamps_s(self, frame_s: float) -> Iterator[float | None]:
        # Pictures come out in the order of their stamps, a few packets after they went in.
        held: list[float] = []
        first_s = None
        for number, packet in enumerate(self._file):
            self._decoder.add(packet, number * frame_s)
            if packet.pts is None:
                yield None
            elif not packet.is_discard:  # Those before an edit's start only serve the later ones.
                heapq.heappush(held, packet.pts * self._file.tick_s(packet.stream_index))
                if len(held) > self._decoder.delay:
                    stamp_s = heapq.heappop(held)
                    first_s = stamp_s if first_s is None else first_s
                    yield stamp_s - first_s
        if held:
            self._decoder.add_end()
            yield max(held) - (first_s or 0)

    def frame(self, time_s: float) -> Frame | None:
        return self._decoder.frame(time_s)

    def is_damaged(self) -> bool:
        return self._file.is_damaged or self._decoder.failures > 0

    def close(self) -> None:
        self._file.close()
