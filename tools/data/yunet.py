"""OpenCV's YuNet, as a teacher and as the benchmark's peer."""

import cv2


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
