"""Reading boxes from files: benchmarks' ground truth, MOT, CVAT, spreadsheets and our own CSV."""

import math
import re
import warnings
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tracker.errors import InputError
from tracker.estimate import Box
from tracker.limits import MAX_ANNOTATED_FRAME
from tracker.video.annotations.cvat import read_cvat
from tracker.video.annotations.headings import Columns, around, find_columns
from tracker.video.annotations.table import Table
from tracker.video.source import Source

_ABSENT = [math.nan] * 4
_VOT_CODES = ([0], [1], [2])  # a row with no region
_MOT_LENGTHS = range(6, 11)

Lines = Iterator[tuple[int, list[str]]]
Values = NDArray[np.float64]


@dataclass
class Annotations:
    """The targets of one file. A file that names none has one, called ""."""

    path: Path
    numbered: bool = False  # rows give their frames, so the file may cover part of a clip
    remarks: list[str] = field(default_factory=list)  # what was assumed or left out
    _rows: dict[str, tuple[NDArray[np.intp], Values]] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return list(self._rows)

    def boxes(self, target: str | None = None) -> Values:
        """Row n is frame n's x, y, w, h, or NaN where the target is absent."""
        if len(self._rows) > 1 and target not in self._rows:
            names = ", ".join(map(repr, self.names[:10]))
            raise InputError(
                f"{self.path} holds the targets {names}; name yours after one of them."
            )
        frames, boxes = self._rows[target if target in self._rows else self.names[0]]
        placed = np.full((frames[-1] + 1, 4), np.nan)
        placed[frames] = boxes
        return placed

    def start(self, target: str, earliest: int = 0) -> tuple[int, Box] | None:
        """The target's first frame from `earliest` on that has a box, and that box."""
        frames, boxes = self._rows[target]
        usable = np.flatnonzero((frames >= earliest) & (boxes[:, 2:] > 0).all(axis=1))
        return (int(frames[usable[0]]), tuple(boxes[usable[0]].tolist())) if len(usable) else None

    def add(self, target: str, frames: Values, boxes: Values) -> None:
        usable = (frames >= 0) & (frames <= MAX_ANNOTATED_FRAME) & (frames == frames.round())
        if not usable.all():
            raise InputError(
                f"{self.path} has the frame number {frames[~usable][0]:g}, where a whole number "
                f"from 0 to {MAX_ANNOTATED_FRAME:,} should be."
            )
        order = np.argsort(frames, kind="stable")
        numbers, boxes = frames[order].astype(np.intp), boxes[order]
        if len(repeats := numbers[1:][np.diff(numbers) == 0]):
            whose = f" of {target!r}" if target else ""
            raise InputError(f"{self.path} has more than one row for frame {repeats[0]}{whose}.")
        boxes[~np.isfinite(boxes).all(axis=1)] = np.nan
        if len(numbers):
            self._rows[target] = numbers, boxes


def read_annotations(path: Path, source: Source | None = None) -> Annotations:
    """Every target in a file. `source`, the clip that it describes, settles what it leaves open."""
    table, found = Table(path), Annotations(Path(path))
    if table.is_xml():
        targets, found.remarks = read_cvat(table.path, source.size if source else None)
        found.numbered = True
        for name, rows in targets.items():
            found.add(name, rows[:, 0], rows[:, 1:])
    else:
        columns, lines = _after_titles(table, shortest=4)
        if columns:
            _read_columns(table, lines, columns, source, found)
        else:
            _read_plain(table, lines, source, found)
    if not found.names:
        raise InputError(f"{path} holds no boxes; each row should be x, y, width, height.")
    return found


def read_boxes(path: Path, target: str | None = None) -> Values:
    """Row n is frame n's x, y, w, h, or NaN where the target is absent.

    `target` chooses among several. What had to be assumed is issued as a warning.
    """
    found = read_annotations(path)
    for remark in found.remarks:
        warnings.warn(remark, stacklevel=2)
    return found.boxes(target)


def read_rows(path: Path) -> list[list[float]]:
    """Each row's numbers, however many there are, without titles, headings and blank lines."""
    table = Table(path)
    _, lines = _after_titles(table, shortest=1)
    return [_numbers(table, _trimmed(cells), line) for line, cells in lines]


def check_row_count(path: Path, rows: int, frames: int) -> None:
    if rows != frames:
        raise InputError(f"{path} has {rows} rows, but its video has {frames} frames.")


