"""MOTChallenge text: rows of frame, id, left, top, width, height, and up to four more values."""

from array import array
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tracker.errors import InputError
from tracker.video.annotations.table import Table, trimmed
from tracker.video.annotations.targets import Annotations, Values

MOT_ROW_LENGTHS = range(6, 11)
_WITH_CLASSES = 9  # values in a row of ground truth since MOT16: then a flag, class and visibility
_STANDARD_CLASSES = (
    *("pedestrian", "person on vehicle", "car", "bicycle", "motorbike", "non motorized vehicle"),
    *("static person", "distractor", "occluder", "occluder on the ground", "occluder full"),
    *("reflection", "crowd"),
)


def read_mot(table: Table, first_line: int, found: Annotations) -> bool:
    """Add the targets to `found`, or return False if the rows are not MOT's."""
    rows = _rows(table, first_line)
    if rows is None or not _looks_like_mot(rows):
        return False
    if (first := rows[:, 0].min()) == 0:
        found.remarks.append(f"{found.path.name} counts its frames from 0, unlike MOT.")
    if rows.shape[1] > 6:
        rows = rows[considered(rows[:, 6], found)]
    unnamed = rows[rows[:, 1] == -1, 0]
    if len(np.unique(unnamed)) < len(unnamed):
        raise InputError(
            f"{found.path} has several boxes on a frame with the id -1, so nothing says which is "
            "which. A detector's boxes go with --detections."
        )
    rows = rows[np.argsort(rows[:, 1], kind="stable")]
    labels, first_pixel = None, 1
    if rows.shape[1] == _WITH_CLASSES:
        listed = _listed_classes(found.path.with_name("labels.txt"))
        # CVAT and Datumaro write that list. Unlike MOTChallenge, they count pixels from 0.
        first_pixel = 0 if listed else 1
        classes = dict(enumerate(listed or _STANDARD_CLASSES, 1))
        labels = [classes.get(n, f"{n:g}" if n >= 0 else "") for n in rows[:, 7].tolist()]
    names = [f"{number:.0f}" for number in rows[:, 1].tolist()]
    boxes = rows[:, 2:6] - [first_pixel, first_pixel, 0, 0]
    found.add_by_name(names, rows[:, 0] - (first > 0), boxes, labels)
    found.numbered = True
    return True


def considered(flags: Values, found: Annotations) -> NDArray[np.bool_]:
    """Which rows count, given the column that is a flag in ground truth and a score in results."""
    ignored = flags == 0
    are_scores = (flags % 1 > 0).any() or ignored.all()  # some trackers score everything 0
    if are_scores or not ignored.any():
        return np.ones(len(flags), bool)
    found.remarks.append(
        f"{found.path.name} marks {ignored.sum():,} rows to be ignored; they are left out."
    )
    return ~ignored


def _rows(table: Table, first_line: int) -> Values | None:
    values, width = array("d"), 0
    for line, cells in table.lines():
        if line < first_line:
            continue
        row = table.numbers(trimmed(cells), line)
        width = width or len(row)
        if len(row) != width and width != 8:  # polygons may be mixed with shorter rows
            raise table.error(line, f"has {len(row)} values where the rows above have {width}")
        if len(row) != width or not (row[0].is_integer() and row[1].is_integer()):
            return None
        values.extend(row)
    return np.array(values).reshape(-1, width)


def _looks_like_mot(rows: Values) -> bool:
    """Polygons, and boxes with a time or a score, can have as many columns."""
    width, frames, ids, extras = rows.shape[1], rows[:, 0], rows[:, 1], rows[:, 6:]
    if not np.median(rows[:, 4:6]) > 1 or np.nanmax(rows[:, 5]) <= 1:
        return False
    has_flag = width > 6 and (np.abs(extras[:, 0]) <= 1).all()
    is_padded = width > 8 and (np.abs(extras[:, -1]) <= 1).all()  # with -1, or a visibility
    if width == 8 and not (has_flag and len(np.unique(rows[:, :2], axis=0)) == len(rows) > 1):
        return False
    if width > 8:
        return bool(is_padded or (has_flag and _ids_repeat(frames, ids)))
    return _ids_repeat(frames, ids)


def _ids_repeat(frames: Values, ids: Values) -> bool:
    """Or could not, as there is only the first frame."""
    return bool(len(np.unique(ids)) <= len(ids) / 2 or frames.min() == frames.max() <= 1)


def _listed_classes(path: Path) -> list[str]:
    lines = path.read_text("utf-8-sig", "replace").split("\n") if path.is_file() else []
    return [line.strip() for line in lines if line.strip()]
