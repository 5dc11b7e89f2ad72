"""A clip, the document about it with its history, and the results so far."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import repeat
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tracker.boxes import centres
from tracker.estimate import Estimate, State, Swap
from tracker.project.document import Document, Target
from tracker.project.document.clip import Clip
from tracker.project.document.marks import Marks, lay_over, within
from tracker.project.document.truths import truths_beside
from tracker.project.measures import Measurement
from tracker.project.runs.reading import ClipReader
from tracker.project.runs.results import Results
from tracker.project.runs.run import NO_END, Run
from tracker.project.runs.spans import Span, jumps, turns
from tracker.project.runs.steadying import CameraRecipe, CameraRun
from tracker.project.schema import Origin
from tracker.track import STATES, UNTRACKED, Track, blank_rows
from tracker.video.folders import frames_folder, image_names
from tracker.video.source import Source

UNDO_STEPS = 500
KEPT_CAMERAS = 4


@dataclass(frozen=True)
class Change:
    label: str  # such as "Move Box"
    document: Document  # what undoing or redoing it brings back


class Project:
    """One thread at a time may edit. Any may read: the document and spans are replaced whole."""

    def __init__(
        self,
        clip: Clip,
        size: tuple[int, int],
        document: Document,
        runs: Iterable[Run] = (),
        path: Path | None = None,
        camera: CameraRun | None = None,
    ) -> None:
        self.clip, self.size, self.path = clip, size, path
        self.notice: str | None = None  # a sentence about how it opened
        self.reach = 0  # the furthest frame that has been played or shown; trackers follow it
        self.frame_count: int | None = None  # once the clip's real end has been seen
        self.file_digest: str | None = None  # of `path`, when it was last read or written
        self.origin: Origin | None = None  # if `sparsetrack track` made it
        self.connection: Source | None = None  # a live source that is open already
        self.undo_stack: list[Change] = []
        self.redo_stack: list[Change] = []
        self._results = Results(runs)
        self._cameras = {camera.recipe: camera} if camera else {}
        self.amend(document)
        self.saved: tuple[Document, int] | None = self.state()

    @property
    def name(self) -> str:
        """For titles and file names; never a stream's address, which may hold a password."""
        return self.path.stem if self.path else self.clip.name

    def reader(self, source: Source | None = None) -> ClipReader:
        return ClipReader(self.clip, self.fps, source)

    def afresh(self) -> "Project":
        """The same work with only the main tracker, and no results."""
        document = replace(self.document, trackers=self.document.trackers[:1])
        return Project(self.clip, self.size, document, path=self.path)

    def found_end(self, frame_count: int) -> None:
        self.frame_count, self.reach = frame_count, min(self.reach, frame_count - 1)

    def edit(self, label: str, document: Document) -> None:
        if document != self.document:
            self.undo_stack = [*self.undo_stack[1 - UNDO_STEPS :], Change(label, self.document)]
            self.redo_stack = []
            self.amend(document)

    def amend(self, document: Document) -> None:
        """Change the document as part of the latest edit."""
        # A camera's frames keep their capture times.
        tracked = replace(document, fps=None) if self.clip.live else document
        self._spans = self._results.spans_for(tracked, self.clip.live)
        self.camera = self._camera_for(CameraRecipe.of(document))
        self._marks = {target.name: target.marks for target in document.targets}
        self.document, self.fps = document, tracked.fps

    def undo(self) -> None:
        self._travel(self.undo_stack, self.redo_stack)

    def redo(self) -> None:
        self._travel(self.redo_stack, self.undo_stack)

    def state(self) -> tuple[Document, int]:
        """A value that changes whenever there is something new to save."""
        camera = self.camera
        steadied = camera.last + 1 - camera.first if camera and camera.recipe.steady else 0
        return self.document, steadied + sum(span.run.done for span in self.spans())

    @property
    def unsaved(self) -> bool:
        """Results alone count only once there is a file: just watching leaves nothing to lose."""
        if self.saved is None:
            return True
        return self.state() != self.saved if self.path else self.document != self.saved[0]

    def spans(self, tracker: str | None = None, target: str | None = None) -> list[Span]:
        """All that have a run to be tracked, also those that cover nothing."""
        return [
            each
            for tracker_name, targets in self._spans.items()
            if tracker in (None, tracker_name)
            for target_name, spans in targets.items()
            if target in (None, target_name)
            for span in spans
            for each in ((span, span.returning) if span.returning else (span,))
        ]

    def covering(self, target: str, tracker: str) -> list[Span]:
        """The spans that share out the target's frames, in order."""
        return self._spans.get(tracker, {}).get(target, [])

    def span_at(self, target: str, tracker: str, frame: int) -> Span | None:
        return next((span for span in self.covering(target, tracker) if span.covers(frame)), None)

    def estimate_at(self, target: str, tracker: str, frame: int) -> Estimate | None:
        span = self.span_at(target, tracker, frame)
        marks = within(self._marks_of(target, tracker), frame, frame)
        marked = marks[0].estimate_at(frame) if marks else None
        return (marked or span.estimate_at(frame)) if span else None

    def has_reached(self, frame: int, tracker: str) -> bool:
        """Whether the tracker has said all that it will about `frame`."""
        return not any(span.covers(frame) and span.owes(frame) for span in self.spans(tracker))

    def backlog(self, tracker: str | None = None, last: int = NO_END) -> int:
        """The frames still to be tracked, over all targets, to get to `reach` or `last`."""
        goals = ((span, span.goal(min(self.reach, last))) for span in self.spans(tracker))
        step = self.document.stride.step
        return sum(abs(goal - s.run.next_frame) // step + 1 for s, goal in goals if s.owes(goal))

    def frames_tracked(self) -> int:
        """From the first frame that has results to the last."""
        spans = [span for span in self.spans() if span.run.done]
        extent = max(s.furthest for s in spans) - min(s.first for s in spans) if spans else -1
        return extent // self.document.stride.step + 1

    def track(self, target: str, tracker: str) -> Track:
        """A copy of the results, joined across corrections."""
        return self._joined(target, tracker, 0, NO_END, whole=True)

    def doubts(self, target: Target) -> list[int]:
        """The first frame of each stretch that is occluded or lost, and that nobody has marked."""
        track = self.track(target.name, self.document.main_tracker)
        for mark in target.marks:
            track.between(mark.first, mark.last + 1)["state"] = UNTRACKED
        frames = track.frames
        doubtful = track.held["state"][frames - track.first] != STATES.index(State.TRACKING)
        return frames[np.diff(doubtful.astype(np.int8), prepend=0) == 1].tolist()

    def swaps(self) -> list[Swap]:
        """Where two targets may have changed places, unless a person has since seen to it."""
        spans, found = self.spans(self.document.main_tracker), []
        for span in spans:
            for frame, noticed, *start in span.run.swaps:
                for other in spans:
                    if [other.run.recipe.frame, other.run.recipe.box] == start and not any(
                        not (each.covers(frame) and each.covers(noticed))
                        or within(self._marks.get(each.target, ()), frame, frame)
                        for each in (span, other)
                    ):
                        found.append(Swap(frame, span.target, other.target))
        return sorted(found)

    def speed(self, tracker: str) -> float:
        """Frames a second of processor time, for one target, without decoding."""
        runs = {span.run for span in self.spans(tracker)}
        updates = sum(np.count_nonzero(run.track.held["state"][1:] != UNTRACKED) for run in runs)
        seconds = sum(run.seconds for run in runs)
        return float(updates / seconds) if seconds > 0 else math.nan

    def trail(self, target: str, tracker: str, frame: int, frames: int) -> NDArray[np.float64]:
        """Centres on the frames that lead up to `frame`, NaN where the target was lost."""
        rows = self._joined(target, tracker, frame - frames, frame).held
        rows = rows[rows["state"] != UNTRACKED]
        lost = rows["state"] == STATES.index(State.LOST)
        return np.where(lost[:, None], np.nan, centres(rows["box"]))

    def inputs(self) -> list[Path]:
        """The files that nothing written from this project may replace."""
        footage, document = self.clip.path, self.document
        truths = [target.truth.path for target in document.targets if target.truth]
        truths += truths_beside(footage) if footage else []
        folder = frames_folder(footage) if footage and footage.is_dir() else None
        stills = [folder / name for name in image_names(folder)] if folder else []
        return [path for path in (footage, document.keys_path, *truths, *stills) if path]

    def tracks(self, tracker: str | None = None) -> dict[str, Track]:
        """A tracker's results by target name, as the exports take them; by default the main's."""
        document = self.document
        name = tracker or document.main_tracker
        return {target.name: self.track(target.name, name) for target in document.targets}

    def measurement(self, tracks: Mapping[str, Track] | None = None) -> Measurement:
        """By default, of the main tracker's results as they stand."""
        tracks = self.tracks() if tracks is None else tracks
        choices, camera = self.document.choices, self.camera
        if camera is None or not camera.recipe.steady:
            return Measurement(tracks, replace(choices, steady=False))
        if choices.drawn_on is None:
            choices = replace(choices, drawn_on=camera.recipe.frame)
        return Measurement(tracks, choices, camera.path)

    def camera_due(self) -> int | None:
        """The next frame that `camera` needs, to catch up with the main tracker."""
        document, camera = self.document, self.camera
        spans, choices = self.spans(document.main_tracker), document.choices
        if not (camera and spans and choices.measures_anything):
            return None
        ends = [end for span in spans for end in (span.first, span.furthest)]
        if choices.steady and choices.drawn_on is not None:
            ends.append(min(choices.drawn_on, (self.frame_count or NO_END) - 1))
        return camera.due(min(ends), max(ends))

    def _marks_of(self, target: str, tracker: str) -> Marks:
        return self._marks.get(target, ()) if tracker == self.document.main_tracker else ()

    def _joined(self, target: str, tracker: str, low: int, high: int, whole: bool = False) -> Track:
        """Angles and jumps are right only for the `whole` track."""
        spans = [s for s in self.covering(target, tracker) if s.first <= high and low <= s.last]
        pieces = [span.rows(max(span.first, low), min(span.last, high)) for span in spans]
        start = min((first for first, rows in pieces if len(rows)), default=0)
        stop = max((first + len(rows) for first, rows in pieces if len(rows)), default=0)
        track = Track(blank_rows(stop - start), start)
        for (first, rows), turned in zip(
            pieces, turns(spans) if whole else repeat(0), strict=False
        ):
            placed = track.between(first, first + len(rows))
            placed[:] = rows
            placed["angle"] += turned
        track.jumps = jumps(spans) if whole else ()
        lay_over(track, self._marks_of(target, tracker))
        return track

    def _camera_for(self, recipe: CameraRecipe | None) -> CameraRun | None:
        if recipe is None:
            return None
        camera = self._cameras.pop(recipe, None) or CameraRun(recipe)
        self._cameras = dict([*self._cameras.items(), (recipe, camera)][-KEPT_CAMERAS:])
        return camera

    def _travel(self, source: list[Change], sink: list[Change]) -> None:
        if source:
            change = source.pop()
            sink.append(Change(change.label, self.document))
            self.amend(change.document)
