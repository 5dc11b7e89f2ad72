"""Lets the window's thread catch up, which Python's lock would make it share with every other.

While several threads run Python, a repaint of 40 ms takes four times as long. The window reports
that it is responsive, and long loops elsewhere pause while that report is late.
"""

import math
import threading
import time

REPORT_EVERY_S, LATE_S = 0.015, 0.03
GIVE_UP_S = 0.25  # by then the window is waiting for something, perhaps for the paused thread

_reported = -math.inf


def report_responsive() -> None:
    """For the window's thread."""
    global _reported
    _reported = time.monotonic()


def yield_to_window() -> None:
    """Call between short pieces of work, holding no lock. Without a window it does nothing."""
    while LATE_S < time.monotonic() - _reported < GIVE_UP_S:
        if threading.current_thread() is threading.main_thread():
            return
        time.sleep(REPORT_EVERY_S / 3)
