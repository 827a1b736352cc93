"""Cameras that send JPEGs over HTTP: an endless response (MJPEG), or one for each request."""

import io
import time
from collections.abc import Generator, Iterator

import cv2
import numpy as np
import requests
import urllib3
from PIL import Image
from requests.auth import HTTPBasicAuth, HTTPDigestAuth

from edgeface.arrays import Picture
from edgeface.capture.address import Address
from edgeface.capture.frame import MOST_PIXELS, Frame
from edgeface.capture.jpeg_stream import JpegSplitter
from edgeface.config import CameraConfig

_TIMEOUT_S = 5.0
_MOST_REQUESTS_A_SECOND = 10
_MOST_UNREADABLE = 20
_CHUNK_BYTES = 1 << 18
_STALL_GAPS = 4  # Times the last gap between pictures.


class HttpCamera:
    """Keeps each JPEG as it came, and decodes only those that are looked at."""

    def __init__(self, address: Address, config: CameraConfig) -> None:
        self._address = address
        self._config = config
        self._session = requests.Session()
        self._session.trust_env = False  # A proxy would see the pictures and the login.
        self._session.verify = str(config.ca_file) if config.ca_file else True
        self._jpegs = self._fetch_again_and_again()
        self._jpeg = b""
        self._unreadable = 0

    def grab(self) -> None:
        try:
            self._jpeg = next(self._jpegs)
        except requests.exceptions.SSLError as error:
            raise self._address.error(
                "has no certificate that is trusted for that address. Give its own as ca_file."
            ) from error
        except (requests.Timeout, urllib3.exceptions.TimeoutError) as error:
            raise self._address.unreachable(f"nothing came for {_TIMEOUT_S:g} s") from error
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            # Their own words hold the path, which may hold a password.
            raise self._address.unreachable("the connection failed") from error

    def retrieve(self, time_s: float) -> Frame | None:
        jpeg = self._jpeg
        try:
            luma = _decode(jpeg, "L")
        except (OSError, ValueError, Image.DecompressionBombError) as error:
            self._unreadable += 1
            if self._unreadable >= _MOST_UNREADABLE:
                raise self._address.error(
                    f"sends pictures that are damaged, or over {MOST_PIXELS // 10**6} megapixels."
                ) from error
            return None
        self._unreadable = 0
        return Frame(luma, lambda: cv2.cvtColor(_decode(jpeg, "RGB"), cv2.COLOR_RGB2BGR), time_s)

    def close(self) -> None:
        self._jpegs.close()
        self._session.close()

    def _fetch_again_and_again(self) -> Generator[bytes]:
        every_s = 1 / min(self._config.fps, _MOST_REQUESTS_A_SECOND)
        while True:
            asked_s = time.monotonic()
            with self._request() as response:
                yield from self._fresh_jpegs(response)
            time.sleep(max(asked_s + every_s - time.monotonic(), 0))

    def _request(self) -> requests.Response:
        response = self._get()
        # The password goes out only in the form that is asked for: a digest does not reveal it.
        if response.status_code == 401 and self._address.login and not self._session.auth:
            response.close()
            username, password = self._address.login
            if "digest" in response.headers.get("WWW-Authenticate", "").lower():
                self._session.auth = HTTPDigestAuth(username, password)
            else:
                self._session.auth = HTTPBasicAuth(username.encode(), password.encode())
            response = self._get()
        if response.status_code == 200:
            return response
        response.close()
        if response.is_redirect:
            raise self._address.error("redirects to another address. Give that one as the source.")
        raise self._address.refusal(response.status_code)

    def _get(self) -> requests.Response:
        return self._session.get(
            self._address.url,
            headers={"Accept-Encoding": "identity", "Cache-Control": "no-cache"},
            stream=True,
            timeout=_TIMEOUT_S,
            allow_redirects=False,
        )

    def _fresh_jpegs(self, response: requests.Response) -> Iterator[bytes]:
        """Ends at a stall, since all that has queued behind one is late."""
        splitter, most_late_s = JpegSplitter(), self._config.most_late_s
        last_s, gap_s = None, _TIMEOUT_S
        while chunk := response.raw.read1(_CHUNK_BYTES):
            now_s = time.monotonic()
            if not splitter.is_in_picture:
                began_s = now_s
            if not (jpegs := splitter.feed(chunk)):
                continue
            has_stalled = last_s and now_s - last_s > max(most_late_s, _STALL_GAPS * gap_s)
            if has_stalled or now_s - began_s > most_late_s:
                return
            last_s, gap_s, began_s = now_s, now_s - last_s if last_s else gap_s, now_s
            yield jpegs[-1]
        if last_s is None:
            raise self._address.error(
                "gives no JPEG there. Use the address of its stream or snapshot, not of its page."
            )


def _decode(jpeg: bytes, mode: str) -> Picture:
    with Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as image:
        if image.width * image.height > MOST_PIXELS:
            raise Image.DecompressionBombError
        image.draft(mode, None)  # For grey, the colour is then never worked out.
        return np.asarray(image if image.mode == mode else image.convert(mode))
