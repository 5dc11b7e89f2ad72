"""All the targets at a glance: who is in doubt and when, and how the video would be edited."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import NDArray

from tracker.estimate import State, Swap
from tracker.foreground import yield_to_window
from tracker.project.document import Target
from tracker.project.document.stretches import marked, stretches_of
from tracker.project.exports.blurring import blur_track
from tracker.project.exports.editing import VideoEdit
from tracker.project.project import Project
from tracker.session.analysis import Refresher
from tracker.track import STATES, Track


@dataclass(frozen=True, eq=False)
class Overview:
    doubts: Mapping[str, list[range]] = field(default_factory=dict)  # by target
    # Row n is how many targets are in doubt on frame n.
    in_doubt: NDArray[np.intp] = field(default_factory=lambda: np.zeros(0, np.intp))
    swaps: tuple[Swap, ...] = ()
    edit: VideoEdit = field(default_factory=VideoEdit)

    def doubtful_on(self, first: int, last: int) -> list[str]:
        """The targets that are in doubt on any of these frames."""
        return [
            name
            for name, stretches in self.doubts.items()
            if any(each.start <= last and first < each.stop for each in stretches)
        ]


def doubts_of(target: Target, track: Track) -> list[range]:
    """The stretches that are occluded or lost and that nobody has marked.

    More is asked of a blurred target: its stretches are those that the exported video names.
    """
    yield_to_window()
    if target.blurred:
        return blur_track(target, track).doubtful()
    frames = track.frames
    unsure = track.held["state"][frames - track.first] != STATES.index(State.TRACKING)
    return stretches_of(frames, unsure & ~marked(frames, target.marks))


def overview_of(project: Project) -> Overview:
    document = project.document
    targets = document.targets
    tracks = {each.name: project.track(each.name, document.main_tracker) for each in targets}
    doubts = {each.name: doubts_of(each, tracks[each.name]) for each in targets}
    ends = np.array([(s.start, s.stop) for each in doubts.values() for s in each], int).reshape(
        -1, 2
    )
    begun, ended = (np.bincount(each, minlength=ends.max(initial=0) + 1) for each in ends.T)
    edit = VideoEdit.of(document, tracks, project.size)
    return Overview(doubts, np.cumsum(begun - ended), tuple(project.swaps()), edit)


class OverviewWorker(Refresher[Overview]):
    def __init__(
        self, project: Project, say: Callable[[str], None], changed: Callable[[], None]
    ) -> None:
        super().__init__("overview", Overview(), say, changed)
        self._project = project

    def _task(self) -> tuple[object, Callable[[], Overview]]:
        return self._project.state(), partial(overview_of, self._project)
