"""Two targets that have changed places, given back their own from some frame on.

Each gets a correction with the other's box, which stays true however the frames before it are
tracked later. That goes where the two have parted, as a tracker needs a clear view to start from.
"""

from dataclasses import replace

import numpy as np

from tracker.boxes import overlaps
from tracker.errors import InputError
from tracker.estimate import Box
from tracker.project.document import Correction, Document, Target
from tracker.project.document.marks import Mark, MarkKind, within
from tracker.project.project import Project
from tracker.project.runs.fusing import TRACKING
from tracker.project.runs.run import NO_END
from tracker.track import Track

PARTED_BELOW = 0.05  # overlap


def exchanged(project: Project, first: Target, second: Target, frame: int) -> Document:
    """Later corrections, marks and ends go with the boxes; names, truths and masses stay."""
    document = project.document
    tracks = {t.name: project.track(t.name, document.main_tracker) for t in (first, second)}
    for name, track in tracks.items():
        if track.get(frame) is None:
            raise InputError(f"{name!r} has no box on this frame.")
    parted = _parted(tracks[first.name], tracks[second.name], frame)
    for target, other in ((first, second), (second, first)):
        own = _up_to(target, tracks[target.name], frame)
        later = [each for each in other.corrections if each.frame >= frame]
        later = [replace(each, back_to=max(each.back_to, frame)) for each in later]
        start = Correction(parted, _box(tracks[other.name], parted), frame)
        marks = within(target.marks, 0, frame - 1) + within(other.marks, frame, NO_END)
        corrections = (*own, *later) if own or later else (start,)
        new = replace(target, corrections=corrections, end=other.end, marks=marks)
        new = new.corrected(parted, start.box)
        if parted > frame:
            taken = Mark.of(MarkKind.EXCHANGED, tracks[other.name], frame, parted - 1)
            taken.rows["angle"] = np.nan
            new = new.marked(frame, parted - 1, taken)
        if not own:
            new = new.tracked_back(new.corrections[0].frame, frame)
        document = document.with_target(target.name, new)
    return document


def _parted(first: Track, second: Track, frame: int) -> int:
    """The first frame from `frame` on which both are seen apart, or else `frame` itself."""
    stop = min(first.stop, second.stop)
    one, other = first.between(frame, stop), second.between(frame, stop)
    seen = (one["state"] == TRACKING) & (other["state"] == TRACKING)
    return frame + int(np.argmax(seen & (overlaps(one["box"], other["box"]) < PARTED_BELOW)))


def _up_to(target: Target, track: Track, frame: int) -> list[Correction]:
    """The corrections before `frame`, with one more if a later one was tracked back past it."""
    earlier = track.frames[track.frames < frame]
    if len(earlier) and any(c.back_to <= earlier[-1] < c.frame for c in target.corrections):
        target = target.corrected(last := int(earlier[-1]), _box(track, last))
    return [each for each in target.corrections if each.frame < frame]


def _box(track: Track, frame: int) -> Box:
    estimate = track.get(frame)
    assert estimate
    return estimate.box
