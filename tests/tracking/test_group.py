import copy
import pickle

import numpy as np
import pytest

import tracker
from tests.tracking import discs
from tracker.boxes import overlap


def started(places, frame=None):
    group = tracker.create_group()
    for number, place in enumerate(places):
        group.add(
            "abc"[number], discs.picture(places) if frame is None else frame, discs.box_at(place)
        )
    return group


def follow(path, **look):
    group = started(path[0], discs.picture(path[0], **look))
    return group, [list(group.update(discs.picture(each, **look)).values()) for each in path[1:]]


@pytest.mark.parametrize(
    "path",
    [discs.crossing(50, 2), discs.crossing(160, 6), discs.bouncing(6, 20), discs.bouncing(14, 35)],
    ids=["slow crossing", "fast crossing", "slow bounce", "fast bounce"],
)
def test_equal_discs_keep_their_identities(path):
    group, rows = follow(path)
    assert max(map(discs.miss, rows[-1], path[-1])) < 3
    assert [each.state for each in rows[-1]] == ["tracking"] * 2
    assert [side for each in rows[-1] for side in each.box[2:]] == pytest.approx([26] * 4, abs=3)
    assert not group.swaps
    for first, second in rows:
        assert overlap(first.box, second.box) <= 0.5 or {first.state, second.state} != {"tracking"}


def test_looks_decide_where_motion_cannot_and_the_one_behind_is_occluded():
    path = discs.dawdling()
    group, rows = follow(path, shades=((200, 60, 30), (30, 60, 200)))
    assert [each.state for each in rows[20]] == ["occluded", "tracking"]
    assert max(map(discs.miss, rows[-1], path[-1])) < 3
    assert not group.swaps


def test_a_merge_that_lasts_until_one_is_lost_ends_right_or_is_flagged():
    path = discs.crossing(30, 2)
    group, rows = follow(path)
    assert group.swaps or max(map(discs.miss, rows[-1], path[-1])) < 3


def test_a_swap_that_nothing_can_settle_is_flagged_unless_both_stay_in_doubt():
    path = np.pad(discs.dawdling(), ((0, 20), (0, 0)), "edge")  # time to be found, or to be lost
    frames, flagged = [discs.picture(places) for places in path], 0
    for seed in range(8):
        group = tracker.create_group(seed)
        for name, place in zip("ab", path[0], strict=True):
            group.add(name, frames[0], discs.box_at(place))
        first, second = [group.update(frame) for frame in frames[1:]][-1].values()
        if "tracking" in (first.state, second.state):
            ((frame, *names),) = group.swaps
            assert sorted(names) == ["a", "b"]
            assert abs(path[frame, 0] - path[frame, 1]) < 2 * discs.RADIUS
            assert first.state != second.state or not overlap(first.box, second.box)
            flagged += 1
    assert flagged >= 2


@pytest.mark.parametrize("depth", [np.uint8, np.uint16])
def test_one_target_gets_the_boxes_that_it_would_alone(depth):
    path = discs.crossing(90, 6)
    frames = [discs.picture(places).astype(depth) for places in path]
    frames[10:14] = [discs.picture([]).astype(depth)] * 4
    group, model = tracker.create_group(seed=3), tracker.create(seed=3)
    box = discs.box_at(path[0, 0])
    assert group.add("a", frames[0], box) == model.init(frames[0], box)
    for number, frame in enumerate(frames[1:]):
        assert group.update(frame, number / 30) == {"a": model.update(frame, number / 30)}


def test_a_buffer_that_is_filled_again_is_a_new_frame():
    path = discs.crossing(90, 6)
    fresh, reusing, buffer = started(path[0]), started(path[0]), discs.picture(path[0])
    frames = [discs.picture(places[: n % 9 > 2]) for n, places in enumerate(path[1:])]
    expected = [fresh.update(frame) for frame in frames]
    for frame, estimates in zip(frames, expected, strict=True):
        buffer[:] = frame
        assert reusing.update(buffer) == estimates


def test_boxes_drawn_on_one_object_stay_on_it():
    path = discs.crossing(0, 4)[:20, :1]
    group, first = started(path[0]), discs.picture(path[0])
    x, y, w, h = discs.box_at(path[0, 0])
    group.add("again", first, (x + 1, y, w, h))
    group.add("around", first, (x - 8, y - 8, w + 16, h + 16))
    for places in path[1:]:
        estimates = group.update(discs.picture(places)).values()
        assert all(e.state == "tracking" and discs.miss(e, places[0]) < 4 for e in estimates)


def test_targets_come_and_go_and_a_group_can_be_copied():
    path = discs.crossing(120, 5)
    group = started(path[0, :1], discs.picture(path[0]))
    for number, places in enumerate(path[1:], 1):
        frame = discs.picture(places)
        copies = [copy.deepcopy(group), pickle.loads(pickle.dumps(group))] if number == 16 else []
        estimates = group.update(frame)
        assert all(each.update(frame) == estimates for each in copies)
        if number == 4:
            group.add("late", frame, discs.box_at(places[1]))
        if number == 26:
            group.remove("a")
    assert list(estimates) == ["late"]
    assert discs.miss(estimates["late"], path[-1, 1]) < 3


def test_mistakes_are_refused_and_change_nothing():
    places = discs.crossing(90, 5)[0]
    group, frame = started(places), discs.picture(places)
    for mistake, complaint in [
        (lambda: group.add("a", frame, (1, 1, 9, 9)), "already has"),
        (lambda: group.add("c", frame, (900, 1, 9, 9)), "outside"),
        (lambda: group.add("c", frame[:50], (1, 1, 9, 9)), "began on"),
        (lambda: group.remove("c"), "no target"),
        (lambda: group.update(None), "numpy array"),
        (lambda: tracker.create_group(seed=-1), "seed"),
    ]:
        with pytest.raises(tracker.InputError, match=complaint):
            mistake()
    assert group.update(frame) == started(places).update(frame)
    assert tracker.create_group().update(frame) == {}
