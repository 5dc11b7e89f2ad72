import importlib
import os
import pickle
import pickletools
import sys
import tempfile

import numba
import pytest

from tests.kernels.made import finish, start, write_package
from tracker.kernels import cache


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Imports the made-up kernel afresh, as a new process would: its answer, and if it was kept."""

    def forget():
        for name in [name for name in sys.modules if name.partition(".")[0] == "made"]:
            del sys.modules[name]
        cache._stamp.cache_clear()
        cache._read.cache_clear()

    def answer_and_whether_cached():
        forget()
        answer = importlib.import_module("made.outer").answer
        return answer(), bool(answer.stats.cache_hits)

    write_package(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    yield answer_and_whether_cached
    forget()


@pytest.fixture
def locked_down(tmp_path, monkeypatch):
    """Files lie where the cache's folders would, which stops even root. Gives the temp folder."""
    if sys.platform == "win32":
        pytest.skip("the home folder cannot be moved on Windows")
    for blocked in ("made/__pycache__", "home"):
        (tmp_path / blocked).touch()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))
    return tmp_path / "temp"


def test_a_kernel_is_renewed_when_a_file_that_it_draws_on_changes(run, tmp_path):
    assert [run(), run()] == [(1, False), (1, True)]
    (tmp_path / "made/constants.py").write_text("STEP = 2")
    assert [run(), run()] == [(2, False), (2, True)]
    assert len(list(tmp_path.rglob("*.nbi"))) == len(list(tmp_path.rglob("*.nbc"))) == 1


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda data: data[: len(data) // 2], lambda data: bytes(len(data))],
    ids=["emptied", "cut", "zeroed"],
)
def test_a_damaged_file_is_compiled_again_and_mended(run, tmp_path, suffix, damage):
    run()
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    assert [run(), run()] == [(1, False), (1, True)]


def test_damage_that_still_unpickles_is_never_run(run, tmp_path):
    run()
    (file,) = tmp_path.rglob("*.nbc")
    data = bytearray(file.read_bytes())
    code = max((each for _, each, _ in pickletools.genops(data) if type(each) is bytes), key=len)
    at = data.index(code) + 64
    data[at : at + 512] = bytes(512)
    pickle.loads(data)
    file.write_bytes(data)
    program = "from made.outer import answer; print(answer(), len(answer.stats.cache_hits))"
    assert finish(start(tmp_path, program))[0].split() == ["1", "0"]
    assert run() == (1, True)


def test_a_lock_is_given_up_on_but_never_stands_in_the_way(tmp_path):
    with cache.file_lock(tmp_path / "a", 0) as first, cache.file_lock(tmp_path / "a", 0) as second:
        assert (first, second) == (True, False)
    for path in (tmp_path / "a", tmp_path):  # released; and a folder, which cannot be locked
        with cache.file_lock(path, 0) as free:
            assert free


def test_a_disk_that_fills_costs_only_the_saving(run, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "replace", full)
    assert [run(), run()] == [(1, False), (1, False)]


def test_a_read_only_install_and_home_use_a_private_temporary_folder(run, locked_down):
    locked_down.mkdir()
    assert [run(), run()] == [(1, False), (1, True)]
    assert numba.config.CACHE_DIR == ""
    (folder,) = locked_down.iterdir()
    folder.chmod(0o777)
    assert run() == (1, False)


def test_with_nowhere_to_write_it_runs_and_names_the_setting(run, locked_down, caplog):
    cache.say_compiling.cache_clear()
    with caplog.at_level("INFO", "tracker"):
        assert [run(), run()] == [(1, False), (1, False)]
    assert caplog.text.count("NUMBA_CACHE_DIR") == 1


def test_it_holds_when_numba_renames_its_private_attributes(run, tmp_path, monkeypatch):
    """Ours is the only code that cannot reach them here, under either name."""
    from numba.core import caching, registry

    def hide(kind, name):
        def get(self):
            assert sys._getframe(1).f_globals["__name__"].startswith("numba.")
            return vars(self)[name]

        def put(self, value):
            assert sys._getframe(1).f_globals["__name__"].startswith("numba.")
            vars(self)[name] = value

        monkeypatch.setattr(kind, name, property(get, put), raising=False)

    hide(registry.CPUDispatcher, "_cache")
    hide(caching.Cache, "_cache_file")
    hide(caching.IndexDataCacheFile, "_source_stamp")
    test_a_kernel_is_renewed_when_a_file_that_it_draws_on_changes(run, tmp_path)


def test_processes_that_start_together_compile_each_signature_once(tmp_path):
    write_package(tmp_path)
    code = (
        "from made.pair import double\n"
        "answers = sorted(double(x) for x in (1, 2.25, 3.5, True)[::{}])\n"
        "print(answers, len(double.stats.cache_misses), sep=';')"
    )
    both = [start(tmp_path, code.format(order)) for order in (1, -1)]
    answers, compiled = zip(*(finish(process)[0].split(";") for process in both), strict=True)
    assert set(answers) == {"[2, 2, 4.5, 7.0]"}
    assert sum(map(int, compiled)) == 3
    assert len(list(tmp_path.rglob("*.nbc"))) == 3


def test_a_kernel_rounds_alike_when_new_and_from_the_cache(tmp_path):
    program = """
import cv2, numpy as np
from tracker.tracking.particles import pose_of
from tracker.tracking.sparse.appearance.keyframe import Keyframe
frame = cv2.resize(np.random.default_rng(0).integers(0, 256, (9, 9, 3), np.uint8), (99, 99))
for side in range(30, 60):
    keyframe = Keyframe(frame, pose_of((20, 20, side, side)), None)
    print(keyframe.align(frame, pose_of((20.3, 20, side, side)), 0.1).pose.tolist())
"""
    first, second = (finish(start(".", program, NUMBA_CACHE_DIR=tmp_path)) for _ in range(2))
    assert "Compiling" in first[1]
    assert second == (first[0], "")
