import os
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

from tests.evaluation import trees
from tests.evaluation.trees import evaluate, made_up, rows_of
from tracker import InputError
from tracker.charts.curves import error_chart
from tracker.charts.figures import save_chart
from tracker.charts.palette import styles_of
from tracker.evaluation.report.plot import SUBPIXELS, lay_out

ODD_NAME = "=<i>$x_1$ & 5%"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


def test_the_report_is_complete_and_self_contained(tmp_path):
    trees.otb(tmp_path / "data" / "Girl")
    trees.otb(tmp_path / "data" / "Deer", seed=5)
    trees.lasot(tmp_path / "data" / "cat-1", occluded=[3, 4])
    evaluate(tmp_path / "data", "-t", "paper", "-t", made_up("Bright"), "--seed", 7, "-o", tmp_path)
    page = Page(tmp_path / "report.html")
    for words in (
        "Rule: OTB",
        "Rule: LaSOT",
        "2 with the target absent",
        "95% interval",
        "Motion blur, MB (1)",
        "Bright [0.952]",
        "Seeds7",
        "gamma = 0.9",
        np.__version__,
    ):
        assert words in page.text
    links = [
        value for _, attrs in page.tags for key, value in attrs.items() if key in ("href", "src")
    ]
    assert all(link.startswith(("#", "data:image/jpeg")) for link in links)
    tags = [tag for tag, _ in page.tags]
    assert tags.count("image") == 3 * 5
    assert tags.count("rect") == 3 * 5 * 3 - 1  # one pictured frame has no truth
    curves = [path for path in tmp_path.glob("curves/**/*.csv") if "thresholds" not in path.name]
    assert len(curves) == sum(attrs.get("class") == "plot" for _, attrs in page.tags)


def test_names_stay_text_in_every_output(tmp_path):
    boxes = trees.otb(tmp_path / ODD_NAME, seed=1)
    theirs = tmp_path / "results" / f"_{ODD_NAME}"
    trees.write_rows(theirs / f"{ODD_NAME}.txt", boxes)
    out = tmp_path / "out"
    options = "-t", theirs, "-t", made_up("Raises"), "--latex", "--figures", "svg", "-o", out
    assert f"_{ODD_NAME}" in evaluate(tmp_path / ODD_NAME, *options, status=1).stdout

    page = Page(out / "report.html")
    assert ODD_NAME in page.text
    assert "<b>out of ideas</b>" in page.text
    assert "i" not in [tag for tag, _ in page.tags]
    assert rows_of(out / "summary.csv")[0]["sequence"] == f"'{ODD_NAME}"
    assert r"\_=\textless{}i\textgreater{}\$x\_1\$ \& 5\% & " in (out / "table.tex").read_text()
    for figure in (f"errors/{ODD_NAME}", f"strips/{ODD_NAME}", "OTB-ope-success"):
        drawn = "".join(ElementTree.parse(out / "figures" / f"{figure}.svg").getroot().itertext())
        assert f"_{ODD_NAME}" in drawn


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a file name")
def test_a_name_in_latin1_or_with_unusual_spaces_gets_every_output(tmp_path):
    name, boxes = os.fsdecode(b"caf\xe9") + "\u202fat\u3000ten", trees.boxes_of(4)
    trees.write_video(tmp_path / "clip.avi", boxes)
    (tmp_path / "clip.avi").rename(tmp_path / f"{name}.avi")
    trees.write_rows(tmp_path / f"{name}.txt", boxes)
    out = tmp_path / "out"
    evaluate(tmp_path, "-t", f"{name}={made_up('Still')}", "--latex", "--figures", "svg", "-o", out)
    assert "caf? at ten & " in (out / "sequences.tex").read_text()
    assert "caf?" in (out / "figures" / "errors" / f"{name}.svg").read_text()


def test_latex_by_attribute_and_by_sequence(tmp_path):
    for seed, name in enumerate(["Girl", "Deer", "*_[x]"]):
        trees.otb(tmp_path / "data" / name, seed=seed)
    trackers = "-t", made_up("Still"), "-t", f"Ours, γ={made_up('Bright')}"
    evaluate(tmp_path / "data", *trackers, "--latex", "-o", tmp_path)
    (still,) = (r for r in rows_of(tmp_path / "summary.csv")[:3] if r["sequence"] == "Deer")
    cells = rf" & \textbf{{0.952}} & {float(still['auc']):.3f} \\"
    assert "Deer" + cells in (tmp_path / "sequences.tex").read_text()
    assert "Motion blur, MB (1)" + cells in (tmp_path / "attributes.tex").read_text()
    if shutil.which("pdflatex"):
        (tmp_path / "paper.tex").write_text(
            r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
            r"\input{table}\input{attributes}\input{sequences}\end{document}"
        )
        subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper"], cwd=tmp_path, check=True)


def test_eight_trackers_differ_without_their_colours():
    styles = styles_of(["sparse", "sparse", "csrt", *"abcde"])
    assert [len(set(part)) for part in zip(*styles, strict=True)] == [8, 8, 8]


def test_a_chart_is_saved_by_its_suffix(tmp_path):
    truth = trees.boxes_of(4)
    chart = error_chart({"paper": truth[:3] + np.array([3, 4, 0, 0])}, truth)
    for name, start in {"a.png": b"\x89PNG", "a.PDF": b"%PDF"}.items():
        save_chart(chart, tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)
    save_chart(chart, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text().split() == ["frame,paper", "0,5", "1,5", "2,5", "3,"]
    with pytest.raises(InputError, match=r"\.png"):
        save_chart(chart, tmp_path / "a.doc")


def test_a_long_curve_is_thinned_without_losing_a_spike_or_a_gap():
    truth = np.tile([0.0, 0, 10, 10], (50_000, 1))
    found = truth.copy()
    found[12_345, 0] = 100
    truth[30_000:35_000] = np.nan
    plot = lay_out(error_chart({"paper": found}, truth), 720, 210)
    (path,) = plot.paths
    points = np.reshape(re.findall(r"-?\d+", path), (-1, 2)).astype(int).cumsum(axis=0) / SUBPIXELS
    assert len(points) < 510
    assert path.count("m") == 2
    spike = plot.left + (plot.right - plot.left) * 12_345 / 49_999, plot.top
    assert tuple(points[points[:, 1].argmin()]) == pytest.approx(spike, abs=0.25)
    assert plot.y_ticks[-1] == (plot.top, "100")
