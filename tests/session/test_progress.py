import pytest

from tracker.session.progress import Progress, ProgressMeter


def test_the_time_left_follows_the_latest_rate_and_ignores_a_wait_at_the_start():
    meter = ProgressMeter()
    assert [meter.update(1000, now).left_s for now in range(5)] == [None] * 5
    for second in range(1, 21):
        progress = meter.update(1000 - 10 * second, 4 + second)
    assert (progress.share, progress.left_s) == pytest.approx((0.2, 80))
    for second in range(1, 16):
        progress = meter.update(800 - 40 * second, 24 + second)
    assert (progress.share, progress.left_s) == pytest.approx((0.8, 5))


def test_work_that_is_added_lowers_the_share_and_new_work_starts_from_nothing():
    meter = ProgressMeter()
    shares = [meter.update(left, now).share for now, left in enumerate((100, 50, 150, 100))]
    assert shares == [0, 0.5, 0.25, 0.5]
    assert (meter.update(0, 5), meter.update(30, 6)) == (None, Progress(0, 0, None))


@pytest.mark.parametrize(
    ("left_s", "text"),
    [(None, ""), (0.2, ", 1 s left"), (200, ", 3 min left"), (7300, ", 2 h 2 min left")],
)
def test_it_reads_plainly(left_s, text):
    assert str(Progress(0.999, 1, left_s)) == f"99%{text}"
