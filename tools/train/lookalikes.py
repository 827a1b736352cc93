"""Crops that the trained detector takes for faces and the teacher does not."""

import cv2
import torch

from edgeface.vision.detector import Detector
from tools.train import detector

MOST_PER_PHOTO = 10


def lookalike_crops(data, work, records, side_px, spans):
    model = detector.network().eval()
    model.load_state_dict(torch.load(work / "detector.pt", map_location="cpu")["model"])
    finder = Detector(torch.inference_mode()(lambda batch: model(torch.from_numpy(batch)).numpy()))
    crops = []
    for record in records:
        faces = [detector.placement_of(face) for face in record["faces"]]
        luma = cv2.imread(str(data / record["file"]), cv2.IMREAD_GRAYSCALE)
        found = finder.search(luma, least_score=0.02)
        wrong = [place for place in found if all(place.spans_from(face) > 1.2 for face in faces)]
        crops += [place.crop(luma, side_px, spans) for place in wrong[:MOST_PER_PHOTO]]
    return crops
