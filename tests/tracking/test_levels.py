"""16-bit and floating-point frames."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tests.tracking.scenes import boxes_of, drifting, play
from tracker.boxes import centre_errors
from tracker.tracking.levels import Levels

FRAMES, TRUTH = drifting(8)
GREY = [cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) for frame in FRAMES]
SAME = {
    "16 bits": lambda frame: frame * np.uint16(257),
    "big-endian": lambda frame: (frame * np.uint16(257)).astype(">u2"),
    "12 bits": lambda frame: np.rint(frame * (4095 / 255)).astype(np.uint16),
    "0 to 1": lambda frame: frame / np.float32(255),
    "half floats": lambda frame: (frame / 255).astype(np.float16),
    "0 to 255": lambda frame: frame.astype(np.float64),
}
STRETCHED = {
    "thermal": lambda frame: frame + np.uint16(29_000),
    "signed": lambda frame: frame * np.int16(4) - 600,
    "kelvin": lambda frame: 293 + frame / np.float32(50),
    "faint": lambda frame: frame * 1e-9,
    "huge": lambda frame: frame * np.float32(1e6),
}


@pytest.mark.parametrize("convert", SAME.values(), ids=SAME)
def test_a_usual_range_gives_the_very_same_estimates(convert):
    deep = [convert(frame) for frame in FRAMES]
    assert play("sparse", deep, TRUTH[0]) == play("sparse", FRAMES, TRUTH[0])


@pytest.mark.parametrize("convert", STRETCHED.values(), ids=STRETCHED)
def test_any_other_range_is_followed_past_hot_and_dead_pixels(convert):
    deep = [convert(frame) for frame in GREY]
    for frame in deep:
        frame[3, 3], frame[5, 5] = (np.inf, np.nan) if frame.dtype.kind == "f" else (32_767, 0)
    assert centre_errors(boxes_of(play("sparse", deep, TRUTH[0])), TRUTH).max() < 3


def test_something_bright_in_a_later_frame_does_not_change_the_scale():
    plain = [frame + np.uint16(29_000) for frame in GREY]
    white, hot = [frame.copy() for frame in plain], [frame.copy() for frame in plain]
    for index in range(1, len(plain)):
        white[index][:12, :12], hot[index][:12, :12] = 30_000, 65_535
    assert play("sparse", white, TRUTH[0]) == play("sparse", hot, TRUTH[0])


def test_a_small_bright_target_on_a_large_dark_field_keeps_its_detail():
    frame = np.random.default_rng(0).integers(100, 110, (2000, 2000, 1), np.uint16)
    frame[50:58, 50:58, 0] = np.linspace(1000, 3000, 64).reshape(8, 8)
    picture = Levels.of(frame, (50, 50, 8, 8)).eight_bits(frame)
    assert len(np.unique(picture[50:58, 50:58])) == 64


@given(arrays(st.sampled_from(["u2", "i2", "f2", "f4", "f8"]), (4, 5, 1)))
def test_any_values_lie_where_the_scale_puts_them(frame):
    levels = Levels.of(frame, (1, 1, 2, 2))
    picture = levels.eight_bits(frame)
    with np.errstate(all="ignore"):
        exact = 255 * (frame.astype(float) - levels.black) / (levels.white - levels.black)
    near = np.abs(exact) < 1e9
    assert picture[near] == pytest.approx(exact[near].clip(0, 255), abs=1)
    assert set(picture[~near]) <= {0, 255}
