"""Work on a whole frame, done once for all the targets that are given it."""

import functools
import weakref
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from tracker.tracking.base import Image

Result = TypeVar("Result")


def once_a_frame(work: Callable[..., Result]) -> Callable[..., Result]:
    """Remember the result for the latest frame, so nobody may change it.

    `Tracker.admit` makes a new view each time, so a caller who fills one buffer again is safe.
    """
    latest: list[tuple[Any, Hashable, Any]] = [(lambda: None, None, None)]

    @functools.wraps(work)
    def shared(frame: Image, *more: Hashable) -> Result:
        seen, asked, result = latest[0]
        if seen() is not frame or asked != more:
            result = work(frame, *more)
            latest[0] = weakref.ref(frame), more, result
        return result

    return shared
