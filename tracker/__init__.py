"""sparsetrack: follow a box through video.

model = tracker.create("sparse", seed=0)
model.init(frame, (x, y, w, h))
estimate = model.update(next_frame)
"""

from tracker.errors import InputError
from tracker.estimate import Estimate, State
from tracker.tracking.registry import DEFAULT_TRACKER, TRACKER_NAMES, create, create_group, prepare

__all__ = [
    "DEFAULT_TRACKER",
    "TRACKER_NAMES",
    "Estimate",
    "InputError",
    "State",
    "create",
    "create_group",
    "prepare",
]
