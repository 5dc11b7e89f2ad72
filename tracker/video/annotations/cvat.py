"""Reading the boxes in CVAT's XML, for video or for images."""

import math
from collections import Counter, defaultdict
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from tracker.errors import InputError
from tracker.limits import MAX_ANNOTATED_FRAME
from tracker.video.annotations.headings import around

Rows = NDArray[np.float64]  # frame, x, y, w, h


def read_cvat(path: Path, size: tuple[int, int] | None) -> tuple[dict[str, Rows], list[str]]:
    """Each track's rows, in a picture of `size` if that is given, and what was left out."""
    try:
        root = ElementTree.parse(path).getroot()
        if root.tag != "annotations":
            raise InputError(f"{path} is XML, but not CVAT's.")
        found = _tracks(root) or _on_images(root)
        stated = [root.findtext(f"meta//original_size/{side}") for side in ("width", "height")]
        # CVAT shows a clip as it is stored, even if its pixels are not square.
        scale = np.divide(size, np.array(stated, float)) if size and all(stated) else np.ones(2)
    except InputError:
        raise
    except ElementTree.ParseError as error:
        raise InputError(f"{path} is damaged XML: {error}.") from None
    except (KeyError, ValueError, LookupError) as error:
        raise InputError(f"{path} has a shape that is incomplete or mistyped: {error}.") from None
    shapes = {each.tag for tag in ("track", "image") for at in root.findall(tag) for each in at}
    others = sorted(shapes - {"box", "polygon", "tag", "attribute"})
    remarks = [f"The {' and '.join(others)} shapes in {path.name} are left out."] if others else []
    return {name: rows * [1, *scale, *scale] for name, rows in found.items()}, remarks


def _tracks(root: Element) -> dict[str, Rows]:
    tracks = [track for track in root.findall("track") if _shapes(track)]
    labels = Counter(track.get("label") for track in tracks)
    last = int(root.findtext("meta/*/stop_frame") or 0)
    found = {}
    for number, track in enumerate(tracks):
        label = track.get("label", "track")
        name = label if labels[label] == 1 else f"{label} {track.get('id', number)}"
        shapes = sorted(_shapes(track), key=lambda shape: int(shape.attrib["frame"]))
        keys = np.array([int(shape.attrib["frame"]) for shape in shapes])
        if not 0 <= keys[0] <= max(keys[-1], last) <= MAX_ANNOTATED_FRAME:
            raise ValueError(f"a frame outside 0 to {MAX_ANNOTATED_FRAME:,}")
        # A box moves evenly from each key frame to the next, unless it is outside.
        stops = [*keys[1:], max(last, keys[-1]) + 1]
        stretches = zip(shapes, keys, stops, strict=True)
        shown = [np.arange(a, b) for shape, a, b in stretches if shape.get("outside") != "1"]
        if shown:
            frames, boxes = np.concatenate(shown), np.array([_box(shape) for shape in shapes])
            found[name] = np.column_stack([frames, *(np.interp(frames, keys, v) for v in boxes.T)])
    return found


def _on_images(root: Element) -> dict[str, Rows]:
    rows = defaultdict(list)
    for image in root.findall("image"):
        for shape in _shapes(image):
            rows[shape.get("label", "box")].append([int(image.attrib["id"]), *_box(shape)])
    return {label: np.array(each) for label, each in rows.items()}


def _shapes(parent: Element) -> list[Element]:
    return [shape for shape in parent if shape.tag in ("box", "polygon")]


def _box(shape: Element) -> list[float]:
    if shape.tag == "polygon":
        points = np.array(shape.attrib["points"].replace(";", ",").split(","), float)
        return around(points[None])[0].tolist()
    left, top, right, bottom = (float(shape.attrib[key]) for key in ("xtl", "ytl", "xbr", "ybr"))
    turn = math.radians(float(shape.get("rotation", 0)))
    cos, sin, across, down = abs(math.cos(turn)), abs(math.sin(turn)), right - left, bottom - top
    w, h = cos * across + sin * down, sin * across + cos * down
    return [left + (across - w) / 2, top + (down - h) / 2, w, h]
