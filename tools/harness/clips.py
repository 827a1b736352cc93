"""Made-up video, and running the real daemon on it."""

import threading

import cv2
import numpy as np

from edgeface.capture.frame import EndOfVideo, Frame
from edgeface.runtime.daemon import Daemon


class Clip:
    """A source of (time, picture) pairs. A picture may be a function, called only if it is needed."""

    is_live = False

    def __init__(self, timed_pictures):
        self._pictures = iter(timed_pictures)
        self._time_s = 0.0

    def now_s(self):
        return self._time_s

    def read(self, not_before_s):
        for time_s, picture in self._pictures:
            self._time_s = time_s
            if self._time_s >= not_before_s:
                if picture is None:  # As from a camera whose next frame is late.
                    return None
                return Frame.of(picture() if callable(picture) else picture, self._time_s)
        raise EndOfVideo

    def close(self):
        pass


def watch(config, timed_pictures, models=None, prepare=lambda daemon: None):
    """Every event, each with the time in the clip at which it came."""
    clip, events = Clip(timed_pictures), []
    with Daemon(config, source=clip, models=models) as daemon:
        daemon.outputs.add_sink(lambda entry: events.append((clip.now_s(), entry.event)))
        prepare(daemon)
        daemon.run(threading.Event())
    return events


def write_video(path, pictures, fps):
    writer = None
    for picture in pictures:
        bgr = picture if picture.ndim == 3 else cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR)
        if writer is None:
            codec = cv2.VideoWriter_fourcc(*"MJPG")
            writer = cv2.VideoWriter(str(path), codec, fps, bgr.shape[1::-1])
        writer.write(bgr)
    writer.release()


def turned(picture, depth, centre_x, degrees):
    """The picture as a surface with that depth towards the camera, turned about the vertical."""
    angle = np.radians(degrees)
    columns = np.arange(picture.shape[1], dtype=np.float32)
    lands = centre_x + (columns - centre_x) * np.cos(angle) + depth * np.sin(angle)
    # Where the surface folds over itself, the nearer part hides the rest.
    if angle >= 0:
        lands = np.maximum.accumulate(lands, 1)
    else:
        lands = np.minimum.accumulate(lands[:, ::-1], 1)[:, ::-1]
    across = np.array([np.interp(columns, row, columns) for row in lands], np.float32)
    down = np.broadcast_to(np.arange(len(picture), dtype=np.float32)[:, None], across.shape)
    return cv2.remap(picture, across, down.copy(), cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)


def held_flat(picture, centre, yaw_deg=0.0, pitch_deg=0.0, roll_deg=0.0, shift=0j, zoom=1.0):
    """The picture as a rigid card in front of a pinhole camera."""
    focal = picture.shape[1] * 1.1
    rotation = cv2.Rodrigues(np.radians([pitch_deg, yaw_deg, roll_deg]))[0]
    pose = np.column_stack([rotation[:, :2], [shift.real, shift.imag, focal / zoom]])
    camera = np.array([[focal, 0, centre.real], [0, focal, centre.imag], [0, 0, 1]])
    to_centre = np.array([[1, 0, -centre.real], [0, 1, -centre.imag], [0, 0, 1]])
    size = picture.shape[1::-1]
    return cv2.warpPerspective(
        picture, camera @ pose @ to_centre, size, borderMode=cv2.BORDER_REPLICATE
    )
