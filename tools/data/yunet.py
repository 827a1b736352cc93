"""OpenCV's YuNet, as a teacher and as the benchmark's peer."""

import cv2

from edgeface.arrays import Picture
from edgeface.vision.geometry import Placement


def create_yunet(data, threshold=0.4):
    model = data / "teachers/face_detection_yunet_2023mar.onnx"
    return cv2.FaceDetectorYN.create(str(model), "", (320, 320), threshold)


def find_faces(yunet, image, side_px, margin):
    """Rows of box (4), five points (10) and score, in the image's pixels."""
    scale = side_px / max(image.shape[:2])
    small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    small = cv2.copyMakeBorder(small, margin, margin, margin, margin, cv2.BORDER_CONSTANT)
    yunet.setInputSize(small.shape[1::-1])
    rows = yunet.detect(small)[1]
    if rows is None:
        return []
    rows[:, :2] -= margin
    rows[:, 4:14] -= margin
    rows[:, :14] /= scale
    return rows


def score_at(yunet: cv2.FaceDetectorYN, bgr: Picture, place: Placement) -> float:
    """How sure YuNet is of a face at a place that edgeface found, from 0 to 1."""
    side_px, spans = 96, 5
    yunet.setInputSize((side_px, side_px))
    rows = yunet.detect(place.crop(bgr, side_px, spans))[1]
    return 0.0 if rows is None else float(rows[:, 14].max())
