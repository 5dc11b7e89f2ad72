"""A few frames of a sequence, evenly spaced, to be shown with every tracker's box."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from tracker.boxes import overlaps
from tracker.charts.figures import figure_file
from tracker.errors import InputError
from tracker.evaluation.datasets.sequence import Boxes, Sequence
from tracker.video.source import Frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

STRIP_LENGTH = 5
_REPORT_SIDE = 224
_FIGURE_SIDE = 640
_LEGEND_COLUMNS = 5
_SMALL_TARGET = 0.12  # of the picture's width: markers would hide it


@dataclass(frozen=True)
class Thumbnails:
    size: tuple[int, int]  # of the frames themselves
    jpegs: dict[int, bytes]  # by frame number


@dataclass(frozen=True)
class Trace:
    """One tracker's boxes, or the truth; row n is frame n."""

    label: str
    boxes: Boxes
    colour: str
    dashes: tuple[float, ...] = ()
    marker: str = ""


def thumbnail_count(sequences: int) -> int:
    """Pictures are most of a report's size, so a very long report shows fewer."""
    return STRIP_LENGTH if sequences <= 400 else 3


def make_thumbnails(sequence: Sequence, count: int) -> Thumbnails:
    size, jpegs = (0, 0), {}
    for frame in _spaced_frames(sequence, count):
        size = frame.image.shape[1], frame.image.shape[0]
        small = _shrunk(frame, _REPORT_SIDE)
        options = cv2.IMWRITE_JPEG_QUALITY, 65, cv2.IMWRITE_JPEG_OPTIMIZE, 1
        jpegs[frame.index] = cv2.imencode(".jpg", small, options)[1].tobytes()
    return Thumbnails(size, jpegs)


def save_strip(sequence: Sequence, traces: list[Trace], path: Path) -> None:
    """A figure of a page's width, whose boxes stay sharp in SVG and PDF."""
    frames = list(_spaced_frames(sequence, STRIP_LENGTH))
    if not frames:
        return
    height, width = frames[0].image.shape[:2]
    legend_rows = -(-len(traces) // _LEGEND_COLUMNS)
    inches = 9.0, 8.8 / len(frames) * min(height / width, 2) + 0.35 + 0.2 * legend_rows
    with figure_file(path, inches) as figure:
        for frame, axes in zip(
            frames, figure.subplots(1, len(frames), squeeze=False)[0], strict=True
        ):
            small = _shrunk(frame, _FIGURE_SIDE)
            code = cv2.COLOR_BGR2RGB if small.ndim == 3 else cv2.COLOR_GRAY2RGB
            axes.imshow(cv2.cvtColor(small, code), extent=(0, width, height, 0))
            axes.set(title=f"Frame {frame.index}", xlim=(0, width), ylim=(height, 0))
            axes.set_axis_off()
            outlines, truth = [], sequence.truth[frame.index]
            for rank, trace in enumerate(traces):
                box = trace.boxes[frame.index]
                outlines.append(_outline(axes, trace, box, rank / len(traces)))
                if overlaps(box, truth) > 0 and truth[2:].min() < width * _SMALL_TARGET:
                    outlines[-1].set_markevery([])
        labels = [trace.label for trace in traces]
        figure.legend(outlines, labels, loc="outside lower center", ncols=_LEGEND_COLUMNS)


def _outline(axes: "Axes", trace: Trace, box: Boxes, place: float) -> "Line2D":
    """A box on a white ground, with its marker `place` of the way round. Place 0 lies on top."""
    x, y, w, h = box
    corners = np.array([(x, y), (x + w, y), (x + w, y + h), (x, y + h), (x, y)])
    side = int(4 * place)
    mark = corners[side] + (corners[side + 1] - corners[side]) * (4 * place - side)
    points = np.insert(corners, side + 1, mark, axis=0).T
    axes.plot(*points, color="white", lw=1.8, zorder=1)
    dashes = (0, trace.dashes) if trace.dashes else "-"
    (line,) = axes.plot(*points, color=trace.colour, lw=1, ls=dashes, zorder=3 - place)
    line.set(marker=trace.marker, markevery=[side + 1], markersize=3.5)
    return line


def _spaced_frames(sequence: Sequence, count: int) -> Iterator[Frame]:
    """A frame that cannot be read is for the runs to report; a strip does without it."""
    numbers = np.unique(np.linspace(sequence.start, len(sequence.truth) - 1, count).round())
    with suppress(InputError, OSError), sequence.open() as source:
        for number in numbers:
            yield source.frame(int(number))


def _shrunk(frame: Frame, side: int) -> cv2.typing.MatLike:
    height, width = frame.image.shape[:2]
    scale = min(side / max(height, width), 1)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    return cv2.resize(frame.image, size, interpolation=cv2.INTER_AREA)
