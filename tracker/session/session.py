"""An open project at work: the picture playing, and the trackers following it.

Everything that the window does can be done here. One thread, the window's, calls a Session and
its Editor; the workers call back only through `changed`.
"""

import bisect
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tracker.errors import InputError
from tracker.project.document import Correction, Document, Target
from tracker.project.project import Project
from tracker.session.analysis import Analysis, Analyst
from tracker.session.camera import LivePlayer
from tracker.session.followers import Follower, LiveFollower, Replayer
from tracker.session.overview import Overview, OverviewWorker, doubts_of
from tracker.session.player import Counter, Player
from tracker.session.recorder import Recorder
from tracker.session.shared import SharedState, key_of
from tracker.session.steadier import Steadier
from tracker.session.worker import Worker
from tracker.tracking.base import Inspection
from tracker.video.source import Frame


@dataclass(frozen=True)
class _BackwardPass:
    """A correction that is being tracked backwards, and how far it had gone before."""

    target: str
    correction: Correction


class Session:
    """`changed` is called, from any thread, whenever there is something new to show."""

    def __init__(self, project: Project, changed: Callable[[], None] = lambda: None) -> None:
        self.project = project
        self.live = project.clip.live
        self.messages: deque[str] = deque(filter(None, [project.notice]), maxlen=20)
        self.anchor: int | None = None  # the far end of the stretch that is being marked
        self._changed = changed
        self._selected: str | None = None
        self._backward: _BackwardPass | None = None
        self._editing = threading.RLock()  # the player's thread edits too, when tracking backwards
        self._shared = SharedState(project, self.say, self._progressed)
        self._followers: dict[str, Follower] = {}
        self._replayer = Replayer(self._shared)
        self._inspecting = False
        self.player = (LivePlayer if self.live else Player)(
            self._shared, self._offer, self._stopped
        )
        self._analyst = Analyst(project, lambda: self.target, self.say, changed)
        self._overview = OverviewWorker(project, self.say, changed)
        self._steadier = Steadier(self._shared)
        self._helpers: list[Worker] = [self.player, self._analyst, self._overview, self._steadier]
        if not self.live:
            self._helpers += [self._replayer, Counter(self._shared, self.player)]
        if project.document.targets:
            self.player.seek(min(t.corrections[0].back_to for t in project.document.targets))

    def start(self, head_start_s: float = 0.0) -> None:
        """The trackers begin to load after `head_start_s`, in which a window can lay itself out."""
        self._shared.load_from = time.monotonic() + head_start_s
        for worker in self._helpers:
            worker.start()
        self._edited()

    def close(self) -> None:
        """Tell the threads to stop. `join` waits for them."""
        for worker in self._workers():
            worker.stop()

    def join(self, timeout_s: float | None = None) -> bool:
        for worker in self._workers():
            worker.join(timeout_s)
        return not any(worker.is_alive() for worker in self._workers())

    def say(self, message: str) -> None:
        self.messages.append(message)
        self._changed()

    @property
    def document(self) -> Document:
        return self.project.document

    @property
    def target(self) -> Target | None:
        """The selected target, which the plots, the timeline and the inspector are about."""
        document = self.document
        return document.target(self._selected) or next(iter(document.targets), None)

    @property
    def analysis(self) -> Analysis:
        return self._analyst.result

    @property
    def overview(self) -> Overview:
        return self._overview.result

    @property
    def loading(self) -> list[str]:
        """The ticked trackers whose kernels are not ready yet."""
        followers = self._followers
        return [n for n in self.document.trackers if n not in followers or followers[n].loading]

    def outages(self) -> list[str]:
        """Why trackers cannot read the footage just now."""
        return [each.outage for each in self._followers.values() if each.outage]

    def retry(self) -> None:
        """Have the trackers look for the footage again at once."""
        for follower in self._followers.values():
            follower.outage = None
            follower.wake()

    def select(self, name: str) -> None:
        self._selected = name
        self._edited()

    @property
    def playing(self) -> bool:
        return self.player.direction != 0

    def play(self) -> None:
        self.pause()
        self.resume()
        self.player.play()

    def pause(self) -> None:
        self.player.pause()
        self._stopped()

    def seek(self, frame: int) -> None:
        if not self.live:
            self.pause()
            self.resume()
            self.player.seek(self._tracked_near(frame))

    def step(self, frames: int) -> None:
        self.pause()
        stride, direction = self.document.stride, 1 if frames > 0 else -1
        nearest = stride.after(self.player.position, direction)
        self.seek(nearest + (frames - direction) * stride.step)

    def seek_doubtful(self, direction: int = 1) -> None:
        """Go to any target's next, or previous, swap or start of a doubt, and select that one."""
        self.pause()
        project, targets = self.project, self.document.targets
        places = {target.name: place for place, target in enumerate(targets)}
        tracks = project.tracks()
        stops = [(s.start, places[t.name]) for t in targets for s in doubts_of(t, tracks[t.name])]
        stops += [(swap.frame, places[swap.first]) for swap in project.swaps()]
        here = self.player.position, places[self.target.name] if self.target else 0
        beyond = [stop for stop in stops if (stop > here if direction > 0 else stop < here)]
        if not beyond:
            side = "after" if direction > 0 else "before"
            raise InputError(f"No frame tracked {side} this one is doubtful.")
        frame, place = (min if direction > 0 else max)(beyond)
        self.select(targets[place].name)
        self.seek(frame)

    def track_up_to(self, frame: int) -> None:
        project = self.project
        project.reach = max(project.reach, min(frame, (project.frame_count or frame + 1) - 1))
        self.resume()

    def pending(self, tracker: str | None = None) -> tuple[str, int]:
        """The work that a person is waiting for, and how many frames of it remain."""
        project, main, here = self.project, self.document.main_tracker, self.player.position
        if self.live or self._shared.suspended:
            return "", 0
        if self.playing:  # the picture stands still until the tracker has caught up with it
            return "Tracking", 0 if project.has_reached(here, main) else project.backlog(main, here)
        if frames := project.backlog(tracker, self.player.length - 1):
            return "Tracking", frames
        due = project.camera_due() if self.document.choices.steady else None
        return ("", 0) if due is None else ("Steadying", abs(project.reach - due) + 1)

    def suspend(self) -> None:
        """Stop tracking, and keep what is done. The rest waits until it is asked for again."""
        with self._editing:  # or the player's thread could resume with a frame that it has offered
            self._shared.suspended = True
        self.pause()
        project = self.project
        backlog = partial(project.backlog, self.document.main_tracker)
        # The last frame that every target has got to.
        frames = range(min(project.reach + 1, self.player.length))
        project.reach = bisect.bisect(frames, backlog(0), 1, key=backlog) - 1

    def resume(self) -> None:
        self._shared.suspended = False
        self._wake_followers()
        self._steadier.wake()

    def track_backwards(self) -> None:
        """Play backwards, tracking the selected target from its box here until paused."""
        self.pause()
        target, frame, main = self.target, self.player.position, self.document.main_tracker
        segment = target and self.project.segment_at(target.name, main, frame)
        if target is None or not segment:
            raise InputError("To track backwards, first put a box on this frame.")
        start = target.correction_at(frame if segment.run.key.direction > 0 else segment.last + 1)
        if start is None:
            if not (estimate := self.project.estimate_at(target.name, main, frame)):
                raise InputError("To track backwards, first put a box on this frame.")
            start = Correction(frame, estimate.box, frame)
            target = target.corrected(frame, estimate.box)
        earliest = target.earliest_for(start.frame)
        if earliest >= frame:
            raise InputError("There is no frame before this one that is free to be tracked.")
        target = target.tracked_back(start.frame, min(start.back_to, frame - 1))
        self.edit("Track Backwards", self.document.with_target(target.name, target))
        self._backward = _BackwardPass(target.name, start)
        self.player.play(-1, earliest)

    def edit(self, label: str, document: Document) -> None:
        self._change(lambda: self.project.edit(label, document))

    def undo(self) -> None:
        self._change(self.project.undo)

    def redo(self) -> None:
        self._change(self.project.redo)

    def pin(self, frame: Frame) -> None:
        """Keep a camera's frame, because tracking is to start from it."""
        if self.live:
            self._shared.cache.pinned[frame.index] = frame

    def set_inspecting(self, inspecting: bool) -> None:
        self._inspecting = inspecting
        self._edited()

    def inspection(self, frame: int) -> Inspection | None:
        run = self._shared.inspected_run(frame)
        return self._shared.inspections.kept.get(key_of(run, frame)) if run else None

    def awaits_inspection(self, frame: int) -> bool:
        run = self._shared.inspected_run(frame)
        return run is not None and key_of(run, frame) not in self._shared.inspections.kept

    @property
    def recorder(self) -> Recorder | None:
        return self.player.recorder if isinstance(self.player, LivePlayer) else None

    def record(self, path: Path) -> None:
        assert isinstance(self.player, LivePlayer)
        self.play()
        self.player.recorder = Recorder(path, self.project.size, self.player.fps)

    def recoverable(self) -> Project:
        """What a crash should leave behind: the project, or one on the recording so far."""
        recorder = self.recorder
        return (recorder and recorder.so_far(self.project)) or self.project

    def finish_recording(self) -> Project:
        """The project on what was recorded. It waits for the file, so call it from a worker."""
        assert isinstance(self.player, LivePlayer)
        recorder = self.player.take_recorder()
        assert recorder is not None
        return recorder.finish(self.project)

    def _tracked_near(self, frame: int) -> int:
        """With a stride, the picture rests only on frames that have boxes."""
        stride, length = self.document.stride, self.player.length
        frame = max(min(frame, length - 1) if length else frame, 0)
        if stride.holds(frame) or any(each.correction_at(frame) for each in self.document.targets):
            return frame
        return max(stride.after(frame, -1), stride.remainder)

    def _workers(self) -> list[Worker]:
        return [*self._helpers, *self._followers.values()]

    def _change(self, change: Callable[[], None]) -> None:
        if self._backward:
            self.pause()
        with self._editing:
            if not self.document.targets:
                self.project.reach = self.player.position
            change()
        self.resume()
        self._edited()

    def _edited(self) -> None:
        target = self.target
        self._shared.inspections.target = target.name if target and self._inspecting else None
        for tracker in self.document.trackers:
            if tracker not in self._followers:
                follower = (LiveFollower if self.live else Follower)(tracker, self._shared)
                follower.start()
                self._followers = {**self._followers, tracker: follower}
        self._wake_followers()
        self._analyst.hurry()
        self._overview.hurry()
        self._progressed()

    def _wake_followers(self) -> None:
        for follower in self._followers.values():
            follower.wake()

    def _progressed(self) -> None:
        self.player.wake()
        self._analyst.wake()
        self._overview.wake()
        self._steadier.wake()
        if self._inspecting and not self.live:
            self._replayer.wake()
        self._changed()

    def _offer(self, frame: int) -> None:
        if self.player.direction < 0:
            self._back_to(frame)
        with self._editing:
            if not self._shared.suspended:
                self.track_up_to(frame)

    def _stopped(self) -> None:
        with self._editing:
            # The trackers ran a few frames ahead of the picture; those are given back.
            self._back_to(self.player.position)
            self._backward = None
        self._wake_followers()
        self._progressed()

    def _back_to(self, frame: int) -> None:
        with self._editing:
            if (backward := self._backward) and (target := self.document.target(backward.target)):
                start = backward.correction
                target = target.tracked_back(start.frame, min(start.back_to, frame))
                self.project.amend(self.document.with_target(target.name, target))
