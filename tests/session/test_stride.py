import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.session import rig
from tracker.project.document.stride import Stride
from tracker.project.rerun import rerun
from tracker.project.storage import load_project, save_project


@given(st.integers(1, 9), st.integers(0, 30), st.integers(0, 30))
def test_the_next_frame_is_the_nearest_on_the_step(step, origin, frame):
    stride, frames = Stride.through(origin, step), range(origin - 50 * step, 100, step)
    assert stride.after(frame) == min(n for n in frames if n > frame)
    assert stride.after(frame, -1) == max(n for n in frames if n < frame)


def test_a_line_crosses_skipped_frames_but_not_lost_ones():
    values = np.array([0, np.nan, 2, np.nan, np.nan, np.nan, 6])
    np.testing.assert_array_equal(Stride(2).bridged(values), [0, 1, 2, *[np.nan] * 3, 6])


def test_the_session_and_a_rerun_track_the_same_frames(start, video, tmp_path):
    person = start(video)
    person.draw(1)
    person.correct(12, right=2)
    person.editor.set_step(4)
    person.go_to(1)
    person.play_to_end()
    person.settle()
    expected = sorted({12, *range(1, rig.FRAMES, 4)})
    (track,) = person.project.tracks().values()
    assert (track.frames.tolist(), person.player.position) == (expected, expected[-1])
    assert person.offsets(9, 13) == [0, 2]
    person.session.seek(8)
    assert person.player.position == 5
    person.session.step(1)
    assert person.player.position == 9
    save_project(person.project, tmp_path / "a.sparsetrack")
    loaded = load_project(tmp_path / "a.sparsetrack")
    assert loaded.backlog() == 0
    for (again,) in (loaded.tracks().values(), rerun(loaded).values()):
        np.testing.assert_array_equal(again.rows["box"], track.rows["box"])


def test_backwards_keeps_to_the_step(start, video):
    person = start(video)
    person.draw(10)
    person.editor.set_step(3)
    person.session.track_backwards()
    rig.wait_until(lambda: not person.session.playing)
    person.settle()
    assert person.project.track("Target 1", "sparse").frames.tolist() == [1, 4, 7, 10]
