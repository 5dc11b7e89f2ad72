import numpy as np
import pytest

import tracker
from tests.tracking.discs import miss
from tracker import State
from tracker.tracking.sparse.tracker import SparseTracker

YS, XS = np.mgrid[:120, :160] + 0.5


def slide(places, seed=0, contrast=-60):
    """Blurred beads on a plain ground, with a camera's noise."""
    spots = sum(np.exp(-(abs(XS + 1j * YS - place) ** 2) / 8) for place in places)
    noise = np.random.default_rng(seed).normal(0, 1.5, XS.shape)
    return (130 + contrast * spots + noise).round().astype(np.uint8)


def box_at(place):
    return place.real - 4, place.imag - 4, 8, 8


def walk(count, start=80 + 60j):
    return start + np.cumsum(np.random.default_rng(1).normal(0, 0.5, (count, 2)) @ (1, 1j))


@pytest.fixture
def weighed(monkeypatch):
    """The trackers whose filter has run, once for each frame."""
    tracker.create().prepare()
    calls, weigh = [], SparseTracker.weigh
    monkeypatch.setattr(SparseTracker, "weigh", lambda s, *a: calls.append(s) or weigh(s, *a))
    return calls


@pytest.mark.parametrize("contrast", [-60, 60])
def test_a_wandering_speck_is_placed_exactly_and_seldom_needs_the_filter(weighed, contrast):
    path, model = walk(70), tracker.create()
    model.init(slide(path[:1], 0, contrast), box_at(path[0]))
    found = [model.update(slide([at], n, contrast)) for n, at in enumerate(path[1:], 1)]
    assert {each.state for each in found} == {State.TRACKING}
    assert np.median([miss(*each) for each in zip(found, path[1:], strict=True)]) < 0.1
    assert 2 <= len(weighed) <= 6


def test_a_speck_that_vanishes_is_admitted():
    path, model = walk(10), tracker.create()
    model.init(slide(path[:1]), box_at(path[0]))
    assert all(model.update(slide([at], 1)).state is State.TRACKING for at in path[1:])
    assert all(model.update(slide([], n)).state is not State.TRACKING for n in range(5))


def test_a_speck_that_darts_off_is_followed():
    path, model = np.append(walk(10), walk(10)[-1] + 4 * np.arange(1, 12)), tracker.create()
    model.init(slide(path[:1]), box_at(path[0]))
    for seed, at in enumerate(path[1:]):
        found = model.update(slide([at], seed))
        assert found.state is State.TRACKING
        assert miss(found, at) < 1.5


def test_in_a_group_only_specks_that_touch_need_the_filter(weighed):
    paths, group = (
        np.transpose([walk(12, at) for at in (30 + 30j, 110 + 60j, 117 + 60j)]),
        tracker.create_group(),
    )
    alone = tracker.create()
    alone.init(slide(paths[0]), box_at(paths[0, 0]))
    for name, at in zip("abc", paths[0], strict=True):
        group.add(name, slide(paths[0]), box_at(at))
    for seed, places in enumerate(paths[1:]):
        assert group.update(slide(places, seed))["a"].box == alone.update(slide(places, seed)).box
    assert len(set(weighed)) == 2


def test_a_speck_keeps_its_place_from_a_target_that_has_lost_its_own():
    places, group = [50 + 60j, 72 + 60j], tracker.create_group()
    for name, at in zip("ab", places, strict=True):
        group.add(name, slide(places), box_at(at))
    group.update(slide(places, 1))
    for seed in range(12):
        found = group.update(slide(places[1:], seed))
        assert found["a"].state is not State.TRACKING
        assert found["b"].state is State.TRACKING
