"""The thread that follows the camera's own motion, or looks now and then whether it has any."""

from tracker.errors import InputError
from tracker.pipeline import UnreadableFrame
from tracker.project.runs.steadying import CameraRun
from tracker.session.frame_cache import CachedReader
from tracker.session.shared import SharedState
from tracker.session.worker import BUSY, IDLE, Worker
from tracker.video.source import Frame

RETRY_S = 1.0


class Steadier(Worker):
    def __init__(self, shared: SharedState) -> None:
        super().__init__("steadier", shared.say)
        self._shared = shared
        self._reader = CachedReader(shared.project, shared.cache)
        self._told: set[bool] = set()  # once with steadying and once without

    def _work(self) -> float | None:
        project = self._shared.project
        camera, index = project.camera, project.camera_due()
        if camera is None or self._shared.suspended:
            return IDLE
        if index is None:
            self._tell(camera)
            return IDLE
        try:
            frame = self._read(index)
        except (InputError, OSError):  # the trackers say that the footage has gone
            return RETRY_S
        camera.feed(frame or UnreadableFrame(index, None))
        if camera.key.steady:
            self._shared.progressed()
        return BUSY

    def _read(self, index: int) -> Frame | UnreadableFrame | None:
        project, cache = self._shared.project, self._shared.cache
        return cache.get(index) if project.clip.live else self._reader.read(index)

    def _tell(self, camera: CameraRun) -> None:
        steady = camera.key.steady
        if steady not in self._told and (notice := camera.notice(self._shared.project.size)):
            self._told.add(steady)
            self._say(notice if steady else f"{notice} Turn on Steady Camera to take it out.")

    def _finish(self) -> None:
        self._reader.close()
