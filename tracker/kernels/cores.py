"""How much of the processor there is to use. This imports nothing heavy."""

import os


def core_count() -> int:
    """The cores that this process may run on, which on a shared machine are not all of them."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def rest_library_threads(serial_opencv: bool) -> None:
    """Call before numpy and OpenCV load.

    A tracker's matrices and crops are small, and after each the libraries' idle threads would spin
    on the cores that the decoder and the other trackers need.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_THREAD_POOL_ACTIVE_WAIT_WORKER", "0")
    if serial_opencv:
        os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
