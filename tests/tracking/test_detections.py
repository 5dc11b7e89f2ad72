"""A group that is given a detector's boxes now and then."""

import numpy as np
import pytest

import tracker
from tests.tracking.sparse.stage import badge, landscape, paste
from tracker.boxes import overlap

GROUND, LOOKS = landscape(), [badge(seed) for seed in (2, 3, 4)]


def scene(places):
    """`places` maps a look's number to its centre. Gives the frame, and each one's box."""
    frame, boxes = GROUND, {}
    for look, (x, y) in places.items():
        frame, boxes[look] = paste(frame, LOOKS[look], x, y)
    return frame, boxes


def run(places_on, frames):
    """The detector runs on every fifth frame. Gives each frame's name for each look."""
    group, named = tracker.create_group(), []
    for number in range(frames):
        frame, boxes = scene(places_on(number))
        found = None if number % 5 else np.array([*boxes.values()]).reshape(-1, 4)
        estimates = group.update(frame, detections=found)
        tracked = {name: each.box for name, each in estimates.items() if each.state == "tracking"}
        pairs = ((look, name) for look in boxes for name in tracked)
        named.append({k: name for k, name in pairs if overlap(boxes[k], tracked[name]) > 0.7})
    return group, named


def test_detections_start_targets_and_end_them():
    def places_on(n):
        return {0: (60 + 3 * n, 80)} | ({1: (400 - 3 * n, 220)} if 8 <= n < 25 else {})

    group, named = run(places_on, 45)
    assert [each.get(0) for each in named] == ["1"] * 45
    assert [each.get(1) for each in named[10:25]] == ["2"] * 15
    assert len(group) == 1


def test_a_target_that_was_ended_comes_back_under_its_name_and_a_stranger_does_not():
    def places_on(n):
        return {0: (60 + 3 * n, 80)} if n < 15 or n >= 45 else {} if n < 35 else {2: (400, 250)}

    _, named = run(places_on, 55)
    assert (named[40], named[-1]) == ({2: "2"}, {0: "1"})


def test_a_tracked_target_that_the_detector_misses_does_not_jump_to_its_twin():
    frame, box = paste(GROUND, LOOKS[0], 80, 80)
    both, twin = paste(frame, LOOKS[0], 400, 240)
    group = tracker.create_group()
    for number in range(5):
        group.update(frame, detections=None if number else [box])
    estimates = group.update(both, detections=[twin])
    assert overlap(estimates["1"].box, box) > 0.8
    assert estimates["2"].box == twin


def test_a_twin_that_comes_in_where_a_target_has_left_is_a_newcomer():
    width = GROUND.shape[1]

    def places_on(n):
        return {0: (width - 100 + 6 * n, 80)} if n < 20 else {} if n < 30 else {0: (width - 22, 80)}

    _, named = run(places_on, 32)
    assert (named[0], named[-1]) == ({0: "1"}, {0: "2"})


def test_a_detection_corrects_a_named_target_and_a_weak_one_starts_none():
    (frame, boxes), group = scene({0: (100, 100), 1: (300, 200)}), tracker.create_group()
    group.add("car", frame, np.add(boxes[0], (6, 4, -4, 0)))
    estimates = group.update(frame, detections=[(*boxes[0], 0.3), (*boxes[1], 0.3)])
    assert {name: each.box for name, each in estimates.items()} == {"car": boxes[0]}
    assert group.update(frame)["car"].box == pytest.approx(boxes[0], abs=0.1)


@pytest.mark.parametrize(
    ("detections", "complaint"),
    [
        ([(1, 2, 3)], "rows of finite"),
        ([1, 2, 30, 40], "rows of finite"),
        ("boxes", "rows of finite"),
        ([(1, 2, np.nan, 4)], "rows of finite"),
        ([(0.1, 0.2, 0.3, 0.4)], "in pixels"),
        ([(50, 50, -20, 20)], "negative"),
    ],
)
def test_bad_detections_are_refused_and_change_nothing(detections, complaint):
    (frame, boxes), groups = scene({0: (100, 100)}), [tracker.create_group() for _ in range(2)]
    for group in groups:
        group.add("a", frame, boxes[0])
    with pytest.raises(tracker.InputError, match=complaint):
        groups[0].update(frame, detections=detections)
    moved = scene({0: (104, 100)})[0]
    assert groups[0].update(moved) == groups[1].update(moved)


def test_a_box_on_an_earlier_frame_is_refused():
    (first, boxes), (second, _) = scene({0: (100, 100)}), scene({0: (108, 100)})
    group = tracker.create_group()
    group.add("a", first, boxes[0])
    group.update(second)
    with pytest.raises(tracker.InputError, match="earlier"):
        group.add("b", first, (300, 200, 30, 30))
    group.add("b", second, (300, 200, 30, 30))
    assert len(group) == 2
