"""Leading to the frame where a correction would help most."""

from dataclasses import replace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.project.filming import film
from tracker import Estimate, State
from tracker.project.document import Correction, Document, Target
from tracker.project.document.marks import Mark, MarkKind
from tracker.project.opening import open_project
from tracker.project.rerun import track_all
from tracker.project.review import suggest, suggestions
from tracker.track import Track


def track_of(lefts, doubtful=(), step=1):
    track = Track()
    for place, left in enumerate(lefts):
        state = State.OCCLUDED if place in doubtful else State.TRACKING
        track.put(place * step, None, Estimate((left, 0, 20, 20), state=state))
    return track


def target_with(*frames):
    return Target("a", tuple(Correction(frame, (0, 0, 20, 20), frame) for frame in frames))


def best(target, track, refined=True):
    return max(suggest(target, track, refined), key=lambda suggestion: suggestion.gain)


def test_of_steady_stretches_the_middle_of_the_longest_comes_first():
    assert abs(best(target_with(0, 20, 80), track_of(range(81))).frame - 50) <= 1


def test_a_detour_comes_before_a_somewhat_longer_steady_stretch():
    lefts = np.interp(range(71), (0, 8, 14, 20, 70), (0, 8, 40, 20, 70))
    assert 11 <= best(target_with(0, 30, 70), track_of(lefts)).frame <= 17


def test_doubt_comes_first_and_is_named():
    found = best(target_with(0, 40, 80), track_of(range(81), doubtful=range(48, 56)))
    assert 48 <= found.frame < 56 and "in doubt" in found.reason


def test_tracking_only_forwards_it_is_the_start_of_the_trouble():
    track = track_of(range(100), doubtful=range(40, 100))
    assert best(target_with(0), track).frame == 40
    assert best(target_with(0, 99), track, refined=False).frame == 40


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    lefts=st.lists(st.floats(0, 500), min_size=1, max_size=20),
    keys=st.sets(st.integers(0, 25), min_size=1, max_size=4),
    step=st.integers(1, 3),
    refined=st.booleans(),
)
def test_approving_each_suggestion_visits_every_unsettled_frame_once(lefts, keys, step, refined):
    track, target, visited = track_of(lefts, step=step), target_with(*sorted(keys)), []
    while list(suggest(target, track, refined)) and len(visited) <= len(lefts):
        found = best(target, track, refined)
        assert found.gain > 0
        visited.append(frame := found.frame)
        target = target.marked(frame, frame, Mark.of(MarkKind.RIGHT, track, frame, frame))
    assert sorted(visited) == sorted(set(track.frames.tolist()) - keys)


def test_a_project_leads_to_the_target_that_went_astray(tmp_path):
    project = open_project(film(tmp_path / "a.mp4", others=[(60, 120), (180, 120)]))
    still, other = (48, 108, 24, 24), (168, 108, 24, 24)
    right = Target("right", (Correction(0, still, 0), Correction(29, still, 29)))
    astray = Target("astray", (Correction(0, (28, 48, 24, 24), 0), Correction(29, other, 29)))
    project.amend(replace(Document((right, astray)), refined=True))
    assert suggestions(project) == []
    with project.reader() as reader:
        list(track_all(project, reader))
    first, second = suggestions(project)
    assert first.target == "astray" and first.gain > 3 * second.gain
