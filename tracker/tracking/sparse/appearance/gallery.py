"""Whose a view is, by coding the network's descriptor against the target's and the rivals'.

The coder shares a descriptor out among the stored ones. What the target has in common with its
rivals is explained by either, so the target's share rests on what tells them apart.
"""

import math
from typing import NamedTuple

import numpy as np

from tracker.tracking.base import Floats
from tracker.tracking.settings import SparseSettings
from tracker.tracking.sparse.appearance.coder import Coder
from tracker.tracking.sparse.parameters import Parameters

OWN, RIVAL = 24, 40  # atoms
EARLY = 6  # of the target's, which are never replaced: only they are surely free of a mistake


class Likeness(NamedTuple):
    """Cosines are with the nearest atom of each kind."""

    share: float  # the target's part of the code, less the rivals'
    first: float
    early: float
    own: float
    margin: float  # `own`, less the same for the rivals
    clear_margin: float  # the same, or its lead over any stranger if that is less; at most 1


class Gallery:
    def __init__(
        self, first: Floats, coder: type[Coder], settings: SparseSettings, parameters: Parameters
    ) -> None:
        self._parameters = parameters
        self._atoms = np.zeros((OWN + RIVAL, len(first)), np.float32)
        self._atoms[0] = self.latest = first
        self._coder = coder(
            self._atoms, slice(0, OWN + RIVAL), settings, parameters, parameters.ridge
        )
        self._renewed, self._count = np.zeros(OWN + RIVAL), 1
        self.rivals_met = 0
        self.distinct = 1.0  # one less the largest cosine between an early view and a rival's

    def compare(self, descriptor: Floats) -> Likeness:
        code, cosines = self._coder.explain(descriptor).code, (self._atoms @ descriptor).tolist()
        p, own, parts = self._parameters, max(cosines[:OWN]), code.tolist()
        share = (sum(parts[:OWN]) - sum(parts[OWN:])) / (sum(parts) + 1e-6)
        margin = own - max(cosines[OWN:])
        clear = math.tanh(min(margin, own - p.recognised_above) / p.clear_margin)
        return Likeness(share, cosines[0], max(cosines[:EARLY]), own, margin, clear)

    def resemblance(self, descriptor: Floats, only_early: bool = False) -> float:
        """A quick measure of how much a descriptor is the target's, by its early and all views."""
        cosines = (self._atoms[:OWN] @ descriptor).tolist()
        early = max(cosines[:EARLY])
        return early if only_early else (early + max(cosines)) / 2

    def add_own(self, descriptor: Floats) -> None:
        self.latest = descriptor
        self._add(descriptor, 0, OWN, EARLY)

    def add_rival(self, descriptor: Floats) -> None:
        self.rivals_met += 1
        self.add_neighbour(descriptor)

    def add_neighbour(self, descriptor: Floats) -> None:
        """Another target of a group. It is accounted for, so it makes no stranger likelier."""
        self._add(descriptor, OWN, OWN + RIVAL, OWN)

    def anchor(self, descriptor: Floats) -> None:
        """This is surely the target. It takes the first one's place, and no rival looks like it."""
        self.add_own(self._atoms[0].copy())
        self._put(0, descriptor)
        for row in np.flatnonzero(self._atoms[OWN:] @ descriptor > self._parameters.known_above):
            self._put(OWN + int(row), 0 * descriptor)
        self.latest = descriptor

    def _add(self, descriptor: Floats, start: int, stop: int, replaceable: int) -> None:
        """A new look takes an empty row, or that of the atom that has gone unmatched longest."""
        cosines = self._atoms[start:stop] @ descriptor
        row = start + int(cosines.argmax())
        if cosines[row - start] < self._parameters.known_above:
            first = start if (cosines == 0).any() else replaceable
            row = max(first, 1) + int(self._renewed[max(first, 1) : stop].argmin())
            self._put(row, descriptor)
        self._count += 1
        self._renewed[row] = self._count

    def _put(self, row: int, descriptor: Floats) -> None:
        self._atoms[row] = descriptor
        self._coder.refresh(row)
        self.distinct = 1 - float((self._atoms[:EARLY] @ self._atoms[OWN:].T).max())
