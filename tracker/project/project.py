"""A clip, the document about it with its history, and the results so far."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import chain, repeat
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tracker.boxes import centres, overlaps
from tracker.estimate import Box, Estimate, State, Swap
from tracker.foreground import yield_to_window
from tracker.pipeline import UnreadableFrame
from tracker.project.document import Document, Target
from tracker.project.document.clip import Clip
from tracker.project.document.marks import Marks, lay_over, within
from tracker.project.document.truths import truths_beside
from tracker.project.measures import Measurement
from tracker.project.runs.reading import ClipReader
from tracker.project.runs.run import NO_END, Run
from tracker.project.runs.segments import Segment, jumps, turns, with_returning
from tracker.project.runs.steadying import CameraKey, CameraRun
from tracker.project.runs.store import ResultStore
from tracker.project.schema import Origin
from tracker.track import STATES, UNTRACKED, WHOLE_ROW, Track, blank_rows
from tracker.video.folders import frames_folder, image_names
from tracker.video.source import Frame, Source

UNDO_STEPS = 500
KEPT_CAMERAS = 4
NEAR = 0.3  # the overlap of a correction with the tracker's box, above which that was not astray


@dataclass(frozen=True)
class Change:
    label: str  # such as "Move Box"
    document: Document  # what undoing or redoing it brings back


class Project:
    """One thread at a time may edit. Any may read: the document and segments are replaced whole."""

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
        self.caveat: str | None = None  # a sentence about targets that could not be found
        self.reach = 0  # the furthest frame that has been played or shown; trackers follow it
        self.frame_count: int | None = None  # once the clip's real end has been seen
        self.file_digest: str | None = None  # of `path`, when it was last read or written
        self.origin: Origin | None = None  # if `sparsetrack track` made it
        self.connection: Source | None = None  # a live source that is open already
        self.undo_stack: list[Change] = []
        self.redo_stack: list[Change] = []
        self.document = document
        self.take_results(runs, camera)
        self.saved: tuple[Document, int] | None = self.state()

    @property
    def name(self) -> str:
        """For titles and file names; never a stream's address, which may hold a password."""
        return self.path.stem if self.path else self.clip.name

    def reader(self, source: Source | None = None) -> ClipReader:
        return ClipReader(self.clip, source)

    def afresh(self) -> "Project":
        """The same work with only the main tracker, and no results."""
        document = replace(self.document, trackers=self.document.trackers[:1])
        return Project(self.clip, self.size, document, path=self.path)

    def take_results(self, runs: Iterable[Run], camera: CameraRun | None = None) -> None:
        """In place of its own, use whichever of these hold for the document."""
        self.results = ResultStore(runs, self.clip.live)
        self._cameras = {camera.key: camera} if camera else {}
        self.amend(self.document)

    def found_end(self, frame_count: int) -> None:
        self.frame_count, self.reach = frame_count, min(self.reach, frame_count - 1)

    def edit(self, label: str, document: Document) -> None:
        if document != self.document:
            self.undo_stack = [*self.undo_stack[1 - UNDO_STEPS :], Change(label, self.document)]
            self.redo_stack = []
            self.results.remember()
            self.amend(document)

    def amend(self, document: Document) -> None:
        """Change the document as part of the latest edit."""
        self._segments = self.results.arrange(document)
        self._tracked = {
            tracker: with_returning(chain.from_iterable(by_target.values()))
            for tracker, by_target in self._segments.items()
        }
        self.camera = self._camera_for(CameraKey.of(document))
        self._marks = {target.name: target.marks for target in document.targets}
        # A camera's frames keep their capture times.
        self.document, self.fps = document, None if self.clip.live else document.fps

    def undo(self) -> None:
        self._travel(self.undo_stack, self.redo_stack)

    def redo(self) -> None:
        self._travel(self.redo_stack, self.undo_stack)

    def state(self) -> tuple[Document, int]:
        """A value that changes whenever there is something new to save."""
        camera = self.camera
        steadied = camera.last + 1 - camera.first if camera and camera.key.steady else 0
        return self.document, steadied + sum(each.run.done for each in self.segments())

    @property
    def unsaved(self) -> bool:
        """Results alone count only once there is a file: just watching leaves nothing to lose."""
        if self.saved is None:
            return True
        return self.state() != self.saved if self.path else self.document != self.saved[0]

    def segments(self, tracker: str | None = None) -> list[Segment]:
        """All that have a run to be tracked, also those that cover nothing."""
        tracked = self._tracked
        if tracker is None:
            return [each for segments in tracked.values() for each in segments]
        return tracked.get(tracker, [])

    def covering(self, target: str, tracker: str) -> list[Segment]:
        """The segments that share out the target's frames, in order."""
        return self._segments.get(tracker, {}).get(target, [])

    def segment_at(self, target: str, tracker: str, frame: int) -> Segment | None:
        return next((each for each in self.covering(target, tracker) if each.covers(frame)), None)

    def estimate_at(self, target: str, tracker: str, frame: int) -> Estimate | None:
        segment = self.segment_at(target, tracker, frame)
        marks = within(self._marks_of(target, tracker), frame, frame)
        marked = marks[0].estimate_at(frame) if marks else None
        return (marked or segment.estimate_at(frame)) if segment else None

    def corrected(self, target: Target, frame: int, box: Box) -> Target:
        """With `box` on `frame`. A tracker that came near it was on the target, and carries on."""
        runs = (each.run for each in self.covering(target.name, self.document.main_tracker))
        before = [run for run in runs if run.key.direction > 0 and run.key.frame < frame]
        found = before[-1].track.get(before[-1].key.row_of(frame)) if before else None
        is_near = found and found.state is not State.LOST and overlaps(found.box, box) > NEAR
        return target.corrected(frame, box, resumes=bool(is_near))

    def time_of(self, frame: Frame | UnreadableFrame) -> float | None:
        """By the typed frame rate, if there is one."""
        return float(self.clip.times_at(frame.index, self.fps)) if self.fps else frame.time_s

    def has_reached(self, frame: int, tracker: str) -> bool:
        """Whether the tracker has said all that it will about `frame`."""
        return not any(s.covers(frame) and s.run.owes(frame) for s in self.segments(tracker))

    def backlog(self, tracker: str | None = None, last: int = NO_END) -> int:
        """The frames still to be tracked or replayed, by all targets, up to `reach` or `last`."""
        step, reach = self.document.stride.step, min(self.reach, last)
        goals = ((each.run, each.goal(reach)) for each in self.segments(tracker))
        return sum(abs(goal - run.next_frame) // step + 1 for run, goal in goals if run.owes(goal))

    def furthest(self) -> int:
        """The highest frame that any tracker has been through."""
        return max((each.furthest for each in self.segments()), default=0)

    def frames_tracked(self) -> int:
        """From the first frame that has results to the last."""
        begun = [each for each in self.segments() if each.run.done]
        extent = max(s.furthest for s in begun) - min(s.first for s in begun) if begun else -1
        return extent // self.document.stride.step + 1

    def track(self, target: str, tracker: str) -> Track:
        """A copy of the results, joined across corrections."""
        yield_to_window()
        return self._joined(target, tracker, 0, NO_END, whole=True)

    def swaps(self) -> list[Swap]:
        """Where two targets may have changed places, unless a person has since seen to it."""
        segments, found = self.segments(self.document.main_tracker), []
        by_start: dict[tuple[int, Box], list[Segment]] = {}
        for each in segments if any(each.run.swaps for each in segments) else ():
            by_start.setdefault((each.run.key.frame, each.run.key.box), []).append(each)
        for segment in segments:
            for frame, noticed, other_frame, other_box in segment.run.swaps:
                for other in by_start.get((other_frame, other_box), ()):
                    if all(
                        each.covers(frame)
                        and each.covers(noticed)
                        and not within(self._marks.get(each.target, ()), frame, frame)
                        for each in (segment, other)
                    ):
                        found.append(Swap(frame, segment.target, other.target))
        return sorted(found)

    def speed(self, tracker: str) -> float:
        """Frames a second of processor time, for one target, without decoding."""
        runs = {each.run for each in self.segments(tracker)}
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
        if camera is None or not camera.key.steady:
            return Measurement(tracks, replace(choices, steady=False))
        if choices.drawn_on is None:
            choices = replace(choices, drawn_on=camera.key.frame)
        return Measurement(tracks, choices, camera.path)

    def camera_due(self) -> int | None:
        """The next frame that `camera` needs, to catch up with the main tracker."""
        document, camera = self.document, self.camera
        segments, choices = self.segments(document.main_tracker), document.choices
        if not (camera and segments and choices.measures_anything):
            return None
        ends = [end for each in segments for end in (each.first, each.furthest)]
        if choices.steady and choices.drawn_on is not None:
            ends.append(min(choices.drawn_on, (self.frame_count or NO_END) - 1))
        return camera.due(min(ends), max(ends))

    def _marks_of(self, target: str, tracker: str) -> Marks:
        return self._marks.get(target, ()) if tracker == self.document.main_tracker else ()

    def _joined(self, target: str, tracker: str, low: int, high: int, whole: bool = False) -> Track:
        """Times, angles and jumps are right only for the `whole` track."""
        segments = [s for s in self.covering(target, tracker) if s.first <= high and low <= s.last]
        pieces = [each.rows(max(each.first, low), min(each.last, high)) for each in segments]
        start = min((first for first, rows in pieces if len(rows)), default=0)
        stop = max((first + len(rows) for first, rows in pieces if len(rows)), default=0)
        track = Track(blank_rows(stop - start), start)
        for (first, rows), turned in zip(
            pieces, turns(segments) if whole else repeat(0), strict=False
        ):
            placed = track.between(first, first + len(rows))
            placed.view(WHOLE_ROW)[:] = rows.view(WHOLE_ROW)
            placed["angle"] += turned
        if whole and (fps := self.fps):
            track.held["time_s"][track.frames - start] = self.clip.times_at(track.frames, fps)
        track.jumps = jumps(segments) if whole else ()
        lay_over(track, self._marks_of(target, tracker), {each.run.key.frame for each in segments})
        return track

    def _camera_for(self, key: CameraKey | None) -> CameraRun | None:
        if key is None:
            return None
        camera = self._cameras.pop(key, None) or CameraRun(key)
        self._cameras = dict([*self._cameras.items(), (key, camera)][-KEPT_CAMERAS:])
        return camera

    def _travel(self, source: list[Change], sink: list[Change]) -> None:
        if source:
            change = source.pop()
            sink.append(Change(change.label, self.document))
            self.results.remember()
            self.amend(change.document)
