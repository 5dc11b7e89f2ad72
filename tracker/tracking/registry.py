"""Trackers by name. A tracker's module, and numba with it, is imported when one is created."""

import pkgutil
from dataclasses import fields, replace
from numbers import Integral
from typing import TYPE_CHECKING

from tracker.errors import InputError
from tracker.tracking import settings as presets

if TYPE_CHECKING:
    from tracker.tracking.base import Tracker
    from tracker.tracking.group.group import Group

_TRACKERS: dict[str, tuple[str, type[presets.Settings]]] = {
    "sparse": ("sparse.tracker:SparseTracker", presets.SparseSettings),
    "paper": ("paper:PaperTracker", presets.PaperSettings),
    "l1": ("baselines.l1:L1Tracker", presets.L1Settings),
    "ivt": ("baselines.ivt:IvtTracker", presets.IvtSettings),
    "omist": ("baselines.omist:OmistTracker", presets.OmistSettings),
    "csrt": ("baselines.opencv:CsrtTracker", presets.Settings),
    "kcf": ("baselines.opencv:KcfTracker", presets.Settings),
}
TRACKER_NAMES = tuple(_TRACKERS)
DEFAULT_TRACKER = "sparse"

_NO_OPENCV = (
    "The trackers need OpenCV 4.10 or later, and there is none here. Run `pip install "
    "opencv-python`, or `pip install opencv-python-headless` on a machine with no screen."
)


def settings_class(name: str) -> type[presets.Settings]:
    if name not in _TRACKERS:
        raise InputError(f"There is no tracker {name!r}; choose from {', '.join(_TRACKERS)}.")
    return _TRACKERS[name][1]


def make_settings(name: str, /, **values: float) -> presets.Settings:
    """The tracker's default settings with `values` put in, checked."""
    known = {spec.name: spec.type for spec in fields(settings_class(name))}
    for key in values:
        if key not in known:
            raise InputError(f"{name} has no setting {key!r}; it has {', '.join(known) or 'none'}.")
    checked = settings_class(name)(**values)
    # A kernel would be compiled again for `lam=1`, or for one of numpy's numbers.
    plain = {key: int(v) if known[key] is int else float(v) for key, v in values.items()}
    return replace(checked, **plain)


def create(name: str = DEFAULT_TRACKER, seed: int = 0, **settings: float) -> "Tracker":
    """Make a tracker, as in `create("paper", seed=1, gamma=1.0)`."""
    checked = make_settings(name, **settings)
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"The seed must be a whole number, 0 or more, not {seed!r}.")
    try:
        kind = pkgutil.resolve_name(f"tracker.tracking.{_TRACKERS[name][0]}")
    except ModuleNotFoundError as error:
        if error.name != "cv2":
            raise
        raise ModuleNotFoundError(_NO_OPENCV, name="cv2") from None
    return kind(checked, seed)


def create_group(seed: int = 0, **settings: float) -> "Group":
    """Make an empty group of targets, each of which the default tracker will follow."""
    checked = create(DEFAULT_TRACKER, seed, **settings).settings
    from tracker.tracking.group.group import Group

    return Group(checked, seed)


def prepare(name: str = DEFAULT_TRACKER) -> None:
    """Compile or load all that the tracker `name` needs, so that no frame stalls after this.

    Any thread may call it, and again at no cost. Without it, the first `init` does the same.
    """
    create(name).prepare()
