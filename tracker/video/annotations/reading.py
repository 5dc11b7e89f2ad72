"""Reading boxes from files: benchmarks' ground truth, MOT, CVAT, spreadsheets and our own CSV."""

import math
import re
import warnings
from array import array
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from tracker.errors import InputError
from tracker.video.annotations.cvat import read_cvat
from tracker.video.annotations.headings import Columns, around, find_columns
from tracker.video.annotations.image_names import base_name, frames_named, in_numeric_order
from tracker.video.annotations.mot import MOT_ROW_LENGTHS, considered, read_mot
from tracker.video.annotations.table import Table, trimmed
from tracker.video.annotations.targets import Annotations, Values
from tracker.video.source import Source

_ABSENT = [math.nan] * 4
_VOT_CODES = ([0], [1], [2])  # a row with no region

Lines = Iterator[tuple[int, list[str]]]


def read_annotations(path: Path, source: Source | None = None) -> Annotations:
    """Every target in a file. `source`, the clip that it describes, settles what it leaves open."""
    table, found = Table(path), Annotations(Path(path))
    if table.is_xml():
        read_cvat(found, source)
    else:
        columns, lines = _after_titles(table, shortest=4)
        if columns:
            _read_columns(table, lines, columns, source, found)
        else:
            _read_plain(table, lines, source, found)
        found.infer_absences(found.names)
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
    return [table.numbers(trimmed(cells), line) for line, cells in lines]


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
            fits = commented and commented.count == len(trimmed(cells)) == len(cells)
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


def _read_columns(
    table: Table, lines: Lines, columns: Columns, source: Source | None, found: Annotations
) -> None:
    wanted = columns.box if columns.frame is None else [*columns.box, columns.frame]
    values, flags, names, labels, images = array("d"), array("d"), [], [], []
    for line, cells in lines:
        if any(cells[columns.count :]):
            raise table.error(line, f"has {len(cells)} values under {columns.count} headings")
        if max(wanted) >= len(cells) > min(wanted) + 1:
            raise table.error(line, f"has only {len(cells)} of {columns.count} values")
        cells += [""] * (columns.count - len(cells))
        values.extend(table.numbers([cells[at] for at in wanted], line))
        names.append(_text(cells, columns.name, columns.has_ids))
        labels.append(_text(cells, columns.label))
        if columns.flag is not None:
            flag = table.number(cells[columns.flag], line)
            flags.append(math.nan if flag is None else flag)
        if columns.frame is not None and not math.isfinite(values[-1]):
            raise table.error(line, "has no frame number")
        if columns.image is not None:
            images.append(base_name(cells[columns.image]))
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
    if frames is not None and flags:
        kept = np.flatnonzero(considered(np.array(flags), found))
        names, labels = [names[at] for at in kept], [labels[at] for at in kept]
        frames, boxes = frames[kept], boxes[kept]
    found.add_by_name(names, frames, boxes, labels)


def _text(cells: list[str], column: int | None, is_number: bool = False) -> str:
    """Without the apostrophe that keeps a spreadsheet from taking it for a formula."""
    cell = "" if column is None else cells[column].removeprefix("'")
    return whole[1] if is_number and (whole := re.fullmatch(r"(\d+)[.,]0+", cell)) else cell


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
    places = frames_named(images, source)
    found.numbered = places.keys() == set(images)
    if not found.numbered:
        if len({"." in name for name in images}) > 1:
            stray = next(name for name in images if "." not in name)
            raise InputError(f"{found.path} has {stray!r} where an image's name should be.")
        places = {name: place for place, name in enumerate(in_numeric_order(images))}
    return np.array([places[name] for name in images], float)


def _read_plain(table: Table, lines: Lines, source: Source | None, found: Annotations) -> None:
    """Rows of a box, of a frame number and a box, of a polygon's four corners, or of MOT."""
    first = next(lines, None)
    if first is None:
        return
    if len(trimmed(first[1])) in MOT_ROW_LENGTHS and read_mot(table, first[0], found):
        return
    boxes, frames = array("d"), array("d")
    for line, cells in chain([first], lines):
        filled = [cell for cell in cells if cell]
        values = table.numbers(filled if len(filled) == 4 and not frames else trimmed(cells), line)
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
