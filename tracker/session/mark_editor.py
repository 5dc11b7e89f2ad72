"""The changes that settle frames for good, and those that mend a whole track."""

from dataclasses import replace

import numpy as np

from tracker.boxes import centre_errors
from tracker.errors import InputError
from tracker.estimate import Box, State
from tracker.project.calibration import Point
from tracker.project.document import Target
from tracker.project.document.marks import Mark, MarkKind
from tracker.project.exchanging import exchanged
from tracker.project.runs.fusing import OCCLUDED, TRACKING
from tracker.session.editor import Editor
from tracker.session.overview import doubts_of
from tracker.track import UNTRACKED, Track
from tracker.video.source import Frame

CLICKED_SIDE = 1 / 20  # of the picture's shorter side, for a target that begins with a click


class MarkEditor(Editor):
    """A stretch runs from the session's `anchor` to the frame on show. With no anchor, it is the
    doubtful frames around that one, or else just that one.
    """

    def set_refined(self, refined: bool) -> None:
        document = self._document
        if refined and not any(target.corrections[1:] for target in document.targets):
            raise InputError("Refining works between two boxes, so first correct a later frame.")
        self._session.edit("Refine", replace(document, refined=refined))

    def fix_box(self, frame: Frame, box: Box) -> None:
        """Put the box on this frame alone, and track nothing again."""
        self._replace("Fix Frame", _placed(self._target, frame.index, self._checked(frame, box)))

    def click_centre(self, frame: Frame, centre: Point) -> None:
        """Fix the box around this point, and go on to the next frame."""
        session, (x, y) = self._session, centre
        width, height = self._sides(frame.index)
        box = self._checked(frame, (x - width / 2, y - height / 2, width, height))
        if session.target is None:
            self.add_target(frame, box)
            target = _placed(self._target, frame.index, box)
            session.project.amend(self._document.with_target(target.name, target))
        else:
            self._replace("Click Centre", _placed(self._target, frame.index, box))
        session.seek(self._document.stride.after(frame.index))

    def start_stretch(self) -> None:
        """Again on the same frame, it lets the stretch go."""
        session, here = self._session, self._session.player.position
        session.anchor = None if session.anchor == here else here

    def mark_right(self) -> None:
        track, first, last = self._stretch()
        mark = Mark.of(MarkKind.RIGHT, track, first, last)
        known = mark.rows["state"] != UNTRACKED
        mark.rows["state"][known], mark.rows["confidence"][known] = TRACKING, 1
        self._mark("Mark as Right", first, last, mark)

    def mark_hidden(self) -> None:
        """Its boxes go straight from where the target was last seen to where it is seen next."""
        track, first, last = self._stretch()
        mark, frames = Mark.of(MarkKind.HIDDEN, track, first, last), track.frames
        seen = frames[track.held["state"][frames - track.first] == TRACKING]
        ends = np.append(seen[seen < first][-1:], seen[seen > last][:1])
        if len(ends):
            sides, hidden = track.held["box"][ends - track.first].T, np.arange(first, last + 1)
            mark.rows["box"] = np.column_stack([np.interp(hidden, ends, side) for side in sides])
        mark.rows["state"], mark.rows["confidence"], mark.rows["angle"] = OCCLUDED, 0, np.nan
        mark.rows["box"] = np.nan_to_num(mark.rows["box"])
        self._mark("Mark as Hidden", first, last, replace(mark, jumps=()))

    def unmark(self) -> None:
        """With no anchor, the whole mark that is on this frame."""
        here, anchor = self._session.player.position, self._session.anchor
        if anchor is not None:
            self._mark("Unmark", min(here, anchor), max(here, anchor))
        elif mark := next((m for m in self._target.marks if m.first <= here <= m.last), None):
            self._mark("Unmark", mark.first, mark.last)
        else:
            raise InputError("This frame has no mark.")

    def exchange(self) -> None:
        """From this frame on: the two that are flagged here, or this target and the nearest."""
        self._session.pause()
        project, frame, document = (
            self._session.project,
            self._session.player.position,
            self._document,
        )
        names = next((swap[1:] for swap in project.swaps() if swap.frame == frame), None)
        first, second = map(document.target, names or (self._target.name, self._nearest(frame)))
        assert first
        assert second
        self._session.edit("Exchange Targets", exchanged(project, first, second, frame))

    def _nearest(self, frame: int) -> str:
        project, document = self._session.project, self._document
        boxes = {
            target.name: estimate.box
            for target in document.targets
            if (estimate := project.estimate_at(target.name, document.main_tracker, frame))
        }
        own = boxes.pop(self._target.name, None)
        if not (own and boxes):
            raise InputError("To be exchanged, this target and another need boxes on this frame.")
        return min(boxes, key=lambda name: float(centre_errors(boxes[name], own)))

    def _sides(self, frame: int) -> tuple[float, float]:
        """Those of the box just before, unless the tracker was unsure of that."""
        project, document, target = self._session.project, self._document, self._session.target
        if target is None:
            return (CLICKED_SIDE * min(project.size),) * 2
        before = document.stride.after(frame, -1)
        estimate = project.estimate_at(target.name, document.main_tracker, before)
        if estimate and estimate.state == State.TRACKING:
            return estimate.box[2:]
        return min(target.corrections, key=lambda each: abs(each.frame - frame)).box[2:]

    def _stretch(self) -> tuple[Track, int, int]:
        session = self._session
        session.pause()
        track = session.project.track(self._target.name, self._document.main_tracker)
        ends = [session.player.position, session.anchor]
        if any(track.get(end) is None for end in ends if end is not None):
            raise InputError("The target has no box yet at one end of this stretch.")
        here = session.player.position
        if session.anchor is not None:
            first, last = sorted((here, session.anchor))
            if session.project.backlog(self._document.main_tracker, last):
                raise InputError("This stretch is still being tracked.")
            return track, first, last
        around = (each for each in doubts_of(self._target, track) if here in each)
        marked = (
            range(m.first, m.last + 1) for m in self._target.marks if m.kind is MarkKind.HIDDEN
        )
        stretch = next(around, None) or next((s for s in marked if here in s), [here])
        return track, stretch[0], stretch[-1]

    def _mark(self, label: str, first: int, last: int, *marks: Mark) -> None:
        self._session.anchor = None
        self._replace(label, self._target.marked(first, last, *marks))


def _placed(target: Target, frame: int, box: Box) -> Target:
    """A mark needs a tracked row under it, so the target is made to reach `frame`."""
    start = target.corrections[0]
    if frame < start.back_to:
        target = target.corrected(frame, box)
    if target.end is not None and frame > target.end:
        target = replace(target, end=frame)
    return target.marked(frame, frame, Mark.placed(frame, box))
