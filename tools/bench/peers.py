"""The peers, each used as its own sample does. As a command, OpenCV's enrols photos."""

import sys
from pathlib import Path

import cv2
import numpy as np

from tools.data.yunet import create_yunet

WIDTH_PX = 160


def plain_sface(args):
    """The published graph with its weights unpacked, which is what OpenCV runs fastest."""
    from edgeface.matchers.sface_graph import prepare

    path = args.work / "sface-plain.onnx"
    if not path.exists():
        path.write_bytes(prepare(args.sface.read_bytes(), keep_prelu=True))
    return path


def _small(bgr, width_px=WIDTH_PX):
    scale = width_px / bgr.shape[1]
    return cv2.resize(bgr, None, fx=scale, fy=scale), scale


class OpenCV:
    def __init__(self, data, sface):
        cv2.setNumThreads(1)
        self._yunet = create_yunet(data, 0.8)
        self._sface = cv2.FaceRecognizerSF.create(str(sface), "")

    def __call__(self, bgr):
        """A vector for each face."""
        small, scale = _small(bgr)
        self._yunet.setInputSize(small.shape[1::-1])
        faces = self._yunet.detect(small)[1]
        crops = [] if faces is None else [self._sface.alignCrop(bgr, row / scale) for row in faces]
        return [self._sface.feature(crop)[0] for crop in crops]


def dlib(bgr, width_px):
    import face_recognition
    from dlib import DLIB_USE_BLAS

    if not DLIB_USE_BLAS:
        raise SystemExit("This dlib has no BLAS, which triples its time. Use conda-forge's.")
    rgb = cv2.cvtColor(_small(bgr, width_px)[0], cv2.COLOR_BGR2RGB)
    return face_recognition.face_encodings(rgb, face_recognition.face_locations(rgb))


def main():
    data, sface, photos, out = map(Path, sys.argv[1:])
    peer = OpenCV(data, sface)
    files = sorted(photos.glob("*/*"))
    np.save(out, [vector for file in files for vector in peer(cv2.imread(str(file)))[:1]])


if __name__ == "__main__":
    main()
