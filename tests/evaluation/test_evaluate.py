import sys
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.evaluation import trees
from tests.evaluation.trees import evaluate, made_up, results_in, rows_of
from tracker import InputError
from tracker.evaluation.running import cache, versions

BRIGHT, STILL, WANDER = map(made_up, ("Bright", "Still", "Wander"))


@pytest.fixture
def data(tmp_path):
    trees.otb(tmp_path / "data" / "Left", 12, seed=0)
    trees.otb(tmp_path / "data" / "Right", 30, seed=1)
    return tmp_path / "data"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def boxes_in(path):
    return np.loadtxt(path, delimiter=",")


def test_summary_boxes_and_curves(data, out):
    printed = evaluate(data, "-t", STILL, "-t", BRIGHT, "-o", out).stdout
    assert printed.index("Bright") < printed.index("Still")
    rows = rows_of(out / "summary.csv")
    assert ",".join(list(rows[0])[:11]) == (
        "tracker,dataset,sequence,seed,start,frames,auc,precision,mean_error_px,std_error_px,fps"
    )
    assert list(rows[3].values())[:6] == ["Bright", "OTB", "Right", "0", "0", "30"]
    assert float(rows[3]["auc"]) == pytest.approx(20 / 21)
    truth = boxes_in(data / "Right" / "groundtruth_rect.txt")
    assert_array_equal(boxes_in(out / "results" / "Bright" / "Right.txt"), truth)
    errors = [float(row["Still"]) for row in rows_of(out / "curves" / "errors" / "Right.csv")]
    assert errors == pytest.approx(np.hypot(*(truth - truth[0])[:, :2].T))
    assert float(rows[1]["mean_error_px"]) == pytest.approx(np.mean(errors))


def test_absence_and_a_late_start_in_a_video(tmp_path, out):
    boxes = trees.boxes_of(14)
    boxes[[0, 1, 6, 7, 8]] = np.nan
    trees.write_video(tmp_path / "clip.avi", boxes)
    trees.write_rows(tmp_path / "marks.txt", boxes)
    evaluate(
        tmp_path / "clip.avi",
        "--truth",
        tmp_path / "marks.txt",
        "-t",
        BRIGHT,
        "-t",
        STILL,
        "-o",
        out,
    )
    bright, still = rows_of(out / "summary.csv")
    counts = "start", "frames", "absent_frames", "scored_frames"
    assert [bright[key] for key in counts] == ["2", "12", "3", "9"]
    assert (bright["absent_recall"], bright["present_recall"]) == ("1", "1")
    assert (still["absent_recall"], still["present_recall"]) == ("0", "1")
    assert np.isfinite(boxes_in(out / "results" / "Bright" / "clip.txt")).all()


def test_seeds_and_sweeps_get_their_own_files(data, out):
    evaluate(data / "Left", "-t", WANDER, "--set", "step=1,2", "--seed", 4, "--seeds", 2, "-o", out)
    results = results_in(out)
    assert set(results) == {
        f"results/Wander@step={step}/Left{seed}.txt" for step in (1, 2) for seed in ("", ".seed5")
    }
    assert len(set(results.values())) == 4


def test_a_setting_goes_to_the_trackers_that_have_it(data, out):
    evaluate(data / "Left", "-t", "paper", "-t", "kcf", "--set", "gamma=0,1", "-o", out)
    results = results_in(out)
    labels = ("paper@gamma=0", "paper@gamma=1", "kcf")
    assert set(results) == {f"results/{label}/Left.txt" for label in labels}
    assert len(set(results.values())) == 3


