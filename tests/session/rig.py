"""A clip, a camera and a tracker whose right answers are known, and which need no kernels."""

import threading
import time
from collections import defaultdict

import cv2
import numpy as np

from tracker import Estimate, InputError, State
from tracker.project import rerun
from tracker.project.document import clip
from tracker.session import followers
from tracker.tracking import choices
from tracker.tracking.base import Inspection, Tracker
from tracker.tracking.registry import make_settings
from tracker.video import Frame, Source
from tracker.video.writer import VideoWriter

SIZE, FRAMES, FPS, SIDE = (320, 240), 60, 50, 16
HIDDEN = range(30, 34)
PATIENCE_S = 300  # enough for the real trackers to be compiled on a busy machine


def true_box(frame):
    return 20.0 + 4 * frame, 40.0 + 2 * frame, SIDE, SIDE


def picture(frame, hidden=HIDDEN):
    image = np.full((SIZE[1], SIZE[0], 3), 30, np.uint8)
    x, y, w, h = map(int, true_box(frame))
    if frame not in hidden:
        image[y : y + h, x : x + w] = 250
    return image


def write_clip(path):
    with VideoWriter(path, SIZE, FPS) as writer:
        for frame in range(FRAMES):
            writer.write(picture(frame))
    return path


def write_stills(folder, count=FRAMES):
    folder.mkdir(parents=True)
    for frame in range(count):
        cv2.imwrite(str(folder / f"{frame:04d}.png"), picture(frame))
    return folder


def write_truth(path, count=FRAMES):
    np.savetxt(path, [true_box(frame) for frame in range(count)], delimiter=",")
    return path


def shifted(box, right=0.0, down=0.0):
    return box[0] + right, box[1] + down, box[2], box[3]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.001)


class SquareTracker(Tracker):
    """Keeps its first box's offset from the bright square, so a box shows where it started from.

    It turns a degree a frame, and drifts right by its seed. It waits while its gate is shut.
    """

    def __init__(self, settings, seed, gate):
        super().__init__(settings, seed)
        self._wait = lambda: gate.wait(PATIENCE_S)  # a copy of the tracker shares the gate

    def _start(self, frame, box, time_s):
        self._box, self._corner, self._updates = box, self._find(frame), 0

    def _follow(self, frame, time_s):
        assert frame.shape[1] != SIZE[0] or self._wait()
        self._updates += 1
        corner = self._find(frame)
        if corner is None or self._corner is None:
            return Estimate(self._box, self._updates, 0.0, State.LOST)
        right, down = corner - self._corner
        return Estimate(shifted(self._box, right + self.seed, down), self._updates)

    def inspect(self):
        patches = np.random.default_rng(0).random((13, 15, 12), np.float32)
        coefficients = np.float32([self._updates, *[0] * 9])
        particles = np.array([self._box] * 2)
        return Inspection(particles, np.array([0.9, 0.1]), patches[3:], coefficients, *patches[:3])

    @staticmethod
    def _find(frame):
        x, y, w, _ = cv2.boundingRect((np.atleast_3d(frame)[:, :, 0] > 140).astype(np.uint8))
        return np.array([x, y], float) if w else None


def use_square_trackers(monkeypatch):
    """Every tracker's name gives a SquareTracker. Returns their gates by name, all open."""
    gates = defaultdict(threading.Event)

    def create(name, seed=0, **settings):
        return SquareTracker(make_settings(name, **settings), seed, gates[name])

    for name in ("sparse", "paper", "l1", "ivt", "omist", "csrt", "kcf"):
        gates[name].set()
    monkeypatch.setattr(choices, "create", create)
    for module in (followers, rerun):
        monkeypatch.setattr(module, "prepare", lambda name: None)
    return gates


class Camera(Source):
    """Gives a frame each time that `shoot` allows one, at uneven times."""

    name, size, live = "camera 0", SIZE, True
    closings = 0

    def __init__(self):
        self._shots, self._count, self.unplugged = threading.Semaphore(0), 0, False

    @staticmethod
    def time_of(frame):
        return frame / 25 + 0.01 * (frame % 2)

    def shoot(self, count=1):
        self._shots.release(count)

    def unplug(self):
        self.unplugged = True
        self.shoot(1000)

    def frames(self, start=0, end=None):
        while True:
            yield self.frame(0)

    def frame(self, index):
        self._shots.acquire()
        if self.unplugged:
            raise InputError("No more pictures come from camera 0.")
        self._count += 1
        number = self._count - 1
        return Frame(number, self.time_of(number), picture(number, hidden=()))

    def count(self):
        return self._count

    def close(self):
        self.closings += 1


def plug_in_camera(monkeypatch):
    camera, open_source = Camera(), clip.open_source
    monkeypatch.setattr(
        clip, "open_source", lambda s, *more: camera if s in (0, "0") else open_source(s, *more)
    )
    return camera
