"""Cuts JPEGs out of a stream by their own markers, since cameras get multipart framing wrong."""

from edgeface.errors import EdgefaceError

MOST_BYTES = 20_000_000
_START, _END, _SCAN = b"\xff\xd8\xff", b"\xff\xd9", 0xDA


class JpegSplitter:
    """Takes bytes as they come, and gives each picture as soon as its last byte has."""

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._at = 0  # How far the picture at the buffer's start has been read.
        self._is_in_scan = False

    @property
    def is_in_picture(self) -> bool:
        return self._at > 0

    def feed(self, chunk: bytes) -> list[bytes]:
        self._buffer += chunk
        jpegs = list(iter(self._next, None))
        if len(self._buffer) > MOST_BYTES:
            raise EdgefaceError(f"The camera sends a picture of over {MOST_BYTES // 10**6} MB.")
        return jpegs

    def _next(self) -> bytes | None:
        buffer = self._buffer
        while not self._is_in_scan:
            if not self._at:
                start = buffer.find(_START)
                del buffer[: start if start >= 0 else 1 - len(_START)]
                if start < 0:
                    return None
                self._at = 2
            if len(buffer) < self._at + 4:
                return None
            # Segments are stepped over by their length: one may hold a thumbnail, with its own end.
            lead, marker, high, low = buffer[self._at : self._at + 4]
            if lead != 0xFF:
                del buffer[:2]
                self._at = 0
            elif marker == _SCAN:
                self._is_in_scan = True
            else:
                self._at += 1 if marker == 0xFF else 2 + (high << 8 | low)
        end = buffer.find(_END, self._at)
        if end < 0:
            self._at = len(buffer) - 1
            return None
        jpeg = bytes(buffer[: end + 2])
        del buffer[: end + 2]
        self._at, self._is_in_scan = 0, False
        return jpeg