def _after_titles(table: Table, shortest: int) -> tuple[Columns | None, Lines]:
    """The columns, if there are headings, and the lines of data."""
    lines = table.lines()
    above: tuple[int, list[str]] | None = None
    for line, cells in lines:
        values = [table.number(cell, line) for cell in cells if cell]
        numbers = [value for value in values if value is not None]
        # A row with one mistyped number is data, and its error is reported.
        all_numbers = len(numbers) == len(values) and (
            len(numbers) >= shortest or _all_nan(numbers)
        )
        if all_numbers or len(numbers) >= max(3, len(values) - 2):
            if above and shortest > 1 and table.is_heading(above, (line, cells)):
                raise table.error(
                    above[0],
                    f"has the headings {', '.join(filter(None, above[1]))[:80]}, which do not "
                    "say where the box is; use x, y, w, h or xmin, ymin, xmax, ymax",
                )
            # NumPy and others write their headings as a comment.
            commented = find_columns(table.last_comment)
            fits = commented and commented.count == len(_trimmed(cells)) == len(cells)
            return commented if fits else None, chain([(line, cells)], lines)
        if columns := find_columns(cells):
            if columns.repeated:
                raise table.error(
                    line,
                    f"has the heading {columns.repeated} twice; give each target rows of its own, "
                    "with a frame and a target column",
                )
            return columns, _below_headings(lines, cells)
        above = line, cells
    return None, lines


def _below_headings(lines: Lines, headings: list[str]) -> Lines:
    """Without a row of units, or the headings again where files were joined."""
    for place, (line, cells) in enumerate(lines):
        units = place == 0 and not re.search(r"(?i)\d|nan|n/a|#", "".join(cells))
        if not units and cells != headings:
            yield line, cells


def _all_nan(values: list[float]) -> bool:
    return all(map(math.isnan, values))


def _trimmed(cells: list[str]) -> list[str]:
    """Without the empty columns that a spreadsheet leaves at the sides."""
    filled = [at for at, cell in enumerate(cells) if cell]
    return cells[filled[0] : filled[-1] + 1] if filled else []


def _numbers(table: Table, cells: list[str], line: int) -> list[float]:
    values = []
    for cell in cells:
        value = table.number(cell, line)
        if value is None:
            raise table.error(line, f"has {cell[:40]!r} where a number should be")
        values.append(value)
    return values


def _read_columns(
    table: Table, lines: Lines, columns: Columns, source: Source | None, found: Annotations
) -> None:
    wanted = columns.box if columns.frame is None else [*columns.box, columns.frame]
    values, names, images = array("d"), [], []
    for line, cells in lines:
        if any(cells[columns.count :]):
            raise table.error(line, f"has {len(cells)} values under {columns.count} headings")
        if max(wanted) >= len(cells) > min(wanted) + 1:
            raise table.error(line, f"has only {len(cells)} of {columns.count} values")
        cells += [""] * (columns.count - len(cells))
        values.extend(_numbers(table, [cells[at] for at in wanted], line))
        names.append("" if columns.name is None else cells[columns.name].removeprefix("'"))
        if columns.frame is not None and not math.isfinite(values[-1]):
            raise table.error(line, "has no frame number")
        if columns.image is not None:
            images.append(re.split(r"[/\\]", cells[columns.image])[-1])
    if not names:
        return
    rows = np.array(values).reshape(-1, len(wanted))
    boxes = columns.boxes(rows[:, : len(columns.box)])
    if columns.layout == "centre" and (np.nan_to_num(rows[:, :4]) <= 1).all():
        raise InputError(f"{table.path} gives its boxes as shares of the picture; give pixels.")
    frames = None
    if columns.frame is not None:
        frames, found.numbered = _from_zero(rows[:, -1], columns.first_frame, source, found), True
    elif len(set(images)) > 1:
        frames = _frames_of_images(images, source, found)
    # An id or a class parts the targets only where frames repeat.
    if not columns.names_targets and (frames is None or len(np.unique(frames)) == len(frames)):
        names = [""] * len(names)
    _add_by_name(found, names, frames, boxes)


def _add_by_name(
    found: Annotations, names: list[str], frames: Values | None, boxes: Values
) -> None:
    places: dict[str, list[int]] = {}
    for place, name in enumerate(names):
        places.setdefault(name, []).append(place)
    for name, own in places.items():
        found.add(name, np.arange(float(len(own))) if frames is None else frames[own], boxes[own])