def test_robustness_runs(tmp_path, out):
    truth = trees.otb(tmp_path / "Long", 77) + np.array([1, 1, 0, 0])
    evaluate(
        tmp_path / "Long",
        "-t",
        STILL,
        "--robustness",
        "temporal",
        "--robustness",
        "spatial",
        "-o",
        out,
    )
    rows = rows_of(out / "summary.csv")
    temporal = [row for row in rows if row["protocol"] == "tre"]
    assert [int(row["start"]) for row in temporal] == [*range(0, 55, 3), 57]
    assert_array_equal(boxes_in(out / "results/Still/Long.start57.txt"), [truth[57]] * 20)
    assert len([row for row in rows if row["protocol"] == "sre"]) == 12
    moves = {"left": (-1, 0, 0, 0), "bottom-right": (0, 0, 1, 1), "scale80": (1, 1, -2, -2)}
    for shift, move in moves.items():
        assert_array_equal(boxes_in(out / f"results/Still/Long.{shift}.txt")[1] - truth[0], move)
    ranking = {row["protocol"]: float(row["auc"]) for row in rows_of(out / "ranking.csv")}
    aucs, frames = ([float(row[key]) for row in temporal] for key in ("auc", "frames"))
    assert ranking["tre"] == pytest.approx(np.average(aucs, weights=frames))


def test_a_failed_run_scores_zero_and_the_others_go_on(data, out):
    result = evaluate(
        data, "-t", made_up("Raises"), "-t", made_up("Nobody"), "-t", BRIGHT, "-o", out, status=1
    )
    assert "Raises scores 0 on Right: RuntimeError" in result.stderr
    assert "has no class Nobody" in result.stderr
    assert "1 of 2 runs failed" in result.stdout
    ranking = {row["tracker"]: float(row["auc"]) for row in rows_of(out / "ranking.csv")}
    assert ranking == pytest.approx({"Bright": 20 / 21, "Raises": 10 / 21, "Nobody": 0})
    assert [row["auc"] for row in rows_of(out / "summary.csv") if row["problem"]] == ["0"] * 3


@pytest.mark.parametrize(
    "damaged", ["img/0001.jpg", "img/0007.jpg", "img/0030.jpg", "groundtruth_rect.txt"]
)
def test_a_broken_sequence_is_named_and_left_out_for_everyone(data, out, damaged):
    (data / "Right" / damaged).write_text("1,2,3,4\n")
    result = evaluate(data, "-t", BRIGHT, "-t", STILL, "-o", out, status=1)
    assert "1 more could not be used" in result.stdout
    assert {row["sequence"] for row in rows_of(out / "summary.csv")} == {"Left"}
    (problem,) = rows_of(out / "problems.csv")
    assert damaged.removeprefix("img/") in problem["message"]
    assert problem["sequence"] == "Right"


