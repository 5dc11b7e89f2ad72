"""No kernel compiles or loads in the middle of a run."""

import json
import pickle
import subprocess
import sys

import cv2
import numpy as np
import pytest

import tracker
from tests.tracking.scenes import drifting
from tracker.demo import DEMO_VIDEO
from tracker.kernels.calls import read_call, recorded_calls
from tracker.tracking.kernel_calls import record_calls
from tracker.tracking.rehearsal import listed_calls

RENEW = "run `python -m tracker.tracking.kernel_calls`"


def test_the_list_of_calls_is_up_to_date():
    listed = listed_calls()
    for name, lines in record_calls().items():
        assert set(lines) <= set(listed.get(name, [])), RENEW
        assert all(map(read_call, listed[name])), RENEW


@pytest.mark.parametrize("grey", [False, True], ids=["colour", "grey"])
def test_the_demo_makes_no_call_that_was_not_prepared(grey):
    video, model = cv2.VideoCapture(str(DEMO_VIDEO)), tracker.create(lam=0, gamma=np.float32(1))

    def read():
        frame = video.read()[1]
        return frame[:, :, 1] if grey and frame is not None else frame

    with recorded_calls() as lines:
        model.init(read(), (98, 96, 74, 88), time_s=0)
        while (frame := read()) is not None:
            model.update(frame, time_s=int(video.get(cv2.CAP_PROP_POS_FRAMES)))
    assert lines
    assert lines <= set(listed_calls()["sparse"]), f"{RENEW}, or make the rehearsal reach these"


def test_a_group_makes_no_call_that_was_not_prepared():
    video, group = cv2.VideoCapture(str(DEMO_VIDEO)), tracker.create_group()
    first = video.read()[1]
    with recorded_calls() as lines:
        for name, x in (("balloon", 98), ("beside it", 150), ("ahead", 200)):
            group.add(name, first, (x, 96, 74, 88))
        for _ in range(100):
            group.update(video.read()[1])
    assert lines <= set(listed_calls()["sparse"])


def test_a_tracker_unpickled_in_a_new_process_loads_all_at_its_first_update():
    frames, truth = drifting(2)
    model = tracker.create()
    model.init(frames[0], truth[0])
    code = """
import pickle, sys
model, frame = pickle.load(sys.stdin.buffer)
box = model.update(frame).box
from tracker.kernels.calls import read_call
from tracker.tracking.rehearsal import listed_calls
for kernel, signature in filter(None, map(read_call, listed_calls()["sparse"])):
    assert signature in kernel.signatures, kernel
print(list(box))
"""
    sent = pickle.dumps((model, frames[1]))
    output = subprocess.check_output([sys.executable, "-c", code], input=sent)
    assert json.loads(output) == pytest.approx(model.update(frames[1]).box)


def test_an_unknown_name_is_refused_each_time():
    for _ in range(2):
        with pytest.raises(tracker.InputError, match="choose from"):
            tracker.prepare("tld")
