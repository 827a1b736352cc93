"""Reads a photo of any ordinary kind, upright and small enough to search."""

import os
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
import pi_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from edgeface.capture.frame import Frame
from edgeface.errors import PhotoError

MOST_BYTES = 200_000_000
MOST_PIXELS = 120_000_000
_WORKING_SIDE_PX = 1400
_STRIP_PX = 128  # Pillow copies twice over whatever it hands to numpy at once.
# Pillow knows many more, and starts other programs for some.
_FORMATS = ("JPEG", "PNG", "HEIF", "WEBP", "AVIF", "TIFF", "BMP", "GIF", "PPM")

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
        with Image.open(file, formats=_FORMATS) as image:
            if image.width * image.height > MOST_PIXELS:
                raise Image.DecompressionBombError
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


def _decode(image: Image.Image) -> Photo:
    longest_px = max(image.size)
    factor = max(longest_px // _WORKING_SIDE_PX, 1)
    image.draft(None, (max(image.width // factor, 1), max(image.height // factor, 1)))
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I"):  # Pillow would clip 16 bits to 8, not scale them.
        levels = np.asarray(image)
        image = Image.fromarray((levels * (255 / max(levels.max(), 255))).astype(np.uint8))
    elif image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "grey"), image.convert("RGBA"))
    if image.mode != "RGB":  # Each step is skipped where it would only make a copy.
        image = image.convert("RGB")
    if (factor := max(image.size) // _WORKING_SIDE_PX) > 1:
        image = image.reduce(factor)
    width, height = image.size
    bgr = np.empty((height, width, 3), np.uint8)
    for top in range(0, height, _STRIP_PX):
        strip = np.asarray(image.crop((0, top, width, min(top + _STRIP_PX, height))))
        cv2.cvtColor(strip, cv2.COLOR_RGB2BGR, bgr[top : top + _STRIP_PX])
    return Photo(Frame.of(bgr), longest_px / max(width, height))
