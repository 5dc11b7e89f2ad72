"""What is expected of a frame, before any of it has been searched."""

from typing import NamedTuple

from tracker.tracking.particles import ANGLE, Poses
from tracker.tracking.sparse.hypotheses.clock import Clock
from tracker.tracking.sparse.hypotheses.motion import WEIGHT, States
from tracker.tracking.sparse.hypotheses.particles import Modes, Picture
from tracker.tracking.sparse.scene import SceneChange


class Prediction(NamedTuple):
    clock: Clock
    picture: Picture
    particles: States
    modes: Modes
    draw: float  # from 0 to 1
    rivals: States
    others: States  # the rivals, and the nearby targets of a group
    scene: SceneChange
    waited: int  # frames since the target was last tracked

    @property
    def drawn(self) -> Poses:
        """One particle's pose, drawn by weight."""
        row = self.particles[:-1, WEIGHT].cumsum().searchsorted(self.draw)
        return self.particles[row, : ANGLE + 1]
