"""Draws what `identify` found."""

from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

from edgeface.api import FoundFace
from edgeface.capture.photo import Photo

_NAMED, _UNKNOWN = "#15803d", "#b45309"


def annotate(photo: Photo, faces: Sequence[FoundFace]) -> Image.Image:
    image = Image.fromarray(photo.frame.bgr[..., ::-1])
    draw = ImageDraw.Draw(image)
    for face in faces:
        x, y, width, height = (value / photo.scale for value in face.box)
        colour, stroke = _NAMED if face.name else _UNKNOWN, max(round(width / 70), 1)
        draw.rectangle((x, y, x + width, y + height), outline=colour, width=stroke)
        for point in face.points.values():
            draw.circle((point[0] / photo.scale, point[1] / photo.scale), stroke, colour)
        label, font = face.name or "unknown", _font(max(width / 7, 11))
        _, _, right, bottom = draw.textbbox((0, 0), label, font)
        top = min(y + height, image.height - bottom - 4)
        draw.rectangle((x, top, x + right + 6, top + bottom + 4), fill=colour)
        draw.text((x + 3, top + 1), label, "white", font)
    return image


def _font(size: float) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    try:
        return ImageFont.truetype("DejaVuSans.ttf", size)
    except OSError:  # Pillow's own has Latin letters only.
        return ImageFont.load_default(size)
