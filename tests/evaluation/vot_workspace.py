"""A made-up VOT workspace, with truth and results of every kind of region.

Run as a script where vot-toolkit 0.7.4 and attributee 0.1.9 are installed, it prints the
toolkit's scores, which `vot_toolkit_scores.json` holds.
"""

import json
import struct
import tempfile
from pathlib import Path

import cv2
import numpy as np

WIDTH, HEIGHT = 96, 72
SEQUENCES = {
    "short": {"boxes": ("box", 190), "polygons": ("polygon", 140), "masks": ("mask", 230)},
    "long": {"leaves": ("box", 160), "returns": ("box", 75)},
}
TRACKERS = {"Boxes": ("box", ".bin"), "Polygons": ("polygon", ".txt"), "Masks": ("mask", ".bin")}


def make(root, seed=0):
    """`root/short` and `root/long`, each with `sequences/` and `results/TRACKER/EXPERIMENT/`."""
    rng = np.random.default_rng(seed)
    for challenge, sequences in SEQUENCES.items():
        for name, (kind, count) in sequences.items():
            path = _path(rng, count)
            truth = [_region(rng, kind, box) for box in path]
            gone = [] if kind == "polygon" else range(31, 46)
            for frame in gone:
                truth[frame] = (
                    ("mask", [0, 0, 0, 0, 0]) if kind == "mask" else ("box", [np.nan] * 4)
                )
            anchors = {0: 1, 50: 1, 100: -1, count - 1: -1} if challenge == "short" else {}
            _write_sequence(rng, root / challenge / "sequences" / name, truth, anchors, path)
            for tracker, (kind, suffix) in TRACKERS.items():
                results = root / challenge / "results" / tracker
                single = results / ("unsupervised" if anchors else "longterm") / name
                for repetition in (1, 2):
                    _write_run(rng, single / f"{name}_{repetition:03}{suffix}", kind, path)
                for frame, way in anchors.items():
                    file = results / "baseline" / name / f"{name}_{frame:08}{suffix}"
                    _write_run(rng, file, kind, path[frame::way])
        (root / challenge / "sequences" / "list.txt").write_text("\n".join(sequences))


def _path(rng, count):
    """It crosses the picture's edges, and often lies on half pixels."""
    turn = np.arange(count) / 15 + rng.uniform(0, 6)
    x, y = 38 + 44 * np.sin(turn), 26 + 32 * np.cos(turn * 0.7)
    return np.round(np.column_stack([x, y, 22 + 4 * np.sin(turn), 18 + np.cos(turn)]) * 4) / 4


def _region(rng, kind, box):
    x, y, w, h = box
    if kind == "box":
        return kind, box.tolist()
    if kind == "polygon":
        count = rng.integers(3, 8)
        angles = (np.arange(count) + rng.uniform(0, 0.9, count)) * 2 * np.pi / count
        offsets = np.column_stack([w * np.cos(angles), h * np.sin(angles)])
        corners = offsets * rng.uniform(0.3, 0.7, (count, 1)) + (x + w / 2, y + h / 2)
        return kind, corners.round(1).ravel().tolist()
    pixels = rng.uniform(size=(int(h), int(w))) < 0.9
    runs = np.diff([0, *np.flatnonzero(np.diff(pixels.ravel(), prepend=False)), pixels.size])
    return kind, [int(x), int(y), int(w), int(h), *runs.tolist()]


def _write_sequence(rng, folder, truth, anchors, path):
    (folder / "color").mkdir(parents=True)
    jpeg = cv2.imencode(".jpg", np.zeros((HEIGHT, WIDTH, 3), np.uint8))[1].tobytes()
    for number in range(len(truth)):
        (folder / "color" / f"{number + 1:08}.jpg").write_bytes(jpeg)
    (folder / "sequence").write_text("channels.color=color/\nfps=30\n")
    tagged = rng.uniform(size=len(truth) - 9) < 0.4
    np.savetxt(folder / "camera_motion.tag", tagged & (truth[0][0] == "mask"), fmt="%d")
    if anchors:
        np.savetxt(folder / "anchor.value", [anchors.get(n, 0) for n in range(len(truth))], "%d")
    if truth[0][0] == "mask":
        _write_regions(folder / "groundtruth_1.txt", truth)
        ignored = [_region(rng, "mask", box * (1, 1, 0.4, 0.5)) for box in path]
        _write_regions(folder / "groundtruth__ignore.txt", ignored)
    else:
        _write_regions(folder / "groundtruth.txt", truth)


