"""A frame's neighbourhood of one pose, as the filter, the colours and the templates read it."""

from typing import NamedTuple

from tracker.tracking.base import Floats
from tracker.tracking.particles import Poses
from tracker.tracking.sparse.appearance.features import Colours


class View(NamedTuple):
    pose: Poses
    features: Floats  # (rows, columns, channels) of cells
    colours: Colours
    spectrum: Floats
