"""Decodes a compressed stream as seldom as it can: packets wait until a picture is asked for."""

from __future__ import annotations

import functools
import math
import threading
import time
from collections import deque
from typing import Any, TypeAlias, cast

import av
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from edgeface.arrays import Picture
from edgeface.capture.frame import MOST_PIXELS, Frame, full_range
from edgeface.capture.stillness import Stillness

Packet: TypeAlias = "av.Packet[Any]"

_MOST_WAITING = 300
# Some key frames lean on what came before, so a few packets are not worth a jump.
_LEAST_JUMP = 4
_MOST_BLIND_PACKETS = 12
_EIGHT_BIT_PLANES = {f"yuv{j}{kind}p" for j in ("", "j") for kind in (420, 422, 444)}


class Decoder:
    """One thread adds packets and takes frames. Any thread may ask a frame for its picture."""

    def __init__(self, stream: av.VideoStream, most_catching_up_s: float = math.inf) -> None:
        self._codec = stream.codec_context
        self._codec.thread_count = 1  # Each further thread holds back one more frame.
        self._codec.options = {"max_pixels": str(MOST_PIXELS)}
        self.failures = 0
        self._most_catching_up_s = most_catching_up_s
        self._lock = threading.RLock()
        self._stillness = Stillness()
        self._waiting: deque[Packet | None] = deque()
        self._has_new_key = self._has_jumped = False
        self._key_s = self._next_key_s = self._added_s = -math.inf
        self._since_key = 0
        self._may_jump = True
        self._blind_packets = 0
        self._packet_s = 0.0  # What one has lately cost to decode.
        self._decoded: av.VideoFrame | None = None
        self._luma: Picture | None = None
        self._shape = (0, 0)

    @property
    def delay(self) -> int:
        """How many packets go in before the first one's picture comes out."""
        return self._codec.reorder_depth

    def add(self, packet: Packet, time_s: float) -> None:
        with self._lock:
            if packet.is_keyframe:
                self._expect_next_key(time_s)
            elif self._key_s == -math.inf:
                return
            self._added_s, self._since_key = time_s, self._since_key + 1
            self._stillness.take_packet(packet.size, packet.is_keyframe, time_s)
            self._waiting.append(packet)
            self._jump_to_key()
            if len(self._waiting) > _MOST_WAITING:
                self._decode_one()

    def add_end(self) -> None:
        """Lets out the pictures that `delay` holds back."""
        with self._lock:
            self._waiting.append(None)

    def keep_up(self) -> None:
        """Decode just enough that the newest picture is never far off."""
        with self._lock:
            while len(self._waiting) * self._packet_s > self._most_catching_up_s:
                self._decode_one()

    def frame(self, time_s: float) -> Frame | None:
        """The newest picture, or None if there is none to be had."""
        frame: Frame | None
        with self._lock:
            if self._stillness.is_still:
                # Asked for late, it is a newer picture than this one. It is never an older one.
                newest = functools.cache(self._newest_or_blank)
                frame = Frame(lambda: newest().given, lambda: newest().bgr, time_s)
                frame.is_still = frame.may_repeat = True
            elif not (frame := self._newest(time_s)):
                return None
            frame.key_in_s = self._next_key_s - self._added_s
            return frame

    def _expect_next_key(self, time_s: float) -> None:
        if self._since_key:
            # Half a frame more, so that one which comes a little late is not just missed.
            frames = self._since_key + self.delay + 0.5
            self._next_key_s = time_s + (time_s - self._key_s) * frames / self._since_key
        self._key_s, self._since_key = time_s, 0

    def _newest_or_blank(self) -> Frame:
        with self._lock:
            return self._newest(0.0) or Frame.of(np.zeros(self._shape, np.uint8))

    def _newest(self, time_s: float) -> Frame | None:
        while self._waiting:
            self._decode_one()
        if (decoded := self._decoded) is None:
            return None
        if self._luma is None:
            self._luma = _upright(_luma_of(decoded), decoded)
            self._shape = self._luma.shape
            self._stillness.take_picture(self._luma)
        frame = Frame(self._luma, lambda: _bgr_of(decoded), time_s)
        frame.may_repeat, self._has_new_key = not self._has_new_key, False
        return frame

    def _jump_to_key(self) -> None:
        before = len(self._waiting) - 1 - self.delay
        if before < 1 or not self._may_jump or not _is_key(self._waiting[before]):
            return
        if before >= _LEAST_JUMP or _is_key(self._waiting[before - 1]):
            for _ in range(before):
                self._waiting.popleft()
            self._has_jumped = True

    def _decode_one(self) -> None:
        packet, began_s = self._waiting.popleft(), time.thread_time()
        if self._has_jumped:
            self._codec.flush_buffers()
            self._has_jumped, self._decoded, self._blind_packets = False, None, 0
        try:
            pictures = self._codec.decode(packet)
        except av.FFmpegError:
            self.failures += 1
            self._decoded = None
            return
        for self._decoded in pictures:
            self._luma = None
            self._has_new_key |= bool(self._decoded.key_frame)
            self.failures += self._decoded.is_corrupt
        if self._decoded is None:
            # A stream that refreshes a strip at a time shows nothing for long after a jump.
            self._blind_packets += 1
            self._may_jump &= self._blind_packets <= _MOST_BLIND_PACKETS
        elif not _is_key(packet):
            self._packet_s += (time.thread_time() - began_s - self._packet_s) / 16


def _is_key(packet: Packet | None) -> bool:
    return packet is not None and packet.is_keyframe


def _luma_of(decoded: av.VideoFrame) -> Picture:
    if decoded.format.name not in _EIGHT_BIT_PLANES:
        return decoded.to_ndarray(format="gray", threads=1)
    plane = decoded.planes[0]
    rows = np.frombuffer(cast(bytes, plane), np.uint8).reshape(-1, plane.line_size)
    luma = rows[: decoded.height, : decoded.width]
    return luma if decoded.color_range == ColorRange.JPEG else full_range(luma)


def _bgr_of(decoded: av.VideoFrame) -> Picture:
    # A reformatter of its own, since two threads may want one picture in colour.
    converted = VideoReformatter().reformat(decoded, format="bgr24", threads=1)
    return _upright(converted.to_ndarray(), decoded)


def _upright(picture: Picture, decoded: av.VideoFrame) -> Picture:
    """A phone records sideways, and notes which way is up."""
    turns = round(decoded.rotation / 90) % 4
    return np.ascontiguousarray(np.rot90(picture, turns)) if turns else picture
