from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from tracker import foreground


@pytest.fixture
def clock(monkeypatch):
    """Its time passes only in sleep, and the window reported at zero."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    clock.sleep = lambda seconds: setattr(clock, "now", clock.now + seconds)
    monkeypatch.setattr(foreground, "time", clock)
    monkeypatch.setattr(foreground, "_reported", 0.0)
    return clock


@pytest.mark.parametrize(("late_s", "until_s"), [(0.01, 0.01), (0.05, 0.25), (9, 9)])
def test_a_worker_pauses_only_while_the_window_is_a_little_late(clock, late_s, until_s):
    clock.now = late_s
    with ThreadPoolExecutor(1) as pool:
        pool.submit(foreground.yield_to_window).result()
    assert clock.now == pytest.approx(until_s, abs=0.01)


def test_the_window_never_waits_for_itself(clock):
    clock.now = 0.05
    foreground.yield_to_window()
    assert clock.now == 0.05
