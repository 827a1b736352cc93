"""Closed-set trials of any system on one set, with the splits of `edgeface evaluate`."""

import time

import numpy as np

from edgeface.capture.frame import Frame
from edgeface.capture.photo import read_photo
from edgeface.config import Config
from edgeface.errors import PhotoError
from edgeface.identity.recogniser import Models
from edgeface.matchers.base import scores
from edgeface.matchers.published.layers import apply
from edgeface.research.evaluation import choose_training
from edgeface.vision.shot import Shot
from tools.data import datasets


def _photos(data, name):
    paths = datasets.photos(data, name)
    if name == "yaleb":  # Light no harsher than Yale A's, by the angles in the file's name.
        return [p for p in paths if abs(int(p.stem[12:16])) <= 50 and abs(int(p.stem[17:20])) <= 10]
    return paths[::20] if name == "nuaa" else paths


class Trials:
    def __init__(self, data, name, splits):
        models, self.splits = Models(Config()), splits
        self.files, self.shots = [], []
        for path in _photos(data, name):
            try:
                probes = models.faces_in_photo(read_photo(path).frame)
            except PhotoError:
                continue
            self.files.append(path)
            self.shots.append(probes[0].shot if probes else None)
        self.people = np.unique([path.parent.name for path in self.files], return_inverse=True)[1]
        self.found = np.array([shot is not None for shot in self.shots])

    def relight_some(self):
        """Light three photos in ten from one side, for a set that has no such variation."""
        rng = np.random.default_rng(0)
        for row in np.flatnonzero(self.found & (rng.random(len(self.shots)) < 0.3)):
            shot = self.shots[row]
            place, luma = shot.face.place, shot.frame.luma
            across = (
                (np.arange(luma.shape[1]) - place.centre.real) / place.span * rng.choice((-1, 1))
            )
            light = 0.7 + 0.5 * np.tanh(across * rng.uniform(1, 4))
            self.shots[row] = Shot(
                Frame.of((luma * light).clip(0, 255).astype(np.uint8)), shot.face
            )
        return self

    def features(self, system, shots=None):
        blank = system.features(next(filter(None, self.shots)))
        rows = [system.features(shot) if shot else blank for shot in shots or self.shots]
        return np.array(rows, np.float32)

    def choices(self, train):
        for split in range(self.splits):
            yield choose_training(self.people, train, np.random.default_rng([0, split]))

    def hits(self, system, features, training, probes=None):
        """For each photo, whether its nearest training photo is of the same person."""
        enrolled = [row for row in training if self.found[row]]
        labels = np.unique(self.people[enrolled], return_inverse=True)[1]
        layers = system.fit(features[enrolled], labels)
        gallery = apply(layers, features[enrolled])
        templates = apply(layers, features if probes is None else probes)
        nearest = [enrolled[scores(template, gallery).argmax()] for template in templates]
        return (self.people[nearest] == self.people) & self.found

    def rank1(self, system, train, features=None, probes=None):
        """One figure a split."""
        features = self.features(system) if features is None else features
        return np.array(
            [
                np.delete(self.hits(system, features, rows, probes), rows).mean()
                for rows in self.choices(train)
            ]
        )

    def ms_per_face(self, system, train):
        """Features and fitted layers, once the face is marked."""
        rows = [row for row in next(self.choices(train)) if self.found[row]]
        layers = system.fit(
            self.features(system)[rows], np.unique(self.people[rows], return_inverse=True)[1]
        )
        shots, began = list(filter(None, self.shots)), time.process_time()
        for shot in shots:
            apply(layers, system.features(shot).astype(np.float32)[None])
        return (time.process_time() - began) * 1000 / len(shots)
