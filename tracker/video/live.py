"""Cameras and streams, which do not wait for the tracker."""

import itertools
import os
import sys
import threading
import time
from collections.abc import Generator, Iterator
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from tracker.errors import InputError
from tracker.video.source import STREAM_TIMEOUT_S, Frame, Source, check_size, fitted

# Cameras miss a read now and then, above all as they wake.
_RETRIES, _RETRY_PAUSE_S = 10, 0.05
_SILENCE_S = STREAM_TIMEOUT_S


def open_stream(address: str) -> cv2.VideoCapture:
    timeouts = (
        *(cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, 1000 * STREAM_TIMEOUT_S),
        *(cv2.CAP_PROP_READ_TIMEOUT_MSEC, 1000 * STREAM_TIMEOUT_S),
    )
    return cv2.VideoCapture(address, cv2.CAP_FFMPEG, timeouts)


def open_camera(number: int) -> "LiveSource":
    if not 0 <= number < 100:  # OpenCV reads the hundreds as the choice of a driver
        raise InputError(f"A camera's number is from 0 to 99, not {number}.")
    capture = cv2.VideoCapture(number)
    if capture.isOpened():
        return LiveSource(capture, f"camera {number}", stamped=sys.platform == "linux")
    device = Path(f"/dev/video{number}")
    if sys.platform == "darwin":  # the first use fails while macOS is asking
        cause = (
            "if macOS asks whether it may be used, allow that and try again; otherwise it is "
            "missing, busy, or turned off under Privacy & Security in System Settings"
        )
    elif sys.platform != "linux":
        cause = "it is missing, in use by another program, or not allowed in the privacy settings"
    elif not device.exists():
        cause = "it is not connected"
    elif not os.access(device, os.R_OK | os.W_OK):
        cause = f"you may not use {device}; joining the group 'video' usually allows it"
    else:
        cause = "it is busy in another program"
    raise InputError(f"Camera {number} cannot be opened: {cause}.")


class LiveSource(Source):
    """A thread reads without pause and keeps only the newest frame.

    Frames are numbered as they are handed over, and timed from the first of them: by the device's
    timestamps if it is `stamped` and they advance, and otherwise by when they arrived.
    """

    live = True

    def __init__(self, capture: cv2.VideoCapture, name: str, stamped: bool = True) -> None:
        self.name = name
        rate = capture.get(cv2.CAP_PROP_FPS)
        self.fps_hint = rate if 0 < rate < 1e9 else None
        self._changed = threading.Condition()
        self._newest: tuple[float, NDArray[np.uint8]] | None = None
        self._handed, self._first_time = 0, 0.0
        self._running = True
        self._thread = threading.Thread(target=self._read, args=(capture, stamped), daemon=True)
        try:
            self.size = _displayed_size(capture, name)
        except InputError:
            capture.release()
            raise
        self._thread.start()
        with self._changed:
            ready = self._wait()
        if not ready:
            self.close()
            raise InputError(f"No picture comes from {name}; it may be busy in another program.")

    def faults(self) -> Iterator[str]:
        if self.dropped:
            total = self.dropped + self._handed
            yield f"To keep up with {self.name}, {self.dropped:,} of {total:,} frames were dropped."

    def frames(
        self, start: int = 0, end: int | None = None, step: int = 1
    ) -> Generator[Frame, None, None]:
        if end is not None and end < start:
            raise InputError(f"Frames from {self.name} cannot be read backwards.")
        for index in itertools.count():
            frame = self.frame(index)
            if frame.index >= start and (frame.index - start) % step == 0:
                yield frame
            if end is not None and frame.index >= end:
                return

    def frame(self, index: int) -> Frame:
        """The newest frame not yet handed over, whatever `index` is."""
        with self._changed:
            if not self._wait() or self._newest is None:
                raise InputError(
                    f"No more pictures come from {self.name} after {self._handed:,} frames: "
                    "it has ended or been disconnected."
                )
            (captured, image), self._newest = self._newest, None
            if self._handed == 0:
                self._first_time = captured
            self._handed += 1
            return Frame(self._handed - 1, captured - self._first_time, fitted(image, self.size))

    def count(self) -> int:
        """The number of frames handed over so far."""
        return self._handed

    def close(self) -> None:
        self._stop()
        # A read that hangs cannot be interrupted; the thread releases the device when it returns.
        self._thread.join(timeout=2)

    def _wait(self) -> bool:
        self._changed.wait_for(lambda: self._newest or not self._running, _SILENCE_S)
        return self._newest is not None

    def _stop(self) -> None:
        with self._changed:
            self._running = False
            self._changed.notify_all()

    def _read(self, capture: cv2.VideoCapture, stamped: bool) -> None:
        captured, failures = 0.0, 0
        last_stamp, last_arrival = 0.0, time.perf_counter()
        try:
            while self._running and failures < _RETRIES:
                # On Windows, `read` hands over an unfilled picture from a camera that has stalled.
                read, image = capture.retrieve() if capture.grab() else (False, None)
                if not read:
                    failures += 1
                    time.sleep(_RETRY_PAUSE_S)
                    continue
                stamp, arrival = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, time.perf_counter()
                trusted = stamped and 0 < stamp - last_stamp < arrival - last_arrival + _SILENCE_S
                captured += stamp - last_stamp if trusted else arrival - last_arrival
                last_stamp, last_arrival, failures = stamp, arrival, 0
                with self._changed:
                    self.dropped += self._newest is not None and self._handed > 0
                    self._newest = captured, image  # type: ignore[assignment]
                    self._changed.notify_all()
        finally:
            capture.release()
            self._stop()


def _displayed_size(capture: cv2.VideoCapture, name: str) -> tuple[int, int]:
    """Width and height with square pixels."""
    width = round(capture.get(cv2.CAP_PROP_FRAME_WIDTH))
    height = round(capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
    across, down = capture.get(cv2.CAP_PROP_SAR_NUM), capture.get(cv2.CAP_PROP_SAR_DEN)
    if across > 0 and down > 0:
        width = max(round(width * across / down), 1)
    check_size(name, width, height)
    return width, height
