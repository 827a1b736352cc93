"""Writes H.264 as a camera does: a key frame every second, and no reordered frames."""

from collections.abc import Iterable
from pathlib import Path

import av

from edgeface.arrays import Picture

_AS_A_CAMERA = {"preset": "veryfast", "bf": "0", "sc_threshold": "0", "threads": "1"}


def write_h264(
    path: Path, pictures: Iterable[Picture], fps: int, codec: str = "libx264", **options: str
) -> Path:
    """From grey or BGR pictures. The options are the encoder's."""
    leading_index = {"movflags": "faststart"} if path.suffix == ".mp4" else {}
    with av.open(path, "w", container_options=leading_index) as file:
        stream = file.add_stream(codec, fps, _AS_A_CAMERA | {"g": str(fps)} | options)
        for picture in pictures:
            if not stream.codec_context.is_open:
                stream.height, stream.width = picture.shape[:2]
            frame = av.VideoFrame.from_ndarray(picture, "gray" if picture.ndim == 2 else "bgr24")
            file.mux(stream.encode(frame.reformat(format="yuv420p", dst_color_range="MPEG")))
        file.mux(stream.encode())
    return path
