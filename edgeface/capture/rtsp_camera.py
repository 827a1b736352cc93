"""RTSP cameras, through PyAV."""

import time

import av

from edgeface.capture.address import Address
from edgeface.capture.decoder import Decoder
from edgeface.capture.frame import Frame
from edgeface.capture.lateness import Lateness
from edgeface.config import CameraConfig
from edgeface.errors import EdgefaceError

# Some servers send nothing at all until their next key frame.
_OPEN_TIMEOUT_S, _READ_TIMEOUT_S = 30.0, 5.0
_MOST_CATCHING_UP_S = 0.25
_MOST_BLIND_S = 30.0
_BEHIND_S = 4.0
_MOST_LOGIN_CHARACTERS = 126  # FFmpeg silently cuts a longer one.
_OPTIONS = {
    "rtsp_flags": "prefer_tcp",  # UDP only if TCP is refused, since it loses packets.
    "allowed_media_types": "video",
    "buffer_size": "4000000",  # A key frame comes over UDP in one burst.
    # The server has named the codec, so nothing need be decoded to learn about the stream.
    "probesize": "32",
    "fpsprobesize": "0",
}
_STATUSES: dict[type, int] = {
    av.HTTPUnauthorizedError: 401,
    av.HTTPForbiddenError: 403,
    av.HTTPNotFoundError: 404,
}


class RtspCamera:
    """Reads every packet as it comes, and withholds the frames of those that come late."""

    def __init__(self, address: Address, config: CameraConfig) -> None:
        self._address = address
        self._most_late_s = config.most_late_s
        if len(address.url_with_login) - len(address.url) - len(":@") > _MOST_LOGIN_CHARACTERS:
            raise address.error(
                f"has too long a login. Name and password may have {_MOST_LOGIN_CHARACTERS} "
                "characters together, and a symbol counts as three."
            )
        trust = {"ca_file": str(config.ca_file), "tls_verify": "1"} if config.ca_file else {}
        try:
            self._container = av.open(
                address.url_with_login,
                format="rtsp",
                container_options=_OPTIONS | {"tls_verify": "0"} | trust,
                timeout=(_OPEN_TIMEOUT_S, _READ_TIMEOUT_S),
                metadata_errors="replace",
            )
        except av.FFmpegError as error:
            raise self._explain(error) from None  # Its own words hold the password.
        streams = [stream for stream in self._container.streams.video if stream.codec_context]
        if not streams:
            self._container.close()
            raise address.error("sends no video that can be decoded. Set it to H.264.")
        self._packets = self._container.demux(streams[0])
        self._decoder = Decoder(streams[0], _MOST_CATCHING_UP_S)
        self._lateness = Lateness()
        self._fresh_s = time.monotonic()
        self._blind_since_s: float | None = None

    def grab(self) -> None:
        try:
            packet = next(self._packets)
        except av.FFmpegError as error:
            raise self._explain(error) from None
        if not packet.size:
            raise self._address.error("stopped sending frames.")
        now_s = time.monotonic()
        if packet.pts is not None:
            self._lateness.take(float(packet.pts * packet.time_base), now_s)
        self._decoder.add(packet, now_s)
        if not self._is_late():  # Else reading on without decoding is the way to catch up.
            self._fresh_s = now_s
            self._decoder.keep_up()
        elif now_s - self._fresh_s > _BEHIND_S:
            raise self._address.error(
                f"runs over {self._most_late_s:g} s late. Lower its bit rate, or, if its timestamps "
                "are wrong, set most_late_s = inf."
            )

    def retrieve(self, time_s: float) -> Frame | None:
        if self._is_late():
            return None
        frame = self._decoder.frame(time_s)
        self._blind_since_s = None if frame else self._blind_since_s or time_s
        if self._blind_since_s and time_s - self._blind_since_s > _MOST_BLIND_S:
            raise self._address.error(
                f"gave no picture in {_MOST_BLIND_S:g} s. Set it to send a key frame every second."
            )
        return None if self._is_late() else frame

    def close(self) -> None:
        self._container.close()

    def _is_late(self) -> bool:
        return self._lateness.late_s(time.monotonic()) > self._most_late_s

    def _explain(self, error: av.FFmpegError) -> EdgefaceError:
        if status := _STATUSES.get(type(error)):
            return self._address.refusal(status)
        is_silent = isinstance(error, av.ExitError)
        return self._address.unreachable("it is silent" if is_silent else str(error.strerror))
