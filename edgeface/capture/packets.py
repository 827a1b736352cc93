"""Reads a video file's packets through PyAV, and notices what is missing or broken among them."""

from __future__ import annotations

import contextlib
import functools
import logging
from collections.abc import Iterator
from pathlib import Path

import av
import av.logging
from av.bitstream import BitStreamFilterContext

from edgeface.capture.decoder import Packet
from edgeface.errors import EdgefaceError

_SHORT_BY_S = 0.3
# These check each packet's framing, at a tiny part of the cost of decoding it.
_CHECKS = {"h264": "h264_mp4toannexb", "hevc": "hevc_mp4toannexb"}

# FFmpeg tells only its log that it stepped over damage. None of that log is shown.
av.logging.set_level(av.logging.ERROR)
av.logging.set_skip_repeated(False)
logging.getLogger("libav").setLevel(logging.CRITICAL + 1)


class PacketFile:
    """The packets of a file's first video stream. Afterwards `is_damaged` says how it went."""

    def __init__(self, path: Path) -> None:
        with contextlib.ExitStack() as on_failure:
            try:
                opened = av.open(str(path.absolute()), metadata_errors="replace")
                self._container = on_failure.enter_context(opened)
                self.stream = next(s for s in opened.streams.video if s.codec_context)
                check_name = _CHECKS.get(self.stream.codec_context.name, "null")
                self._check = BitStreamFilterContext(check_name, self.stream)
            except (av.FFmpegError, StopIteration) as error:
                raise EdgefaceError(f"{path} is damaged, or is not a video.") from error
            on_failure.pop_all()
        self.is_damaged = False
        self._reached_s = 0.0
        # By the stream's number. A packet's own is a Fraction, which is slow.
        self.tick_s = functools.cache(lambda n: float(self._container.streams[n].time_base or 0))

    def __iter__(self) -> Iterator[Packet]:
        packets = self._container.demux()  # Sound too, which may be what the length is of.
        while packet := self._next(packets):
            if packet.pts is not None:
                end_s = (packet.pts + (packet.duration or 0)) * self.tick_s(packet.stream_index)
                self._reached_s = max(self._reached_s, end_s)
            if packet.stream_index == self.stream.index:
                try:
                    self._check.filter(av.Packet(bytes(packet)))
                except av.FFmpegError:
                    self.is_damaged = True
                self.is_damaged |= packet.is_corrupt
                yield packet
        self.is_damaged |= 0 < self._reached_s < self._stated_s() - _SHORT_BY_S

    def close(self) -> None:
        self._container.close()

    def _next(self, packets: Iterator[Packet]) -> Packet | None:
        with av.logging.Capture() as complaints:
            try:
                packet = next((packet for packet in packets if packet.size), None)
            except (av.FFmpegError, IndexError):  # The second is for a stream that was not listed.
                packet, self.is_damaged = None, True
        self.is_damaged |= any(name == self._container.format.name for _, name, _ in complaints)
        return packet

    def _stated_s(self) -> float:
        if self._container.format.name == "avi" and self.stream.time_base:
            # FFmpeg shortens the duration of a cut AVI to fit, but leaves the count of frames.
            return float(self.stream.frames * self.stream.time_base)
        return (self._container.duration or 0) / av.time_base


def is_damaged(path: Path) -> bool:
    file = PacketFile(path)
    try:
        for _ in file:
            pass
        return file.is_damaged
    finally:
        file.close()
