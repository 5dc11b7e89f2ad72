"""The boxes to draw on one frame: those that were worked out for it, and no others."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tracker.estimate import Estimate
from tracker.project.project import Project

TRAIL_FRAMES = 45
MOST_TRAILS = 20  # with more targets, only the selected one has a trail
TRUTH = "truth"


@dataclass(frozen=True)
class Sighting:
    target: str
    tracker: str  # or TRUTH
    estimate: Estimate
    trail: NDArray[np.float64]  # (n, 2) centres up to this frame


def sightings(project: Project, frame: int, selected: str | None = None) -> list[Sighting]:
    """In the order to draw them, with the main tracker's last."""
    document, no_trail = project.document, np.empty((0, 2))
    found = [
        Sighting(target.name, TRUTH, Estimate(box), no_trail)
        for target in document.targets
        if target.truth and (box := target.truth.box_at(frame))
    ]
    for tracker in reversed(document.trackers):
        for target in document.targets:
            estimate = project.estimate_at(target.name, tracker, frame)
            placed = not target.mark_at(frame) and target.correction_at(frame)
            if placed and tracker == document.main_tracker:
                estimate = Estimate(placed.box)  # it is known before the tracker has loaded
            if estimate:
                trail = no_trail
                if len(document.targets) <= MOST_TRAILS or target.name == selected:
                    trail = project.trail(target.name, tracker, frame, TRAIL_FRAMES)
                found.append(Sighting(target.name, tracker, estimate, trail))
    return found
