"""Walking tracks in the order that exports list them."""

from collections.abc import Iterator, Sequence

import numpy as np

from tracker.estimate import Estimate
from tracker.track import Track


def by_frame(tracks: Sequence[Track]) -> Iterator[tuple[int, int, Estimate]]:
    """The frame, the track's place in `tracks`, and the estimate, wherever there is one."""
    tracked = np.zeros(max((track.stop for track in tracks), default=0), dtype=bool)
    for track in tracks:
        tracked[track.frames] = True
    for frame in map(int, np.flatnonzero(tracked)):
        for place, track in enumerate(tracks):
            if estimate := track.get(frame):
                yield frame, place, estimate
