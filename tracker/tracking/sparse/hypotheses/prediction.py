"""What is expected of a frame, before any of it has been searched."""

from typing import NamedTuple

from tracker.tracking.particles import Poses
from tracker.tracking.sparse.hypotheses.clock import Clock
from tracker.tracking.sparse.hypotheses.motion import States
from tracker.tracking.sparse.hypotheses.particles import Modes, Picture
from tracker.tracking.sparse.scene import SceneChange


class Prediction(NamedTuple):
    clock: Clock
    picture: Picture
    particles: States
    modes: Modes
    drawn: Poses  # one particle's pose, drawn by weight
    rivals: States
    others: States  # the rivals, and the nearby targets of a group
    scene: SceneChange
    waited: int  # frames since the target was last tracked
