import queue
import threading

import cv2
import pytest

from tests.video.clips import H264, HEIGHT, WIDTH, encode, number_on, numbered
from tests.video.server import serving
from tracker import InputError
from tracker.video import live, open_source


class StandInCamera:
    """Takes a picture, stamped at 50 a second, each time that the test says so."""

    def __init__(self):
        self.shots, self.number, self.released = queue.Queue(), None, False
        self.asking = threading.Semaphore(0)

    def shoot(self, *numbers):
        """Returns once the source has dealt with them all and asks for more."""
        for number in numbers:
            self.shots.put(number)
            assert self.asking.acquire(timeout=30)

    def unplug(self):
        for _ in range(100):
            self.shots.put(None)

    def grab(self):
        if self.number is not None:
            self.asking.release()
        self.number = self.shots.get()
        return self.number is not None

    def retrieve(self):
        return True, numbered(self.number)

    def get(self, key):
        if key == cv2.CAP_PROP_POS_MSEC:
            return 5e6 + 20 * self.number
        return {cv2.CAP_PROP_FRAME_WIDTH: WIDTH, cv2.CAP_PROP_FRAME_HEIGHT: HEIGHT}.get(key, 0)

    def isOpened(self):
        return True

    def release(self):
        self.released = True


@pytest.fixture
def camera(monkeypatch):
    device = StandInCamera()
    monkeypatch.setattr(cv2, "VideoCapture", lambda _number: device)
    monkeypatch.setattr(live, "_RETRY_PAUSE_S", 0)
    monkeypatch.setattr(live.sys, "platform", "linux")
    yield device
    device.unplug()


def test_a_camera_hands_over_its_newest_frame_and_counts_the_rest(camera):
    camera.shots.put(0)
    source = open_source("0")
    assert camera.asking.acquire(timeout=30)
    frames = source.frames()
    assert (source.live, next(frames).time_s) == (True, 0)
    camera.shoot(1, 2, 3, 4)
    frame = next(frames)
    assert (frame.index, number_on(frame.image), frame.time_s) == (1, 4, pytest.approx(0.08))
    assert source.dropped == 3
    assert "3 of 5 frames were dropped" in source.notice
    camera.shoot(5)
    camera.unplug()
    assert number_on(next(frames).image) == 5
    with pytest.raises(InputError, match=r"camera 0 after 3 frames.*disconnected"):
        next(frames)
    source.close()
    assert camera.released


def test_a_camera_that_gives_no_picture_is_called_busy(camera):
    camera.unplug()
    with pytest.raises(InputError, match="busy"):
        open_source(0)
    assert camera.released


def test_a_missing_camera(camera, monkeypatch):
    monkeypatch.setattr(camera, "isOpened", lambda: False)
    with pytest.raises(InputError, match="Camera 97 cannot be opened: it is not connected"):
        open_source(97)


def test_a_stream_is_live_and_keeps_its_own_times(tmp_path):
    body, frames = encode(tmp_path / "a.ts", count=150).read_bytes(), []
    with serving([body], "video/mp2t") as host, open_source(f"http://{host}/a") as source:
        assert source.live
        with pytest.raises(InputError, match="ended or been disconnected"):
            frames.extend(source.frames())
    numbers = [number_on(frame.image) for frame in frames]
    assert numbers[-1] == 149
    assert [f.time_s for f in frames] == pytest.approx([(n - numbers[0]) / 25 for n in numbers])
    assert source.dropped == 150 - numbers[0] - len(frames)


def test_a_whole_file_on_a_server_drops_nothing(tmp_path):
    body = encode(tmp_path / "a.mp4", f"{H264} -movflags +faststart", 60).read_bytes()
    with serving([body], "video/mp4") as host, open_source(f"http://{host}/a.mp4") as source:
        assert [number_on(frame.image) for frame in source.frames()] == list(range(60))


def test_a_stream_that_fails_is_named_without_its_secrets():
    with serving([], "text/plain") as host, pytest.raises(InputError) as caught:
        open_source(f"http://me:hunter2@{host}/cam?token=hunter2")
    assert f"http://{host}/cam cannot be opened" in str(caught.value)
    assert "hunter2" not in str(caught.value)
