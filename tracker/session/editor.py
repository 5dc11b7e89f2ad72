"""The changes that a person can make, each of them one step of undo."""

from collections.abc import Callable, Collection, Mapping
from concurrent.futures import CancelledError
from dataclasses import replace
from typing import Any

from tracker.boxes import checked_box
from tracker.errors import InputError
from tracker.estimate import Box
from tracker.project.document import Correction, Document, Target, Truth
from tracker.project.document.stride import Stride
from tracker.project.document.truths import matching
from tracker.project.exports.cropping import check_crop
from tracker.project.opening import COMPARED_WITH_TRUTH, target_of
from tracker.session.session import Session
from tracker.video.source import Frame

COSTLY_S = 3.0  # of tracking; less than this is quicker to do again than to ask about


class Editor:
    """Commands without a target's name act on the selected one.

    `confirm` is asked before a change sets aside results that took a while to make.
    """

    def __init__(
        self, session: Session, confirm: Callable[[str], bool] = lambda question: True
    ) -> None:
        self._session, self._confirm = session, confirm

    def confirm_retracking(self, change: str, tracker: str | None = None) -> None:
        """Raises CancelledError if the person would rather keep the results."""
        runs = {each.run for each in self._session.project.segments(tracker)}
        costly = not self._session.live and sum(run.seconds for run in runs) > COSTLY_S
        if costly and not self._confirm(f"Changing {change} means tracking the clip again."):
            raise CancelledError

    def add_target(self, frame: Frame, *boxes: Box) -> None:
        """A target for each box, in the selected one's class. The last becomes the selected one."""
        document, selected = self._document, self._session.target
        starts = (Correction(frame.index, self._checked(frame, box), frame.index) for box in boxes)
        added = [
            Target(name, (start,), label=selected.label if selected else None)
            for name, start in zip(document.unused_names(), starts, strict=False)
        ]
        label = "Add Targets" if added[1:] else "Add Target"
        self._session.edit(label, replace(document, targets=(*document.targets, *added)))
        self._session.select(added[-1].name)

    def place_box(self, frame: Frame, box: Box) -> None:
        """Put the target's box here, and track on from it."""
        box = self._checked(frame, box)
        self._replace("Move Box", self._session.project.corrected(self._target, frame.index, box))

    def keep_box(self) -> None:
        """Vouch for the tracker's box on the frame on show, as if it had been placed there."""
        frame, main = self._session.player.frame, self._document.main_tracker
        found = frame and self._session.project.estimate_at(self._target.name, main, frame.index)
        if not (frame and found):
            raise InputError("The target has no box on this frame.")
        self.place_box(frame, found.box)

    def remove_correction(self, frame: int) -> None:
        target = self._target
        if target.correction_at(frame) is None:
            raise InputError("This frame has no correction.")
        if len(target.corrections) == 1:
            raise InputError("This is the target's only box; remove the target instead.")
        self._replace("Remove Correction", target.uncorrected(frame))

    def end_target(self, frame: int | None) -> None:
        """Track no further than `frame`; None goes on to the end of the clip."""
        self._replace("End Target", replace(self._target, end=frame))

    def rename_target(self, name: str) -> None:
        self._replace("Rename Target", replace(self._target, name=name.strip()))
        self._session.select(name.strip())

    def remove_target(self, *names: str) -> None:
        document = self._document
        for name in names or [self._target.name]:
            document = document.with_target(name, None)
        self._session.edit("Remove Targets" if names[1:] else "Remove Target", document)

    def change_targets(self, change: str, names: Collection[str], /, **fields: Any) -> None:
        """Set fields that no tracker reads, such as the class. `change` is what Undo shows."""
        document = self._document
        targets = (replace(t, **fields) if t.name in names else t for t in document.targets)
        self._session.edit(change, replace(document, targets=tuple(targets)))

    def set_crop(self, size: tuple[int, int] | None) -> None:
        if size:
            check_crop(size, self._session.project.size)
        self._session.edit("Change Crop", replace(self._document, crop=size))

    def set_truth(self, truth: Truth) -> None:
        """Give the target its ground truth; with no target, start one from the truth."""
        document, target = self._document, self._session.target
        if target is None:
            target = target_of(next(document.unused_names()), truth, self._session.project.size)
            document = replace(document, targets=(target,))
            self._session.seek(target.corrections[0].frame)
        document = document.with_target(target.name, replace(target, truth=truth))
        if document.trackers == Document().trackers:
            document = document.with_trackers(COMPARED_WITH_TRUTH)
        self._session.edit("Load Ground Truth", document)

    def set_truths(self, truths: Mapping[str, Truth]) -> None:
        """Of several, each goes to the target that it fits, or else starts a target of its own."""
        if len(truths) == 1:
            self.set_truth(*truths.values())
            return
        document, left = self._document, dict(truths)
        for target in document.targets:
            start = target.corrections[0]
            if (name := matching(left, start.frame, start.box, target.name)) is not None:
                document = document.with_target(target.name, replace(target, truth=left.pop(name)))
        for name, truth in left.items():
            free = next(document.unused_names()) if document.target(name) else name
            added = target_of(free, truth, self._session.project.size)
            document = replace(document, targets=(*document.targets, added))
        self._session.edit("Load Ground Truth", document)

    def set_step(self, step: int) -> None:
        """Track every `step`th frame, counted from the earliest box."""
        document = self._document
        if step != document.stride.step:
            self.confirm_retracking("the step")
            starts = (target.corrections[0].frame for target in document.targets)
            stride = Stride.through(min(starts, default=self._session.player.position), step)
            self._session.edit("Change Step", replace(document, stride=stride))
            self._session.seek(self._session.player.position)

    def tick(self, tracker: str, ticked: bool) -> None:
        others = [name for name in self._document.trackers if name != tracker]
        document = self._document.with_trackers([*others, tracker] if ticked else others)
        self._retrack("Choose Trackers", document)

    def set_setting(self, tracker: str, name: str, value: float) -> None:
        if getattr(self._document.settings_of(tracker), name) != value:
            self.confirm_retracking("a setting", tracker)
            self._retrack("Change Setting", self._document.with_settings(tracker, **{name: value}))

    def set_seed(self, seed: int) -> None:
        if seed != self._document.seed:
            self.confirm_retracking("the seed")
            self._retrack("Change Seed", replace(self._document, seed=seed))

    def track_again(self) -> None:
        """Replace all results, such as those of an earlier release."""
        self._retrack("Track Again", replace(self._document, attempt=self._document.attempt + 1))

    def reset_settings(self, tracker: str) -> None:
        settings = {k: v for k, v in self._document.settings.items() if k != tracker}
        document = replace(self._document, settings=settings, seed=0)
        if document != self._document:
            self.confirm_retracking("the settings", None if self._document.seed else tracker)
            self._retrack("Reset Settings", document)

    def set_smoothing(self, frames: int) -> None:
        """Under two frames is automatic."""
        self.choose("Change Smoothing", smoothing=frames | 1 if frames > 1 else None)

    def choose(self, label: str, **changes: Any) -> None:
        """Change fields of the document's `Choices`."""
        self._session.edit(label, self._document.with_choices(**changes))

    def set_frame_rate(self, fps: float | None) -> None:
        self._session.edit("Change Frame Rate", replace(self._document, fps=fps))

    @property
    def _document(self) -> Document:
        if self._session.player.direction < 0:
            self._session.pause()  # tracking backwards is itself changing the document
        return self._session.document

    @property
    def _target(self) -> Target:
        selected = self._session.target
        if not (target := selected and self._document.target(selected.name)):
            raise InputError("There is no target yet: drag a box around one.")
        return target

    def _checked(self, frame: Frame, box: Box) -> Box:
        self._session.pin(frame)
        return checked_box(box, *self._session.project.size)

    def _replace(self, label: str, target: Target | None) -> None:
        self._session.edit(label, self._document.with_target(self._target.name, target))

    def _retrack(self, label: str, document: Document) -> None:
        """A camera's past is gone, so there new trackers and settings start from the present."""
        session, frame = self._session, self._session.player.frame
        unticking = set(document.trackers) < set(session.document.trackers)
        if session.live and frame and document != session.document and not unticking:
            session.pin(frame)
            for target in document.targets:
                main = session.document.main_tracker
                if now := session.project.estimate_at(target.name, main, frame.index):
                    corrected = target.corrected(frame.index, now.box)
                    document = document.with_target(target.name, corrected)
        session.edit(label, document)
