"""Zhou, Lu and Yang's online multiple support instance tracker (2011).

IVT weighs the particles. Bags of patches on and around the target train a multiple-instance
classifier, whose support instances choose the particle whenever IVT has no clear favourite.
"""

import itertools
import math

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linprog

from tracker.tracking.base import Floats, Image
from tracker.tracking.baselines.hog import gradient_histograms
from tracker.tracking.baselines.ivt import PATCH_SIDE, IvtTracker
from tracker.tracking.particles import X, Y
from tracker.tracking.settings import OmistSettings
from tracker.tracking.subspace import dot_products

BAG_SIZE = 65
NEGATIVE_RING_PX = (39, 50)
FRAMES_PER_TRAINING = 10
SIMILARITY_SCALE = 5e5
SVM_PENALTY = 1.45
CLASS_WEIGHT = 0.5  # of a missed bag, positive or negative
CLEAR_FAVOURITE = 0.8


class OmistTracker(IvtTracker[OmistSettings]):
    kernels = "omist"

    def _learn_first(self, frame: Image) -> None:
        super()._learn_first(frame)
        self._bags: list[Floats] = []  # positive and negative in turn
        self._supports = np.empty((0, 0), np.float32)
        self._support_weights = np.empty(0)

    def _choose(self, frame: Image, patches: Floats) -> int:
        weights, chosen = self._filter.weights, self._filter.best()
        likeliest = np.argsort(-weights, kind="stable")[:BAG_SIZE]
        if len(self._supports) and weights[chosen] < CLEAR_FAVOURITE:
            distances = _squared_distances(self._supports, _describe(patches))
            likeness = np.exp(-distances.min(axis=1) / SIMILARITY_SCALE, dtype=np.float64)
            votes = np.bincount(distances.argmin(axis=1), self._support_weights * likeness)
            if votes.max() > 0:
                chosen = int(votes.argmax())
        self._bags += [_describe(patches[likeliest]), _describe(self._surroundings(frame, chosen))]
        if len(self._bags) == 2 * FRAMES_PER_TRAINING:
            self._train()
        return chosen

    def _surroundings(self, frame: Image, chosen: int) -> Floats:
        count = min(BAG_SIZE, self.settings.particles)
        distances = self._rng.uniform(*NEGATIVE_RING_PX, count)
        directions = self._rng.uniform(0, math.tau, count)
        poses = np.tile(self._filter.poses[chosen], (count, 1))
        poses[:, X] += distances * np.cos(directions)
        poses[:, Y] += distances * np.sin(directions)
        return self._sampler.sample(frame, poses)

    def _train(self) -> None:
        labels = np.tile([1.0, -1.0], FRAMES_PER_TRAINING)
        weights = one_norm_svm(embed(self._bags), labels)
        support = weights.nonzero()
        self._supports, self._support_weights = np.vstack(self._bags)[support], weights[support]
        self._bags = []


def _describe(patches: Floats) -> Floats:
    return 255 * gradient_histograms(patches.reshape(-1, PATCH_SIDE, PATCH_SIDE))


def _squared_distances(first: Floats, second: Floats) -> Floats:
    lengths = (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1)
    return lengths - 2 * dot_products(first, second)


def embed(bags: list[Floats]) -> NDArray[np.float64]:
    """A row for each bag: how like each instance of every bag its nearest member is."""
    nearest = np.zeros((len(bags), len(bags), len(bags[0])))
    for i, j in itertools.combinations(range(len(bags)), 2):
        distances = _squared_distances(bags[i], bags[j])
        nearest[i, j], nearest[j, i] = distances.min(axis=0), distances.min(axis=1)
    return np.exp(-nearest / SIMILARITY_SCALE).reshape(len(bags), -1)


def one_norm_svm(features: NDArray[np.float64], labels: NDArray[np.float64]) -> NDArray[np.float64]:
    """The w that, with a free offset, minimises the weighted hinge loss plus a multiple of ‖w‖₁."""
    margins = labels[:, None] * np.hstack([features, -features])
    # A weight stays zero if all the loss that it could save would not pay its penalty.
    useful = CLASS_WEIGHT * margins.clip(min=0).sum(axis=0) > SVM_PENALTY
    count = useful.sum()
    terms = np.column_stack([margins[:, useful], labels, -labels, np.eye(len(labels))])
    costs = np.repeat([SVM_PENALTY, 0, CLASS_WEIGHT], [count, 2, len(labels)])
    solution = linprog(costs, -terms, -np.ones(len(labels)), options={"presolve": False})
    parts = np.zeros(len(useful))
    if solution.success:
        parts[useful] = solution.x[:count]
    positive, negative = parts.reshape(2, -1)
    return positive - negative
