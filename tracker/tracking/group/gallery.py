"""Whose a patch is, by coding it against all its claimants' templates at once.

Each tracker describes the picture in a basis of its own, so these templates are plain colours.
"""

from collections.abc import Sequence

import numpy as np

from tracker.estimate import Box
from tracker.tracking.base import Floats, Image
from tracker.tracking.settings import SparseSettings
from tracker.tracking.sparse.coder import Coder
from tracker.tracking.sparse.pixels import sample

SIDE = 16  # points
TEMPLATES = 5  # the first view and the latest others
RENEW_EVERY = 8  # frames in the clear
TRIVIAL_THRESHOLD = 2.8  # usual residuals
ALIKE = 0.05  # a misfit that two views of one thing may have
ODDS = 3.0  # for each factor of e between two claimants' misfits

_OUTWARDS = np.linspace(-1, 1, SIDE) ** 2
_WEIGHTS = np.exp(-1.5 * (_OUTWARDS[:, None] + _OUTWARDS)).astype(np.float32)


class Gallery:
    def __init__(self, frame: Image, box: Box) -> None:
        self.templates = _patch(frame, box)[None]
        self._views = 0

    def learn(self, frame: Image, box: Box) -> None:
        """The target is in `box`, and nothing else is."""
        self._views += 1
        if self._views % RENEW_EVERY == 0:
            kept = self.templates
            self.templates = np.vstack([kept[0], kept[1:][2 - TEMPLATES :], _patch(frame, box)])


def likenesses(
    frame: Image, box: Box, galleries: Sequence[Gallery], settings: SparseSettings
) -> list[float]:
    """Log-odds for each claimant beside the best one: about 0 where looks cannot tell."""
    # In another memory order, the coder would be compiled again.
    atoms = np.ascontiguousarray(np.vstack([each.templates for each in galleries]))
    patch = _patch(frame, box)
    account = Coder(atoms, slice(0, len(atoms)), settings, TRIVIAL_THRESHOLD).explain(patch)
    visible, misfits = _unit(patch - account.trivial), []
    codes = np.split(account.code, np.cumsum([len(each.templates) for each in galleries[:-1]]))
    for gallery, code in zip(galleries, codes, strict=True):
        # Between equal templates a sparse code picks one, so the other still gets its best single.
        fit = max(_unit(code @ gallery.templates) @ visible, (gallery.templates @ visible).max(), 0)
        misfits.append(1 - float(fit) ** 2 + ALIKE)
    return (ODDS * np.log(min(misfits) / np.array(misfits))).tolist()


def _patch(frame: Image, box: Box) -> Floats:
    """Half of its mean level stays in it: a dark coat and a light one are both plain."""
    x, y, w, h = box
    planes = sample(frame, x + w / 2, y + h / 2, (w / SIDE, 0.0, 0.0, h / SIDE), SIDE, SIDE)
    return _unit(((planes - (planes.mean() + 128) / 2) * _WEIGHTS).reshape(-1))


def _unit(vector: Floats) -> Floats:
    return (vector / np.sqrt(vector @ vector + 1e-9)).astype(np.float32)