def _write_run(rng, file, kind, path):
    """It strays for a stretch that may be long enough to fail, and leaves some frames out."""
    found = path + rng.normal(0, 1.5, path.shape).round(1)
    astray = rng.integers(len(path)) + np.arange(rng.integers(4, 16))
    found[astray[astray < len(path)], 0] += 60
    regions = [_region(rng, kind, box) for box in found]
    for frame in rng.integers(len(path), size=4):
        regions[frame] = ("code", [0]) if frame % 2 else ("box", [0, 0, 0, 0])
    regions[0] = ("code", [1])
    _write_regions(file, regions)
    sure = np.exp(-np.abs(found - path)[1:, 0] / 9) * rng.uniform(0.6, 1, len(path) - 1)
    lines = "".join(f"{value:.2f}\n" for value in sure)
    file.with_name(f"{file.stem}_confidence.value").write_text("\n" + lines)
    file.with_name(f"{file.stem}_time.value").write_text("0.02\n" * len(path))


def _write_regions(file, regions):
    file.parent.mkdir(parents=True, exist_ok=True)
    if file.suffix == ".txt":
        rows = ("m" * (kind == "mask") + ",".join(map(str, values)) for kind, values in regions)
        file.write_text("\n".join(rows) + "\n")
        return
    parts = [struct.pack("<hI", 1, len(regions))]
    for kind, values in regions:
        if kind == "mask":
            runs = values[4:]
            parts.append(struct.pack(f"<BhhHHH{len(runs)}H", 3, *values[:4], len(runs), *runs))
        else:
            code = kind == "code"
            parts.append(struct.pack("<BI" if code else "<B4f", not code, *values))
    file.write_bytes(b"".join(parts))


def toolkit_scores(root):
    from vot.analysis import accuracy, longterm, multistart
    from vot.dataset import load_dataset
    from vot.dataset.proxy import IgnoreSpecialObjects
    from vot.experiment.multirun import UnsupervisedExperiment
    from vot.experiment.multistart import MultiStartExperiment
    from vot.tracker import Tracker
    from vot.workspace.storage import LocalStorage

    scores = {}
    for challenge in SEQUENCES:
        storage = LocalStorage(str(root / challenge))
        sequences = list(
            map(IgnoreSpecialObjects, load_dataset(str(root / challenge / "sequences")))
        )
        short = challenge == "short"
        single = UnsupervisedExperiment(
            "unsupervised" if short else "longterm", storage, repetitions=2
        )
        anchored = MultiStartExperiment("baseline", storage)
        for name in TRACKERS:
            tracker = Tracker(name, "", command="", protocol="trax")

            def of(analysis, experiment, sequences=sequences, tracker=tracker):
                return analysis.run(experiment, [tracker], sequences)[0, 0]

            keys = "long_term_precision", "long_term_recall", "f_score"
            own = dict(zip(keys, of(longterm.PrecisionRecall(), single), strict=True))
            own["curve"] = of(longterm.PrecisionRecallCurve(), single)[0][1::20]
            (own["vot_overlap"],) = of(accuracy.AverageAccuracy(burnin=1), single)
            if short:
                both = of(multistart.AverageAccuracyRobustness(), anchored)
                own["accuracy"], own["robustness"] = both[:2]
                (own["eao"],) = of(multistart.EAOScore(low=115, high=755), anchored)
                tagged = accuracy.SequenceAccuracy(burnin=1, filter_tag="camera_motion")
                (own["camera_motion"],) = of(
                    tagged, single, [s for s in sequences if s.name == "masks"]
                )
            scores[f"{challenge}/{name}"] = own
    return scores


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        make(Path(folder))
        print(json.dumps(toolkit_scores(Path(folder))))
