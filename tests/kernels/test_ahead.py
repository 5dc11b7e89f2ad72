from typing import NamedTuple

import numba
import numpy as np
import pytest

from tests.kernels.made import finish, start, write_package
from tracker.kernels.calls import read_call, recorded_calls


class Pair(NamedTuple):
    values: np.ndarray
    count: int


@numba.njit
def ignore(value):
    return 0


@pytest.mark.parametrize(
    "value",
    [
        True,
        None,
        np.float32(1),
        np.zeros((2, 3), np.uint8).T,
        np.broadcast_to(np.zeros(1, bool), (2, 2)),
        ((1, 2), 3.0, ()),
        Pair(np.zeros(2), 1),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_recorded_call_reads_back_with_the_types_that_numba_sees(value):
    with recorded_calls() as lines:
        ignore(value)
    (line,) = lines
    assert read_call(line) == (ignore, (numba.typeof(value),))


@pytest.mark.parametrize("line", ["gone:kernel", "math:gone", "math:sin", f"{__name__}:ignore"])
def test_an_outdated_line_is_passed_over(line):
    assert read_call(line) is None


def test_a_helper_compiles_for_this_process_and_the_notice_is_given_once(tmp_path):
    """This process holds back until the helper has done both kernels."""
    write_package(tmp_path)
    code = """
import time
from made.pair import double, square
from tracker.kernels import ahead

def wait_for_helper(calls):
    deadline = time.monotonic() + 200
    while not all(ahead.was_ever_compiled(kernel) for kernel, _ in calls):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return calls

ahead.core_count, ahead._untaken_first = lambda: 2, wait_for_helper
ahead.compile_ahead(["made.pair:double int64", "made.pair:square float64"])
print([len(each.stats.cache_hits) for each in (double, square)], double(4), square(1.5))
"""
    output, errors = finish(start(tmp_path, code))
    assert output == "[1, 1] 8 2.25"
    assert errors.count("Compiling") == 1
    assert finish(start(tmp_path, code)) == (output, "")
