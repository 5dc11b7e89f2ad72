"""sparsetrack: follow a box through video.

model = tracker.create("sparse", seed=0)
model.init(frame, (x, y, w, h))
estimate = model.update(next_frame)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tracker.errors import InputError
from tracker.estimate import Estimate, State
from tracker.tracking.registry import DEFAULT_TRACKER, TRACKER_NAMES, create, create_group, prepare

if TYPE_CHECKING:
    from tracker.tracking.base import Tracker
    from tracker.tracking.group.group import Group

__all__ = [
    "DEFAULT_TRACKER",
    "TRACKER_NAMES",
    "Estimate",
    "Group",
    "InputError",
    "State",
    "Tracker",
    "create",
    "create_group",
    "prepare",
]

# These load numpy and numba, so they are imported when they are first asked for.
_MODULES = {"Tracker": "tracker.tracking.base", "Group": "tracker.tracking.group.group"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
