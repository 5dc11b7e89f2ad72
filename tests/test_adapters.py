"""The trackers behind OpenCV's protocol and got10k's."""

import sys
import warnings

import cv2
import numpy as np
import pytest

import tracker
from tests.tracking.scenes import boxes_of, drifting, play
from tracker.opencv import TrackerSparse

FRAMES, TRUTH = drifting(6)


@pytest.mark.parametrize("wrap", [np.asarray, cv2.UMat])
def test_opencvs_protocol_gives_a_bool_and_the_nearest_whole_box(wrap):
    model = TrackerSparse.create()
    assert model.init(wrap(FRAMES[0]), tuple(map(int, TRUTH[0]))) is None
    for frame, expected in zip(FRAMES[1:], play("sparse", FRAMES, TRUTH[0])[1:], strict=True):
        found, box = model.update(wrap(frame))
        assert found is True
        assert type(box) is tuple and [type(value) for value in box] == [int] * 4
        assert box == pytest.approx(expected.box, abs=0.5)
        assert model.getTrackingScore() == expected.confidence
    found, box = [model.update(np.zeros_like(FRAMES[0])) for _ in range(3)][-1]
    assert found is False
    cv2.rectangle(FRAMES[0].copy(), box, (0, 255, 0))


def test_opencvs_parameters_are_taken_and_those_without_effect_are_named():
    def box(model):
        model.init(FRAMES[0], TRUTH[0])
        for frame in FRAMES[1:]:
            model.update(frame)
        return model.estimate.box

    theirs, ours = cv2.TrackerMIL.Params(), TrackerSparse.Params()
    ours.seed = 3
    with warnings.catch_warnings(action="error"):
        assert box(TrackerSparse.create(theirs)) == box(TrackerSparse.create())
        assert box(TrackerSparse.create(ours)) == box(TrackerSparse.create(3))
    theirs.samplerSearchWinSize = ours.psr_threshold = 7
    for parameters, name in ((theirs, "samplerSearchWinSize"), (ours, "psr_threshold")):
        with pytest.warns(UserWarning, match=f"OpenCV's options have no effect.* remove {name}\\."):
            model = TrackerSparse.create(parameters=parameters)
    with pytest.warns(UserWarning, match="ignores OpenCV's mask"):
        model.setInitialMask(np.ones((9, 9), np.uint8))
    ours = TrackerSparse.Params(particles=-1)
    with pytest.raises(tracker.InputError, match="particles"):
        TrackerSparse.create(ours)


def test_the_classes_are_there_for_annotations():
    assert isinstance(tracker.create(), tracker.Tracker)
    assert isinstance(tracker.create_group(), tracker.Group)
    assert not hasattr(tracker, "Nothing")


def test_got10ks_own_loop_gives_the_same_boxes(tmp_path):
    pytest.importorskip("got10k")
    from tracker.got10k import Got10kTracker

    files = [str(tmp_path / f"{index}.png") for index in range(len(FRAMES))]
    for file, frame in zip(files, FRAMES, strict=True):
        cv2.imwrite(file, frame)
    model = Got10kTracker(seed=2)
    expected = boxes_of(play(tracker.create(seed=2), FRAMES, TRUTH[0]))
    assert np.array_equal(model.track(files, TRUTH[0])[0], expected)
    assert (Got10kTracker().name, model.name) == ("sparse", "sparse_seed=2")


def test_without_opencv_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", None)
    monkeypatch.delitem(sys.modules, "tracker.tracking.baselines.opencv", raising=False)
    with pytest.raises(ImportError, match="pip install opencv-python"):
        tracker.create("kcf")


def test_without_the_contrib_modules_csrt_says_what_to_install(monkeypatch):
    monkeypatch.delattr(cv2, "TrackerCSRT", raising=False)
    with pytest.raises(tracker.InputError, match="opencv-contrib-python"):
        tracker.create("csrt")