def _from_zero(
    frames: Values, first: int | None, source: Source | None, found: Annotations
) -> Values:
    """Frame numbers that count from 0, given ones that count from `first`, if that is known."""
    low, high = frames.min(), frames.max()
    if first is not None and not low < first:
        return frames - first
    if not low > 0:
        return frames
    if source and high == source.count_hint:  # from 0, this would be past the end
        return frames - 1
    first = int(low == 1)
    if source or low > 1:
        found.remarks.append(
            f"{found.path.name} starts at frame {low:g}, and is taken to count from {first}; "
            f"head that column 'frame (from {1 - first})' if it counts from {1 - first}."
        )
    return frames - first


def _frames_of_images(images: list[str], source: Source | None, found: Annotations) -> Values:
    """The places of the named images in the source, or else among themselves."""
    files = [path.name for path in source.files] if source else []
    found.numbered = set(images) <= set(files)
    if not found.numbered:
        if len({"." in name for name in images}) > 1:
            stray = next(name for name in images if "." not in name)
            raise InputError(f"{found.path} has {stray!r} where an image's name should be.")
        files = sorted(
            set(images), key=lambda name: ([*map(int, re.findall(r"[0-9]+", name))], name)
        )
    places = {name: place for place, name in enumerate(files)}
    return np.array([places[name] for name in images], float)


def _read_plain(table: Table, lines: Lines, source: Source | None, found: Annotations) -> None:
    """Rows of a box, of a frame number and a box, of a polygon's four corners, or of MOT."""
    first = next(lines, None)
    if first is None:
        return
    if len(_trimmed(first[1])) in _MOT_LENGTHS and _read_mot(table, first[0], found):
        return
    boxes, frames = array("d"), array("d")
    for line, cells in chain([first], lines):
        filled = [cell for cell in cells if cell]
        values = _numbers(
            table, filled if len(filled) == 4 and not frames else _trimmed(cells), line
        )
        if _all_nan(values) or values in _VOT_CODES:
            values = _ABSENT
        elif len(values) == 5 and len(frames) == len(boxes) // 4 and values[0].is_integer():
            frames.append(values.pop(0))
        elif len(values) == 8:
            values = around(np.array([values]))[0].tolist()
        boxes.extend(values)
        if len(values) != 4 or len(frames) not in (0, len(boxes) // 4):
            raise table.error(line, f"has {len(values)} values where a box has x, y, width, height")
    if frames and (np.diff(frames) != 1).any():
        raise InputError(f"{table.path} has five columns; add headings such as frame,x,y,w,h.")
    numbers = np.arange(len(boxes) / 4)
    if frames:
        numbers = _from_zero(np.array(frames), None, source, found)
    found.add("", numbers, np.array(boxes).reshape(-1, 4))


def _read_mot(table: Table, first_line: int, found: Annotations) -> bool:
    """Rows of frame, id, left, top, width, height and up to four more. False if they are not."""
    values, width = array("d"), 0
    for line, cells in table.lines():
        if line < first_line:
            continue
        row = _numbers(table, _trimmed(cells), line)
        width = width or len(row)
        if len(row) != width and width != 8:
            raise table.error(line, f"has {len(row)} values where the rows above have {width}")
        if len(row) != width or not (row[0].is_integer() and row[1].is_integer()):
            return False
        values.extend(row)
    rows = np.array(values).reshape(-1, width)
    frames, ids, marks = rows[:, 0], rows[:, 1], rows[:, 6:]
    # Polygons, and boxes with a time or a score, can have as many columns.
    lasting = len(np.unique(ids)) <= len(rows) / 2 or frames.min() == frames.max() <= 1
    small = width > 6 and (np.abs(marks[:, 0]) <= 1).all()
    padded = width > 8 and (np.abs(marks[:, -1]) <= 1).all()
    distinct = width != 8 or (small and len(np.unique(rows[:, :2], axis=0)) == len(rows) > 1)
    if not (distinct and np.median(rows[:, 4:6]) > 1 and (lasting or padded)):
        return False
    if np.nanmax(rows[:, 5]) <= 1 or (width > 8 and not (small or padded)):
        return False
    if frames.min() == 0:
        found.remarks.append(f"{found.path.name} counts its frames from 0, unlike MOT.")
    rows[:, 0] -= frames.min() > 0
    if width == 9 and (ignored := marks[:, 0] == 0).any():
        found.remarks.append(
            f"{found.path.name} marks {ignored.sum():,} rows to be ignored; they are left out."
        )
        rows = rows[~ignored]
    rows = rows[np.argsort(rows[:, 1], kind="stable")]
    names = [f"{number:.0f}" for number in rows[:, 1].tolist()]
    _add_by_name(found, names, rows[:, 0], rows[:, 2:6] - [1, 1, 0, 0])
    found.numbered = True
    return True
