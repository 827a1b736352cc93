"""Reads a photo of any ordinary kind, upright and small enough to search."""

import os
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
import pi_heif
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from edgeface.capture.frame import Frame
from edgeface.errors import PhotoError

MOST_BYTES = 200_000_000
MOST_PIXELS = 120_000_000
_WORKING_SIDE_PX = 1400
_STRIP_PX = 128  # Pillow copies twice over whatever it hands to numpy at once.
_MOST_SIDE_PX = 65_535
_MOST_DECODING_BYTES = 420_000_000  # Enough for a phone's 50 megapixels, in a form that phones use.
# What each decoder holds for a pixel. Pillow knows many more, and starts other programs for some.
_BYTES_A_PIXEL = {
    "JPEG": 1, "PNG": 8, "HEIF": 8, "WEBP": 16, "AVIF": 10, "TIFF": 12, "BMP": 8, "GIF": 8, "PPM": 8,
}  # fmt: skip
_PROGRESSIVE_BYTES_A_PIXEL = 8

pi_heif.register_heif_opener()
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)

PhotoFile = str | os.PathLike[str] | BinaryIO


@dataclass(frozen=True)
class Photo:
    frame: Frame
    scale: float  # Pixels of the upright original in one pixel of the frame.


def read_photo(file: PhotoFile) -> Photo:
    try:
        if isinstance(file, str | os.PathLike) and Path(file).stat().st_size > MOST_BYTES:
            raise PhotoError("too_large", f"the file is larger than {MOST_BYTES // 10**6} MB")
        with Image.open(file, formats=list(_BYTES_A_PIXEL)) as image:
            _check_size(image)
            return _decode(image)
    except Image.DecompressionBombError:
        message = f"the photo has more than {MOST_PIXELS // 10**6} megapixels"
        raise PhotoError("too_large", message) from None
    except UnidentifiedImageError:
        message = "not a photo (JPEG, PNG, HEIC, WebP, AVIF, TIFF, BMP, GIF and PGM are read)"
        raise PhotoError("not_a_photo", message) from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or f"the file is damaged ({str(error).strip()})"
        raise PhotoError("unreadable", cause) from error


def _check_size(image: Image.Image) -> None:
    if image.width * image.height > MOST_PIXELS:
        raise Image.DecompressionBombError
    if max(image.size) > _MOST_SIDE_PX:
        raise PhotoError("too_large", f"the photo is over {_MOST_SIDE_PX:,} pixels long")
    # Only a plain JPEG can be made smaller as it is read. A phone's may be filed as MPO.
    kind, bytes_each = image.format, _BYTES_A_PIXEL.get(image.format or "", 1)
    if image.info.get("progressive"):
        kind, bytes_each = "progressive JPEG", _PROGRESSIVE_BYTES_A_PIXEL
    if image.width * image.height * bytes_each > _MOST_DECODING_BYTES:
        most = _MOST_DECODING_BYTES // bytes_each // 10**6
        message = f"a {kind} may have {most} megapixels; save it smaller, or as a plain JPEG"
        raise PhotoError("too_large", message)


def _in_rgb(image: Image.Image, white: int) -> Image.Image:
    if image.mode.startswith("I"):  # Pillow would clip 16 bits to 8, not scale them.
        image = Image.fromarray((np.asarray(image) * (255 / white)).astype(np.uint8))
    elif image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "grey"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _strips(image: Image.Image, rows: int) -> Iterator[tuple[int, Image.Image]]:
    for top in range(0, image.height, rows):
        yield top, image.crop((0, top, image.width, min(top + rows, image.height)))


def _small_rgb(image: Image.Image) -> Image.Image:
    """A strip at a time, so that a large photo is never held twice."""
    white = 255
    if image.mode.startswith("I"):
        white = max(white, *(np.asarray(strip).max() for _, strip in _strips(image, _STRIP_PX)))
    factor = max(image.size) // _WORKING_SIDE_PX
    if factor <= 1:
        return _in_rgb(image, white)
    small = Image.new("RGB", (-(-image.width // factor), -(-image.height // factor)))
    for top, strip in _strips(image, max(_STRIP_PX // factor, 1) * factor):
        small.paste(_in_rgb(strip, white).reduce(factor), (0, top // factor))
    return small


def _decode(original: Image.Image) -> Photo:
    longest_px = max(original.size)
    factor = max(longest_px // _WORKING_SIDE_PX, 1)
    original.draft(None, (max(original.width // factor, 1), max(original.height // factor, 1)))
    original.load()
    image = _small_rgb(original)
    orientation = ExifTags.Base.Orientation
    image.getexif()[orientation] = original.getexif().get(orientation, 1)
    ImageOps.exif_transpose(image, in_place=True)
    width, height = image.size
    bgr = np.empty((height, width, 3), np.uint8)
    for top, strip in _strips(image, _STRIP_PX):
        cv2.cvtColor(np.asarray(strip), cv2.COLOR_RGB2BGR, bgr[top : top + _STRIP_PX])
    return Photo(Frame.of(bgr), longest_px / max(width, height))
