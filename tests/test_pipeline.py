import threading

import pytest

import tracker
from tests.video.clips import numbered
from tracker.pipeline import Engine, TrackerInstance, UnreadableFrame, follow
from tracker.video import Frame

BOXES = [(10, 20, 24, 24), (40, 30, 20, 20), (25, 18, 16, 30)]
FRAMES = [Frame(index, index / 25, numbered(index)) for index in range(24)]


@pytest.mark.parametrize("workers", [1, 3])
def test_each_target_gets_what_it_would_get_alone(workers):
    threads = threading.active_count()
    starts = [(tracker.create("paper", particles=50), box) for box in BOXES]
    steps = list(follow(FRAMES, starts, workers))
    assert threading.active_count() == threads
    for place, box in enumerate(BOXES):
        model = tracker.create("paper", particles=50)
        alone = [model.init(FRAMES[0].image, box, 0.0)]
        alone += [model.update(frame.image, frame.time_s) for frame in FRAMES[1:]]
        assert [step.estimates[place] for step in steps] == alone


def test_instances_join_on_any_frame_and_one_failing_stops_no_other():
    def instance(box):
        return TrackerInstance(tracker.create("paper", particles=50), box)

    early, late, outside = instance(BOXES[0]), instance(BOXES[1]), instance((900, 900, 5, 5))
    engine = Engine()
    engine.step(FRAMES[0], [early])
    step = engine.step(FRAMES[1], [outside, early, late])
    assert "outside" in str(outside.error)
    assert step.estimates[2].box == BOXES[1]
    assert step.estimates[1] == list(follow(FRAMES[:2], [(early.model, BOXES[0])]))[1].estimates[0]
    (lost,) = engine.step(UnreadableFrame(2, None), [late]).estimates
    assert (lost.box, lost.confidence, lost.state) == (BOXES[1], 0, "lost")
