import subprocess
import sys
import time

import pytest

from tests.evaluation import trees
from tests.evaluation.trees import evaluate, made_up, results_in, rows_of
from tracker import InputError
from tracker.evaluation import runner
from tracker.evaluation.running.versions import versions

COMMAND = [sys.executable, "-c", "from tracker.cli import main; main()", "eval"]


@pytest.fixture
def data(tmp_path):
    for seed in range(4):
        trees.otb(tmp_path / "data" / f"Walk{seed}", 10 + seed, seed)
    return tmp_path / "data"


def sabotaged(folder, *settings):
    options = [word for s in (f"folder={folder}", *settings) for word in ("--set", f"Saboteur.{s}")]
    return ["-t", made_up("Saboteur"), *options]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_serial_processes_and_dask_agree_when_a_worker_is_killed(data, tmp_path):
    distributed = pytest.importorskip("distributed")
    options = [data, "-t", "paper", "-t", made_up("Wander"), *sabotaged(tmp_path), "--seeds", 2]
    killed = tmp_path / "done"

    evaluate(*options, "-o", tmp_path / "processes", workers=2)
    assert killed.exists()
    evaluate(*options, "-o", tmp_path / "serial")
    killed.unlink()
    (tmp_path / "runs").unlink()
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", protocol="tcp", dashboard_address=None
    ) as cluster:
        evaluate(*options, "--scheduler", cluster.scheduler_address, "-o", tmp_path / "dask")
    assert killed.exists()
    assert len(set((tmp_path / "runs").read_text().split())) > 1

    serial = results_in(tmp_path / "serial")
    assert len(serial) == 3 * 4 * 2
    assert results_in(tmp_path / "processes") == serial
    assert results_in(tmp_path / "dask") == serial


def test_a_tracker_that_crashes_its_process_takes_no_other_down(data, tmp_path):
    trackers = "-t", made_up("Crashes"), "-t", made_up("Bright")
    evaluate(data / "Walk0", *trackers, "-o", tmp_path, workers=1, status=1)
    crashes, bright = rows_of(tmp_path / "summary.csv")
    assert (crashes["auc"], bright["precision"]) == ("0", "1")
    assert "crashed" in crashes["problem"]


@pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")
@pytest.mark.parametrize("stop", ["kill", "terminate"])
def test_a_killed_evaluation_leaves_no_worker_and_resumes(data, tmp_path, stop):
    options = [data, *sabotaged(tmp_path, "after=3", "hang=true"), "-o", tmp_path / "out"]
    command = [*COMMAND, *map(str, options), "--workers", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            wait_for((tmp_path / "done").exists)
            wait_for(lambda: len(results_in(tmp_path / "out")) == 2)
        finally:
            getattr(process, stop)()
        # The worker shares the pipes, so they end only once it has gone too.
        _, said = process.communicate(timeout=120)
    assert process.returncode != 0
    assert b"Traceback" not in said

    assert "Reusing 2 finished runs" in evaluate(*options).stderr
    assert len((tmp_path / "runs").read_text().split()) == 3 + 2
    assert len(results_in(tmp_path / "out")) == 4


def test_a_worker_is_heard_and_no_qt_or_matplotlib_is_imported(data, tmp_path):
    (tmp_path / "loud.py").write_text(
        "import sys\n"
        "class Loud:\n"
        "    def init(self, frame, box): print('worker has', *sys.modules)\n"
        "    def update(self, frame): pass\n"
    )
    script = "import sys; from tracker.cli import main; main(); print('parent has', *sys.modules)"
    options = "eval", data / "Walk0", "-t", f"{tmp_path}/loud.py:Loud", "-o", tmp_path / "out"
    done = subprocess.run([sys.executable, "-c", script, *options], capture_output=True, text=True)
    assert "parent has" in done.stdout
    assert "worker has" in done.stderr
    assert not {"PySide6", "pyqtgraph", "matplotlib"} & {*(done.stdout + done.stderr).split()}


def test_a_scheduler_address_that_makes_no_sense(data, tmp_path):
    pytest.importorskip("distributed")
    with pytest.raises(InputError, match="No Dask scheduler"):
        evaluate(data, "--scheduler", "nonsense://127.0.0.1:1", "-o", tmp_path)


def test_a_worker_with_other_code_stops_the_evaluation(data, tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "versions", lambda: {**versions(), "numpy": "1.0"})
    with pytest.raises(InputError, match=r"A worker has numpy .* instead of 1\.0"):
        evaluate(data, "-t", made_up("Still"), "-o", tmp_path / "out")
