"""Our scores against those that the got10k toolkit gives our result files."""

import shutil
import zipfile

import numpy as np
import pytest

from tests.evaluation import trees

datasets = pytest.importorskip("got10k.datasets")
experiments = pytest.importorskip("got10k.experiments")
WANDER = trees.made_up("Wander")


def their_report(experiment, monkeypatch):
    monkeypatch.setattr(experiment, "plot_curves", lambda *_: None)
    return experiment.report(["Wander"])["Wander"]


def otb_experiment(root, folder):
    """Its constructor would download the sequences that are not there."""
    experiment = object.__new__(experiments.ExperimentOTB)
    experiment.dataset = datasets.OTB(str(root), 2015, download=False)
    experiment.result_dir, experiment.report_dir = str(folder / "results"), str(folder / "theirs")
    experiment.nbins_iou, experiment.nbins_ce = 21, 51
    return experiment


def assert_one_pass_scores(folder, theirs, dataset):
    rows = trees.rows_of(folder / "summary.csv")
    assert len(rows) == len(theirs["seq_wise"])
    pairs = [(row, theirs["seq_wise"][row["sequence"].replace("-", ".")]) for row in rows]
    for ours, expected in [*pairs, (trees.rows_of(folder / "ranking.csv")[0], theirs["overall"])]:
        assert float(ours["auc"]) == pytest.approx(expected["success_score"], abs=1e-9)
        assert float(ours["precision"]) == pytest.approx(expected["precision_score"], abs=1e-9)
    assert 0.02 < theirs["overall"]["success_score"] < 0.9
    for curve in ("success", "precision"):
        ours = [
            float(row["Wander"])
            for row in trees.rows_of(folder / f"curves/{dataset}-ope-{curve}.csv")
        ]
        assert ours == pytest.approx(theirs["overall"][f"{curve}_curve"], abs=1e-9)


def test_otb(tmp_path, monkeypatch):
    trees.otb(tmp_path / "otb" / "Girl", 40)
    boxes = trees.otb(tmp_path / "otb" / "Board", 25, seed=1)
    boxes[-1] = (-1, -1, 0, 0)  # a row of zeros in the file, which is scored as it stands
    trees.write_rows(tmp_path / "otb" / "Board" / "groundtruth_rect.txt", boxes, origin=1)
    trees.evaluate(tmp_path / "otb", "-t", WANDER, "-o", tmp_path)
    theirs = their_report(otb_experiment(tmp_path / "otb", tmp_path), monkeypatch)
    assert_one_pass_scores(tmp_path, theirs, "OTB")


def test_real_otb_from_result_files_under_got10ks_names(tmp_path, monkeypatch, real_data):
    experiment = otb_experiment(real_data / "otb", tmp_path)
    rng = np.random.default_rng(0)
    for name, (_, truth) in zip(experiment.dataset.seq_names, experiment.dataset, strict=True):
        found = truth + rng.integers(-14, 15, truth.shape) * (1, 1, 0.5, 0.5)
        trees.write_rows(tmp_path / "results" / "Wander" / f"{name}.txt", found)
    trees.evaluate(real_data / "otb", "-t", tmp_path / "results" / "Wander", "-o", tmp_path)
    assert_one_pass_scores(tmp_path, their_report(experiment, monkeypatch), "OTB")


def test_uav123(tmp_path, monkeypatch):
    root = tmp_path / "uav"
    trees.uav123(root)
    for name in ("a", "b"):  # got10k wants more than three entries in the folder
        (root / name).touch()
    trees.evaluate(root, "-t", WANDER, "-o", tmp_path / "out")
    shutil.copytree(tmp_path / "out" / "results", tmp_path / "results" / "UAV123")
    experiment = experiments.ExperimentUAV123(
        str(root), "UAV123", tmp_path / "results", tmp_path / "theirs"
    )
    theirs = their_report(experiment, monkeypatch)["overall"]
    (ours,) = trees.rows_of(tmp_path / "out" / "ranking.csv")
    assert float(ours["auc_got10k"]) == pytest.approx(theirs["success_score"], abs=1e-9)
    assert float(ours["precision_got10k"]) == pytest.approx(theirs["precision_score"], abs=1e-9)


@pytest.mark.parametrize("dataset", ["TC128", "NfS"])
def test_tc128_and_nfs(tmp_path, monkeypatch, dataset):
    root, experiment = tmp_path / "data", object.__new__(experiments.ExperimentOTB)
    if dataset == "TC128":
        trees.tc128(root / "Ball_ce1", images=30, first=4, last=27)
        experiment.dataset = datasets.TColor128(str(root), download=False)
    else:
        for name, rows in {"same": 20, "faster": 157, "longer": 21, "shorter": 19}.items():
            trees.nfs(root / name / "30", name, images=20, rows=rows)
        experiment.dataset = datasets.NfS(str(root), 30)
    experiment.result_dir, experiment.report_dir = str(tmp_path / "results"), str(tmp_path / "r")
    experiment.nbins_iou, experiment.nbins_ce = 21, 51
    trees.evaluate(root, "-t", WANDER, "-o", tmp_path)
    assert_one_pass_scores(tmp_path, their_report(experiment, monkeypatch), dataset)


def test_got10k_from_the_submission_archive(tmp_path, monkeypatch):
    names = trees.got10k(tmp_path / "got", "val", [60, 14, 31])
    out, results = tmp_path / "out", tmp_path / "results" / "GOT-10k" / "Wander"
    trees.evaluate(tmp_path / "got", "-t", WANDER, "--set", "step=5", "--seeds", 3, "-o", out)
    with zipfile.ZipFile(out / "submissions" / "GOT-10k" / "Wander@step=5.zip") as archive:
        archive.extractall(results)
    assert np.loadtxt(results / names[0] / f"{names[0]}_time.txt", delimiter=",").shape == (60, 3)
    assert min(np.loadtxt(p, delimiter=",").min() for p in results.glob("*/*_00?.txt")) < 0
    experiment = experiments.ExperimentGOT10k(
        tmp_path / "got", "val", tmp_path / "results", tmp_path / "theirs"
    )
    theirs = their_report(experiment, monkeypatch)["overall"]

    trees.evaluate(tmp_path / "got", "-t", results, "-o", tmp_path / "again")
    for folder in (out, tmp_path / "again"):
        (ours,) = trees.rows_of(folder / "ranking.csv")
        assert float(ours["ao"]) == pytest.approx(theirs["ao"], abs=1e-9)
        assert float(ours["sr50"]) == pytest.approx(theirs["sr"], abs=1e-9)
        assert float(ours["sr75"]) == pytest.approx(theirs["succ_curve"][75], abs=1e-9)
        assert float(ours["fps"]) > 0
