"""Trackers by name. A tracker's module, and numba with it, is imported when one is created."""

import pkgutil
from dataclasses import fields
from functools import cache
from numbers import Integral
from typing import TYPE_CHECKING

from tracker.errors import InputError
from tracker.tracking import settings as presets

if TYPE_CHECKING:
    from tracker.tracking.base import Tracker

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


def settings_class(name: str) -> type[presets.Settings]:
    if name not in _TRACKERS:
        raise InputError(f"There is no tracker {name!r}; choose from {', '.join(_TRACKERS)}.")
    return _TRACKERS[name][1]


def make_settings(name: str, **values: float) -> presets.Settings:
    """The tracker's default settings with `values` put in, checked."""
    known = [spec.name for spec in fields(settings_class(name))]
    for key in values:
        if key not in known:
            raise InputError(f"{name} has no setting {key!r}; it has {', '.join(known) or 'none'}.")
    return settings_class(name)(**values)


def create(name: str = DEFAULT_TRACKER, seed: int = 0, **settings: float) -> "Tracker":
    """Make a tracker, as in `create("paper", seed=1, gamma=1.0)`."""
    checked = make_settings(name, **settings)
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"The seed must be a whole number, 0 or more, not {seed!r}.")
    return pkgutil.resolve_name(f"tracker.tracking.{_TRACKERS[name][0]}")(checked, seed)


def prepare(name: str = DEFAULT_TRACKER) -> None:
    """Compile or load all that the tracker `name` needs, so that no frame stalls after this."""
    _prepare(name)


@cache
def _prepare(name: str) -> None:
    from tracker.tracking.rehearsal import rehearse

    rehearse(create(name))
