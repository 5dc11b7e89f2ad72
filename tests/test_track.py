import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tracker import Estimate
from tracker.track import Track


@given(st.lists(st.integers(0, 200), min_size=1))
def test_row_n_is_frame_n_in_any_order_of_putting(frames):
    track = Track()
    for frame in frames:
        track.put(frame, frame / 10, Estimate((frame, 0, 1, 1)))
    kept = sorted(set(frames))
    assert track.frames.tolist() == kept
    assert [(track.get(n).box[0], track.time_at(n)) for n in kept] == [(n, n / 10) for n in kept]
    expected = np.full(max(frames) + 1, np.nan)
    expected[kept] = kept
    np.testing.assert_array_equal(track.rows["box"][:, 0], expected)


def test_a_late_start_takes_no_memory():
    track = Track()
    track.put(99_000, None, Estimate((1, 1, 1, 1)))
    assert (track.first, len(track.held)) == (99_000, 1)
