"""Whether a blur hides its target on every frame that the export does not name for checking.

    python benchmarks/blurring.py DATA/otb          # the faces and heads among OTB's sequences
    python benchmarks/blurring.py DATA/footage/everyday --all

Each target is tracked from its first true box. The blur is then applied to a checkerboard of
single pixels, and a pixel counts as showing while it keeps a tenth of its contrast. A frame is
exposed if over a tenth of the true box shows. Beside it is a blur of just the tracker's box.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from tracker.estimate import State
from tracker.evaluation.datasets import find_sequences
from tracker.project.exports.editing import VideoEdit
from tracker.project.opening import project_on
from tracker.project.rerun import rerun
from tracker.video.effects import Blur, blurred

FACES = (
    "Biker BlurFace Boy David David2 DragonBaby Dudek FaceOcc1 FaceOcc2 FleetFace Football "
    "Football1 Freeman1 Freeman3 Freeman4 Girl Jumping KiteSurf Man Mhyang Shaking Soccer Surfer "
    "Trellis"
)
MOST_SHOWN = 0.1
COLUMNS = "frames", "named", "exposed", "of those unnamed", "bare box exposed", "blur / true area"


def shown(
    hide: Callable[[np.ndarray, int], np.ndarray], truth: np.ndarray, size: tuple
) -> np.ndarray:
    """For each frame, the share of the true box that shows, and the area blurred over its area."""
    board = (np.indices(size[::-1]).sum(axis=0) % 2 * 255).astype(np.uint8)
    figures = np.full((len(truth), 2), np.nan)
    for frame in np.flatnonzero(np.isfinite(truth[:, 0])):
        x, y, w, h = truth[frame].round().astype(int)
        # On the board and on its negative, so that no pixel is judged by its neighbours.
        shows = cv2.absdiff(hide(board, frame), hide(~board, frame)) > 25
        if (inside := shows[max(y, 0) : y + h, max(x, 0) : x + w]).size:
            figures[frame] = inside.mean(), (~shows).sum() / inside.size
    return figures


def scores(folder: Path, everything: bool) -> Iterator[tuple[str, list[float]]]:
    for sequence in find_sequences(folder):
        if not everything and sequence.name not in FACES.split():
            continue
        project = project_on([sequence])
        (target,) = project.document.targets
        track = rerun(project)[target.name]
        document = replace(project.document, targets=(replace(target, blurred=True),))
        edit, truth = VideoEdit.of(document, {target.name: track}, project.size), target.truth.boxes
        truth = np.where(np.arange(len(truth))[:, None] < track.first, np.nan, truth)
        named = np.zeros(len(truth), bool)
        for _, stretch in edit.stretches_to_check(range(track.first, len(truth))):
            named[stretch.start : stretch.stop] = True

        def bare(image: np.ndarray, frame: int, track=track) -> np.ndarray:
            seen = (found := track.get(frame)) and found.state != State.LOST
            return blurred(image, [Blur(found.box, 2)] if seen else [])

        share, area = shown(edit.blurred, truth, project.size).T
        exposed, plain = share > MOST_SHOWN, shown(bare, truth, project.size)[:, 0] > MOST_SHOWN
        counts = np.isfinite(share), named, exposed, exposed & ~named, plain
        yield sequence.name, [*(each.sum() for each in counts), np.nanmedian(area)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--all", action="store_true", help="every sequence, and not only faces")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    print(f"{'':16}", *COLUMNS, sep="  ")
    rows = dict(scores(options.data, options.all))
    table = np.array(list(rows.values()))
    for name, row in {**rows, "all": [*table[:, :-1].sum(axis=0), np.median(table[:, -1])]}.items():
        cells = (
            f"{round(value, 1):{len(title)},g}" for value, title in zip(row, COLUMNS, strict=True)
        )
        print(f"{name:16}", *cells, sep="  ")


if __name__ == "__main__":
    main()
