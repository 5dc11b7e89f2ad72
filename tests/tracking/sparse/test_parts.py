"""A scene for each part of the default tracker that it cannot pass without."""

import cv2
import numpy as np
import pytest

import tracker
from tests.tracking import discs
from tests.tracking.scenes import boxes_of, play
from tests.tracking.sparse.stage import badge, filmed, landscape, paste, states_of
from tracker.boxes import overlaps
from tracker.tracking.sparse.hypotheses.likelihood import Likelihood

GROUND, TARGET = landscape(), badge()


def likeness(patches, patch):
    return np.corrcoef(patch.ravel(), patches.reshape(len(patches), -1))[0, 1:]


def changing(frames_to_change):
    """The first 100 frames of a target that fades into another look."""
    shares = np.arange(100) / frames_to_change
    looks = (cv2.addWeighted(TARGET, 1 - share, badge(5), share, 0) for share in shares)
    return [paste(GROUND, look, 120 + n, 160) for n, look in enumerate(looks)]


def test_a_new_look_becomes_a_lasting_template_and_the_first_one_stays():
    shots, model = changing(180), tracker.create()
    model.init(*shots[0])
    first = model.inspect().templates[0]
    for frame, _ in shots[1:]:
        model.update(frame)
    seen = model.inspect()
    by_first, *by_lasting, _ = likeness(seen.templates, seen.patch)
    assert np.array_equal(seen.templates[0], first)
    assert max(by_lasting) > by_first + 0.05


def test_the_detector_learns_a_new_look():
    shots, scores = changing(160), []
    for seen in (shots[:1], shots):
        model = tracker.create()
        play(model, [frame for frame, _ in seen], shots[0][1])
        scores.append(model.models.proposer.detector.detect(*shots[-1], 0.0)[1][0].score)
    assert scores[1] > scores[0]


def test_a_look_alike_becomes_a_rival_template():
    path = 100 + 80j + np.arange(30)[:, None] * 3 + np.array([0, 32j])
    model = tracker.create()
    play(model, [discs.picture(places) for places in path], discs.box_at(path[0, 0]))
    seen = model.inspect()
    assert likeness(seen.rivals, seen.patch).max() > 0.95


@pytest.mark.parametrize("speed", [3.5, 4])
def test_a_twin_that_walks_through_where_the_target_vanished_is_not_claimed(speed):
    twin = 160 + 100j + speed * (np.arange(45) - 28)
    frames = [discs.picture([160 + 100j, at] if n <= 20 else [at]) for n, at in enumerate(twin)]
    estimates = play(tracker.create(), frames, discs.box_at(160 + 100j))
    assert states_of(estimates[:21]) == {"tracking"}
    assert "tracking" not in states_of(estimates[21:])


def test_the_box_keeps_to_the_edges_of_a_body_that_flexes():
    body = GROUND[::-1] // 3 + np.uint8((20, 30, 160))
    shots, angles = [], np.linspace(0, 2 * np.pi, 90)
    for n in range(60):
        radii = 30 + 7.5 * (np.sin(3 * angles + n / 5) + np.cos(2 * angles - n / 4))
        outline = np.c_[150 + 2 * n + radii * np.cos(angles), 160 + radii * np.sin(angles)]
        mask = cv2.fillPoly(np.zeros(GROUND.shape[:2], np.uint8), [np.int32(outline)], 1)
        shots.append((np.where(mask[..., None], body, GROUND), cv2.boundingRect(mask)))
    estimates, truth = filmed(shots)
    assert overlaps(boxes_of(estimates), truth).mean() > 0.78


def test_a_swarm_with_no_lasting_shape_is_followed_by_its_colour():
    shots, rng = [], np.random.default_rng(0)
    for n in range(50):
        frame, centre = GROUND.copy(), np.array((120 + 4 * n + 6 * np.sin(n), 160 + 6 * np.cos(n)))
        for place in centre + rng.uniform(-18, 18, (8, 2)):
            cv2.circle(frame, np.int32(place).tolist(), 6, (20, 40, 220), -1)
        shots.append((frame, (*(centre - 20), 40, 40)))
    estimates, truth = filmed(shots)
    assert overlaps(boxes_of(estimates), truth).mean() > 0.6


@pytest.mark.parametrize("speed", [2, 4])
def test_a_faint_and_changing_target_is_followed_by_its_movement(speed):
    shots = []
    for n in range(40):
        frame, (x, y, w, h) = paste(GROUND, badge(4 + n // 2) // 2 + 64, 120 + speed * n, 160, 16)
        shots.append((frame, (x - 5, y - 4, w + 10, h + 8)))
    estimates, truth = filmed(shots)
    assert overlaps(boxes_of(estimates), truth).mean() > 0.7


@pytest.mark.parametrize("degrees", [25, 35])
def test_a_sudden_turn_is_measured(degrees):
    rod, box = cv2.resize(TARGET, (200, 50)), (155, 148.75, 90, 22.5)
    frames = [paste(GROUND, rod, 200 + n, 160, 90, degrees * (n >= 15))[0] for n in range(20)]
    estimates, _ = filmed((frame, box) for frame in frames)
    assert estimates[-1].angle == pytest.approx(degrees, abs=5)


def test_most_frames_of_a_steady_target_are_not_weighed(monkeypatch):
    weighed, weigh = set(), Likelihood.weigh
    shots, model = [paste(GROUND, TARGET, 100 + 2 * n, 160) for n in range(100)], tracker.create()
    model.init(*shots[0])
    monkeypatch.setattr(Likelihood, "weigh", lambda *given: weighed.add(number) or weigh(*given))
    for number in range(1, len(shots)):
        assert model.update(shots[number][0]).state == "tracking"
    assert 20 < len(weighed) < 50
