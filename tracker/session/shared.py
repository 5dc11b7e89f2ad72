"""What the threads of one session share."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from tracker.project.project import Project
from tracker.project.runs.run import Run
from tracker.session.frame_cache import FrameCache
from tracker.tracking.base import Inspection

INSPECTED_FRAMES, INSPECTED_PARTICLES = 600, 1_000_000
NEAR_FRAMES = INSPECTED_FRAMES // 2  # only this near the playhead are frames inspected


Key = tuple[object, int]


def key_of(run: Run, frame: int) -> Key:
    return run.revision, frame


class Inspections:
    """What the inspector shows for the latest frames. Any thread may use it."""

    def __init__(self) -> None:
        self.target: str | None = None  # whose to collect; None while the inspector is hidden
        self.kept: dict[Key, Inspection | None] = {}
        self._lock = threading.Lock()

    def collect(self, run: Run, frame: int) -> None:
        inspection = run.instance.model.inspect() if run.instance else None
        particles = len(inspection.particles) if inspection else 1
        with self._lock:
            self.kept[key_of(run, frame)] = inspection
            while len(self.kept) > min(INSPECTED_FRAMES, INSPECTED_PARTICLES // particles):
                del self.kept[next(iter(self.kept))]


@dataclass
class SharedState:
    project: Project
    say: Callable[[str], None]
    progressed: Callable[[], None]
    cache: FrameCache = field(default_factory=FrameCache)
    inspections: Inspections = field(default_factory=Inspections)
    loading: threading.Lock = field(default_factory=threading.Lock)  # so the main tracker is first
    load_from: float = 0.0  # on the monotonic clock
    suspended: bool = False  # a person has stopped the tracking, until their next command
    playhead: int = 0
    lead: int | None = None  # while playing, the frame that the player has decoded last

    def inspected_run(self, frame: int) -> Run | None:
        target, project = self.inspections.target, self.project
        main = project.document.main_tracker
        segment = project.segment_at(target, main, frame) if target else None
        return segment.run if segment and segment.run.can_replay(frame) else None