def test_a_cut_video_is_refused_with_both_counts(tmp_path, out):
    trees.write_video(tmp_path / "clip.avi", trees.boxes_of(40))
    trees.write_rows(tmp_path / "clip.txt", trees.boxes_of(40))
    whole = (tmp_path / "clip.avi").read_bytes()
    (tmp_path / "clip.avi").write_bytes(whole[: len(whole) // 2])
    with pytest.raises(InputError, match=r"40 rows.* [12]\d frames"):
        evaluate(tmp_path / "clip.avi", "-t", STILL, "-o", out)


def test_a_result_is_reused_only_while_nothing_has_changed(data, out, tmp_path, monkeypatch):
    (tmp_path / "helper.py").write_text("STEP = 1\n")
    code = (
        "import helper\n"
        "class Mine:\n"
        "    def __init__(self, gain=1): self.gain = gain\n"
        "    def init(self, frame, box): pass\n"
        "    def update(self, frame): return helper.STEP * self.gain, 1, 9, 9\n"
    )
    (tmp_path / "mine.py").write_text(code)

    def reused(*more):
        said = evaluate(data, "-t", f"{tmp_path}/mine.py:Mine", *more, "-o", out).stderr
        return int(said.split()[1]) if said.startswith("Reusing") else 0

    assert [reused(), reused(), reused("--fresh")] == [0, 2, 0]
    assert [reused("--seed", 1), reused("--set", "gain=2"), reused()] == [0, 0, 2]
    trees.write_images(data / "Left" / "img", trees.boxes_of(1, seed=3), first=5)
    assert reused() == 1
    trees.write_rows(data / "Right" / "groundtruth_rect.txt", trees.boxes_of(30, seed=2))
    assert reused() == 1
    (tmp_path / "helper.py").write_text("STEP = 20\n")
    assert reused() == 0
    (tmp_path / "mine.py").write_text(code.replace("1, 9, 9", "2, 9, 9"))
    assert reused() == 0
    assert_array_equal(boxes_in(out / "results" / "Mine" / "Left.txt")[1], [21, 3, 9, 9])
    for entry in (out / "cache").iterdir():
        entry.write_bytes(entry.read_bytes()[:100])
    assert [reused(), reused()] == [0, 2]
    monkeypatch.setattr(cache, "versions", lambda: {"sparsetrack": "later"})
    assert reused() == 0


def test_classes_in_the_styles_of_got10k_and_opencv(data, out, tmp_path):
    pytest.importorskip("got10k.trackers")
    (tmp_path / "styles.py").write_text(
        "from got10k.trackers import Tracker\n"
        "class Got(Tracker):\n"
        "    def __init__(self): super().__init__('Got')\n"
        "    def init(self, image, box): print('chatter')\n"
        "    def update(self, image): return [0, 0, *image.size]\n"
        "class Cv:\n"
        "    def init(self, frame, box): frame[:] = 0\n"
        "    def update(self, frame): return True, (0, 0, *frame.shape[1::-1])\n"
    )
    styles = tmp_path / "styles.py"
    result = evaluate(data, "-t", f"{styles}:Got", "-t", f"{styles}:Cv", "-o", out)
    assert "chatter" not in result.stdout
    for name in ("Got", "Cv"):
        assert_array_equal(boxes_in(out / "results" / name / "Left.txt")[1], [1, 1, 64, 48])


def test_our_own_result_files_score_the_same_again(data, out, tmp_path):
    evaluate(data, "-t", WANDER, "--seeds", 2, "--robustness", "temporal", "-o", out)
    evaluate(data, "-t", out / "results/Wander", "--robustness", "temporal", "-o", tmp_path / "2")
    keys = "sequence", "seed", "start", "auc", "precision", "mean_error_px"
    first, second = (rows_of(folder / "summary.csv") for folder in (out, tmp_path / "2"))
    assert [[row[key] for key in keys] for row in first] == [[r[k] for k in keys] for r in second]


def test_saved_results_keep_confidence_state_and_time(data, out, tmp_path):
    boxes = trees.boxes_of(30)
    boxes[9:14] = np.nan
    trees.write_video(tmp_path / "clip.avi", boxes)
    trees.write_rows(tmp_path / "clip.txt", boxes)
    evaluate(tmp_path / "clip.avi", "-t", BRIGHT, "-o", out)
    frames = rows_of(out / "results/Bright/frames/clip.csv")
    assert [list(row.values())[:3] for row in frames[8:10]] == [
        ["8", "1", "tracking"],
        ["9", "0", "lost"],
    ]
    evaluate(tmp_path / "clip.avi", "-t", out / "results/Bright", "-o", tmp_path / "again")
    for name in ("summary.csv", "ranking.csv"):
        assert rows_of(tmp_path / "again" / name) == rows_of(out / name)
    assert all(rows_of(out / "ranking.csv")[0][key] for key in ("fps", "absent_recall", "f_score"))


def test_uav123_is_ranked_as_in_pytracking_with_got10ks_figure_beside_it(tmp_path, out):
    truth = trees.boxes_of(10)
    trees.write_images(tmp_path / "data_seq/UAV123/kite", truth, digits=6)
    trees.write_rows(tmp_path / "perfect/uav_kite.txt", truth, origin=1)
    truth[4:7] = np.nan
    trees.write_rows(tmp_path / "anno/UAV123/kite.txt", truth, origin=1)
    (tmp_path / "anno/UAV123/att").mkdir()
    (tmp_path / "anno/UAV123/att/kite.txt").write_text("0,1,0,0,0,0,0,0,0,0,0,1")
    printed = evaluate(tmp_path, "-t", tmp_path / "perfect", "-o", out).stdout
    assert printed.index("AUC (pytracking)") < printed.index("AUC (got10k)")
    (row,) = rows_of(out / "ranking.csv")
    figures = [float(row[key]) for key in ("auc", "auc_got10k", "precision")]
    assert figures == pytest.approx([0.7 * 20 / 21, 20 / 21, 1])
    assert [row["group"] for row in rows_of(out / "breakdown.csv")] == ["ARC", "SOB", "kite"]


def test_trackers_take_the_names_that_they_are_given(data, out, tmp_path):
    names = "-t", f"Ours={WANDER}", "-t", f"Ours (w/o γ=1)={WANDER}", "-t", "KCF=kcf"
    steps = "--set", "Ours.step=1", "--set", "Ours (w/o γ=1).step=2,3"
    evaluate(data / "Left", *names, *steps, "-o", out)
    labels = [row["tracker"] for row in rows_of(out / "summary.csv")]
    assert labels == ["Ours", "Ours (w/o γ=1)@step=2", "Ours (w/o γ=1)@step=3", "KCF"]
    assert len(set(results_in(out).values())) == 4
    saved = out / "results" / "Ours (w_o γ=1)@step=2"
    evaluate(data / "Left", "-t", saved, "-t", f"Old={saved}", "-o", tmp_path / "again")
    again = [row["tracker"] for row in rows_of(tmp_path / "again" / "summary.csv")]
    assert again == [saved.name, "Old"]


def test_a_failed_run_leaves_no_earlier_result_in_its_place(data, out):
    evaluate(data, "-t", f"Mine={BRIGHT}", "-o", out)
    evaluate(data, "-t", f"Mine={made_up('Raises')}", "-o", out, status=1)
    assert list(results_in(out)) == ["results/Mine/Left.txt"]
    assert list(out.glob("results/Mine/*.txt.earlier"))


def test_shipped_weights_count_as_code(tmp_path, monkeypatch):
    monkeypatch.setattr(versions.tracker, "__file__", str(tmp_path / "__init__.py"))
    (tmp_path / "tracking").mkdir()
    found = []
    for weight in (1, 2, 2):
        (tmp_path / "tracking" / "weights.npz").write_bytes(bytes([weight]))
        found.append(versions.versions.__wrapped__())
    assert found[0] != found[1] == found[2]


def test_the_trackingnet_test_split_gives_an_archive(tmp_path, out):
    boxes = trees.trackingnet(tmp_path / "TEST", "a_0", 12)
    evaluate(tmp_path / "TEST", "-t", BRIGHT, "-o", out)
    with zipfile.ZipFile(out / "submissions" / "TrackingNet-test" / "Bright.zip") as archive:
        assert_array_equal(boxes_in(archive.open("a_0.txt")), boxes)


def test_of_two_result_files_that_differ_in_case_the_exact_name_counts(data, out, tmp_path):
    trees.write_rows(tmp_path / "theirs" / "LEFT.txt", trees.boxes_of(12, seed=3), origin=1)
    trees.write_rows(tmp_path / "theirs" / "Left.txt", trees.boxes_of(12), origin=1)
    evaluate(data / "Left", "-t", tmp_path / "theirs", "-o", out)
    assert rows_of(out / "ranking.csv")[0]["mean_error_px"] == "0"


def test_missing_and_short_result_files_score_zero(data, out, tmp_path):
    trees.write_rows(tmp_path / "theirs" / "left.txt", trees.boxes_of(11))
    said = evaluate(data, "-t", tmp_path / "theirs", "-o", out, status=1).stderr
    assert "11 boxes for 12 frames" in said
    assert "has no Right.txt" in said
    assert rows_of(out / "ranking.csv")[0]["auc"] == "0"


def test_the_got10k_test_split_gives_an_archive_and_no_scores(tmp_path, out):
    (name,) = trees.got10k(tmp_path / "got", "test", [9])
    evaluate(tmp_path / "got", "-t", BRIGHT, "-o", out)
    with zipfile.ZipFile(out / "submissions" / "GOT-10k-test" / "Bright.zip") as archive:
        assert archive.namelist() == [f"{name}/{name}_001.txt", f"{name}/{name}_time.txt"]
        assert_array_equal(boxes_in(archive.open(archive.namelist()[0])), trees.boxes_of(9))
    assert rows_of(out / "summary.csv")[0]["auc"] == ""


def test_an_output_never_replaces_an_input(data, out):
    evaluate(data, "-t", STILL, "-o", out)
    before = results_in(out)
    with pytest.raises(InputError, match="would replace an input"):
        evaluate(data, "-t", STILL, "-t", out / "results" / "Still", "-o", out)
    with pytest.raises(InputError, match="would replace an input"):
        evaluate(data / "Left", "--truth", out / "results/Still/Left.txt", "-t", STILL, "-o", out)
    assert results_in(out) == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-t", "sprase"], "choose from sparse"),
        (["-t", "nowhere.py:Mine"], "no file nowhere.py"),
        (["-t", "paper", "--set", "gama=1"], "gamma"),
        (["-t", "paper", "--set", "gamma=0.5,7"], "from 0 to 1"),
        (["-t", "paper", "--set", "gamma"], "like gamma=0.9"),
        (["--truth", "nowhere.txt"], "no truth file"),
        (["nowhere"], "no file or folder nowhere"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(data, out, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(data, *options, "-o", out)
    assert not out.exists()


@pytest.mark.parametrize("lost", ["img/0005.jpg", "groundtruth_rect.txt"])
def test_a_dangling_link_breaks_only_its_own_sequence(data, out, lost):
    (data / "Right" / lost).unlink()
    (data / "Right" / lost).symlink_to(data / "gone")
    evaluate(data, "-t", STILL, "-o", out, status=1)
    assert [row["sequence"] for row in rows_of(out / "summary.csv")] == ["Left"]
    assert [row["sequence"] for row in rows_of(out / "problems.csv")] == ["Right"]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_boxes_that_have_run_off_to_infinity_still_give_a_report(data, out):
    evaluate(data, "-t", WANDER, "--set", "step=1e200", "-o", out)
    assert float(rows_of(out / "summary.csv")[0]["precision"]) == pytest.approx(1 / 12)
    assert (out / "report.html").exists()


@pytest.mark.parametrize(
    "changed", ["weights.npy", "site-packages/installed_gain.py", "models/net.onnx"]
)
def test_new_weights_or_packages_are_tracked_afresh(data, out, tmp_path, monkeypatch, changed):
    (tmp_path / "site-packages").mkdir()
    (tmp_path / "site-packages/installed_gain.py").write_text("GAIN = 1\n")
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    monkeypatch.delitem(sys.modules, "installed_gain", raising=False)
    np.save(tmp_path / "weights.npy", [5, 5, 9, 9])
    (tmp_path / "models").mkdir()
    (tmp_path / "models/net.onnx").write_text("never opened from Python")
    (tmp_path / "mine.py").write_text(
        "import pathlib, installed_gain, numpy\n"
        "HERE = pathlib.Path(__file__).parent\n"
        "class Mine:\n"
        "    def init(self, frame, box):\n"
        "        self.box = numpy.load(HERE / 'weights.npy')\n"
        "        with open(HERE / 'log.txt', 'a') as log: log.write('began')\n"
        "    def update(self, frame): return self.box\n"
    )

    def reused():
        return "Reusing 2" in evaluate(data, "-t", f"{tmp_path}/mine.py:Mine", "-o", out).stderr

    assert [reused(), reused()] == [False, True]
    with (tmp_path / changed).open("a") as file:
        file.write("\n")
    assert not reused()
