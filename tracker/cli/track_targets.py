"""`sparsetrack track`: the options that give a video its targets."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from tracker.boxes import checked_box
from tracker.cli.progress import say
from tracker.errors import InputError
from tracker.estimate import Box
from tracker.evaluation.datasets import find_sequences
from tracker.limits import MAX_TARGETS
from tracker.project.detecting import possible_targets
from tracker.project.document import Correction, Target, Truth
from tracker.project.document.clip import Clip
from tracker.project.document.truths import matching, read_truths
from tracker.project.keys import read_keys
from tracker.project.runs.movers import survey_movers
from tracker.video.annotations import read_annotations
from tracker.video.annotations.detections import Detections
from tracker.video.source import Source

ALL = MAX_TARGETS + 1

Found = tuple[dict[str, Box], str | None]  # boxes by name, and a sentence if some are missing
FirstBoxes = dict[str, tuple[int, Box, Truth | None]]  # by name: the frame, the box and the truth


@dataclass(frozen=True)
class Starts:
    """Whatever was not given is None or empty. A project has its own, and takes only `end`."""

    boxes: dict[str, Box] = field(default_factory=dict)
    start: int | None = None
    end: int | None = None
    truth: Path | None = None
    keys: Path | None = None
    detections: Detections | None = None
    find: int | None = None  # how many moving things to take as targets
    pick: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if min(self.start or 0, self.end or 0) < 0:
            raise InputError("--start and --end cannot be negative: frames count from 0.")

    @property
    def give_targets(self) -> bool:
        return bool(self.boxes or self.truth or self.keys or self.detections or self.find)

    @property
    def trim(self) -> bool:
        return self.start is not None or self.end is not None

    def check(self, videos: bool) -> None:
        """`videos` is whether any of the sources is something other than a project."""
        if self.find and (self.boxes or self.truth):
            raise InputError("--find takes the place of --box and --truth.")
        if self.keys and (self.boxes or self.truth or self.find or self.start is not None):
            raise InputError("--keys takes the place of --box, --truth, --find and --start.")
        if self.detections and (self.boxes or self.truth or self.find or self.keys):
            raise InputError("--detections takes the place of --box, --truth, --find and --keys.")
        if not videos and self != Starts(end=self.end):
            raise InputError(
                "A project has its own frames and targets, so it takes no --box, --find, --truth, "
                "--keys, --detections, --start or --pick."
            )
        if videos and not self.give_targets:
            raise InputError(
                "Say what to follow with --box X,Y,W,H, or before a still camera --find all."
            )


def parse_find(text: str | None) -> int | None:
    if text is None:
        return None
    if text != "all" and not (text.isdecimal() and 0 < int(text) < ALL):
        raise InputError(f"--find takes all or a number from 1 to {MAX_TARGETS:,}, not {text!r}.")
    return ALL if text == "all" else int(text)


def find_targets(clip: Clip, source: Source, starts: Starts) -> Found:
    """With too few for the number that was asked for, none is taken."""
    start, wanted = starts.start or 0, starts.find or ALL
    boxes, usual = survey_movers(source, start, starts.end)
    found = f"Found {len(boxes)} moving things on frame {start} of {source.name}"
    remedy = "Choose a --start on which all are in view and apart, or give --box."
    if len(boxes) < (1 if wanted == ALL else wanted):
        return {}, f"{found}. {remedy}"
    named = {str(number): box for number, box in enumerate(boxes[: min(wanted, MAX_TARGETS)], 1)}
    if wanted == ALL and usual > len(boxes):
        return named, f"{found}, but {usual} on others, so some touch or are hidden. {remedy}"
    return named, None


def targets_of(starts: Starts, truths: dict[str, Truth], source: Source) -> tuple[Target, ...]:
    if starts.keys:
        if source.live:
            raise InputError("Key boxes need a recorded clip, not a camera or a stream.")
        targets, remarks = read_keys(starts.keys, source)
        say(*remarks)
        return tuple(targets)
    if starts.detections:
        found = starts.detections
        if source.live or (found.last >= (source.count_hint or 0) and found.last >= source.count()):
            raise InputError(f"{found.path} has boxes past the last frame of {source.name}.")
        return possible_targets(found, max(found.first, starts.start or 0), starts.end)
    targets = []
    boxes = _given(starts, truths) or (_from_truths(starts, truths) if truths else {})
    for name, (start, box, truth) in boxes.items():
        back_to, end = (start, None) if starts.end is None else sorted((start, starts.end))
        correction = Correction(start, checked_box(box, *source.size), back_to)
        targets.append(Target(name, (correction,), end, truth))
    return tuple(targets)


def footage_of(spec: str, starts: Starts) -> tuple[Clip, dict[str, Truth]]:
    """The clip, and its truths by name."""
    clip = Clip(Path(spec) if spec and os.path.exists(spec) else spec, pick=starts.pick)  # noqa: PTH110
    if starts.truth is None:
        return clip, {}
    folder = clip.path is not None and clip.path.is_dir() and not starts.pick
    if folder and len(read_annotations(starts.truth).names) == 1:
        sequence = find_sequences(spec, starts.truth)[
            0
        ]  # a benchmark may use only some of its images
        clip, remarks = Clip(sequence.footage, sequence.images), list(sequence.remarks)
        truths = {"": Truth(sequence.truth, starts.truth)}
    else:
        truths, remarks = read_truths(clip, starts.truth)
    if len(starts.boxes) > len(truths) == 1:
        raise InputError(f"{starts.truth} describes one target, so give one --box or none.")
    say(*remarks)
    return clip, truths


def _given(starts: Starts, truths: dict[str, Truth]) -> FirstBoxes:
    start = starts.start or 0
    if len(truths) <= 1:
        only = next(iter(truths.values()), None)
        return {name: (start, box, only) for name, box in starts.boxes.items()}
    first: FirstBoxes = {}
    for number, (name, box) in enumerate(starts.boxes.items(), 1):
        # A box without a name gets a number, which has nothing to do with the file's ids.
        found = matching(truths, start, box, None if name == str(number) else name)
        if found is None:
            raise InputError(f"The box of {name!r} is on none of the targets in {starts.truth}.")
        first[name] = start, box, truths[found]
    return first


def _from_truths(starts: Starts, truths: dict[str, Truth]) -> FirstBoxes:
    """Of several targets, each starts on its first frame between --start and --end."""
    first: FirstBoxes = {}
    for name, truth in truths.items():
        frame = truth.first_frame if starts.start is None else starts.start
        if len(truths) > 1 and (starts.end is None or starts.end >= (starts.start or 0)):
            last = (
                len(truth.boxes) - 1
                if starts.end is None
                else min(starts.end, len(truth.boxes) - 1)
            )
            frame = next(filter(truth.box_at, range(frame, last + 1)), len(truth.boxes))
        if box := truth.box_at(frame):
            first[name if len(truths) > 1 and name else "1"] = frame, box, truth
    if not first:
        raise InputError(
            f"{starts.truth} has no box on frame {starts.start or 0}; give one with --box."
        )
    if absent := len(truths) - len(first):
        say(f"{absent:,} of the targets in {starts.truth} have no box there, and are left out.")
    return first
