"""CVAT's XML, for video or for images.

A *track* is one object, whose box moves evenly from each key frame to the next until one is
`outside`. A *shape* is a box on one frame with no identity. The export for images holds only
shapes, and the export for video writes each shape as a track that lasts one frame.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from tracker.errors import InputError
from tracker.limits import MAX_ANNOTATED_FRAME
from tracker.video.annotations.headings import around
from tracker.video.annotations.image_names import base_name, frames_named, in_numeric_order
from tracker.video.annotations.targets import Annotations
from tracker.video.source import Source

TRACKED = "auto"  # the `source` that our export gives a box that nobody drew

# By label and group: the frame and element of each.
Shapes = dict[tuple[str, str], list[tuple[int, Element]]]


def read_cvat(found: Annotations, source: Source | None) -> None:
    """Add the file's targets to `found`, in the displayed pixels of `source` if that is given."""
    path = found.path
    try:
        root = ElementTree.parse(path).getroot()
        if root.tag != "annotations":
            raise InputError(f"{path} is XML, but not CVAT's.")
        _read(root, found, source)
    except InputError:
        raise
    except ElementTree.ParseError as error:
        raise InputError(f"{path} is damaged XML: {error}.") from None
    except (ValueError, LookupError) as error:
        raise InputError(f"{path} has a shape that is incomplete or mistyped: {error}.") from None


def _read(root: Element, found: Annotations, source: Source | None) -> None:
    parents = [*root.findall("track"), *root.findall("image")]
    if len({parent.get("task_id") for parent in parents}) > 1:
        raise InputError(f"{found.path} holds several CVAT tasks; export each task by itself.")
    found.numbered = True
    if stated := re.search(r"step\s*=\s*([1-9]\d*)", root.findtext("meta//frame_filter") or ""):
        found.step = int(stated[1])
    if found.step > 1:
        found.remarks.append(
            f"{found.path.name} labels one frame in {found.step}; the others have no truth."
        )
    last = int(root.findtext("meta//stop_frame") or 0)

    tracks, shapes = _tracks_and_shapes(root, last, found.step)
    for frame, image in _placed_images(root.findall("image"), found, source):
        for shape in _boxes_in(image):
            shapes[_identity(shape)].append((frame, shape))

    labels = Counter(_identity(track)[0] for track in tracks)
    for number, track in enumerate(tracks):
        label = _identity(track)[0]
        name = label if labels[label] == 1 else f"{label} {track.get('id', number)}"
        _add_track(found, _unused(track.get("name") or name, found), track, last)
    _add_shapes(found, shapes)

    size = [root.findtext(f"meta//original_size/{side}") for side in ("width", "height")]
    if source and all(size):  # CVAT shows a clip as it is stored, even if its pixels are not square
        for target in found.targets.values():
            target.boxes *= np.tile(np.divide(source.size, np.array(size, float)), 2)
    kinds = {each.tag for parent in parents for each in parent}
    if others := sorted(kinds - {"box", "polygon", "tag", "attribute"}):
        found.remarks.append(
            f"The {' and '.join(others)} shapes in {found.path.name} are left out."
        )
    if any(parent.find(".//attribute") is not None for parent in parents):
        found.remarks.append(f"The attributes in {found.path.name} are left out.")


def _tracks_and_shapes(root: Element, last: int, step: int) -> tuple[list[Element], Shapes]:
    """Tell real tracks from shapes that were written as tracks."""
    tracks, unclosed = [], []
    shapes: Shapes = defaultdict(list)
    for track in filter(_boxes_in, root.findall("track")):
        shape, *later = _in_order(track)
        frame = int(shape.attrib["frame"])
        is_single = not (track.get("name") or _is_outside(shape)) and all(map(_is_outside, later))
        if is_single and later and int(later[0].attrib["frame"]) <= frame + step:
            shapes[_identity(track)].append((frame, shape))
            continue
        tracks.append(track)
        if is_single and not later and 0 < last <= frame + step:
            unclosed.append((track, frame, shape))
    # On a task's last two frames, CVAT writes no `outside` box after a shape.
    for track, frame, shape in unclosed:
        if _identity(track) in shapes:
            shapes[_identity(track)].append((frame, shape))
            tracks.remove(track)
    return tracks, shapes


def _add_track(found: Annotations, name: str, track: Element, last: int) -> None:
    listed = _in_order(track)
    at = np.array([int(shape.attrib["frame"]) for shape in listed])
    if not 0 <= at[0] <= max(at[-1], last) <= MAX_ANNOTATED_FRAME:
        raise ValueError(f"a frame outside 0 to {MAX_ANNOTATED_FRAME:,}")
    outside = np.array([_is_outside(shape) for shape in listed])
    drawn = np.array([s.get("keyframe") != "0" and s.get("source") != TRACKED for s in listed])
    occluded = np.array([shape.get("occluded") == "1" for shape in listed])

    frames = np.union1d(at, np.arange(at[0], max(at[-1], last) + 1, found.step))
    latest = np.searchsorted(at, frames, "right") - 1  # a frame has the flags of the box before it
    frames, latest = frames[~outside[latest]], latest[~outside[latest]]
    sides = np.array([_box(shape) for shape in listed]).T
    boxes = np.column_stack([np.interp(frames, at, side) for side in sides])
    is_key = drawn[latest] & (frames == at[latest])
    found.add(name, frames, boxes, track.get("label"), is_key, occluded[latest])
    if target := found.targets.get(name):
        target.end = last or None
        absent = outside & drawn
        leaves = absent & np.append(False, ~absent[:-1]) & (at > frames[0])
        for gone in at[leaves].tolist():
            if len(back := frames[frames > gone]):
                target.absences.append(range(gone, back[0]))
            else:
                target.end = gone - 1
                break


def _add_shapes(found: Annotations, shapes: Shapes) -> None:
    """The shapes of one label and group are one target, unless a frame has several of them."""
    unclear, tracks = [], set(found.targets)
    for (label, group), own in shapes.items():
        counts = Counter(frame for frame, _ in own)
        if len(counts) == len(own):
            targets = {f"{label} {group}".strip(): own}
        elif len(counts) == 1:
            targets = {f"{label} {number}": [each] for number, each in enumerate(own, 1)}
        else:
            unclear.append(
                f"several {label!r} boxes on frame {counts.most_common(1)[0][0]} that were drawn "
                "as shapes, so nothing says which is which"
            )
            continue
        for name, rows in targets.items():
            frames = np.array([frame for frame, _ in rows])
            boxes = np.array([_box(shape) for _, shape in rows])
            occluded = np.array([shape.get("occluded") == "1" for _, shape in rows])
            found.add(_unused(name, found), frames, boxes, label, is_occluded=occluded)
    found.infer_absences(found.targets.keys() - tracks)
    if unclear and not found.targets:
        raise InputError(f"{found.path} has {unclear[0]}; merge them into tracks in CVAT.")
    found.remarks += [f"{found.path.name} has {each}; they are left out." for each in unclear]


def _placed_images(
    images: list[Element], found: Annotations, source: Source | None
) -> Iterator[tuple[int, Element]]:
    """An image's id is its place in CVAT's order, where f10 is before f2, so its name decides."""
    names = [image.get("name", "") for image in images]
    frames = frames_named(filter(None, names), source)
    if frames and (strays := [name for name in names if name not in frames]):
        found.remarks.append(
            f"{len(strays):,} of the pictures in {found.path.name}, such as "
            f"{base_name(strays[0])}, are not in the clip; their boxes are left out."
        )
    if frames:
        return ((frames[n], image) for n, image in zip(names, images, strict=True) if n in frames)
    ids = [int(image.attrib["id"]) for image in images]
    if len(set(names)) == len(names):
        frames = dict(zip(in_numeric_order(names), sorted(ids), strict=True))
        ids = [frames[name] for name in names]
    return zip(ids, images, strict=True)


def _identity(element: Element) -> tuple[str, str]:
    group = element.get("group_id", "0")
    return element.get("label", "box"), "" if group == "0" else group


def _unused(name: str, found: Annotations) -> str:
    number, wanted = 1, name
    while name in found.targets:
        number += 1
        name = f"{wanted} ({number})"
    return name


def _boxes_in(parent: Element) -> list[Element]:
    return [shape for shape in parent if shape.tag in ("box", "polygon")]


def _in_order(track: Element) -> list[Element]:
    return sorted(_boxes_in(track), key=lambda shape: int(shape.attrib["frame"]))


def _is_outside(shape: Element) -> bool:
    return shape.get("outside") == "1"


def _box(shape: Element) -> list[float]:
    """The upright box around a polygon or a rotated box."""
    if shape.tag == "polygon":
        points = np.array(shape.attrib["points"].replace(";", ",").split(","), float)
        return around(points[None])[0].tolist()
    left, top, right, bottom = (float(shape.attrib[key]) for key in ("xtl", "ytl", "xbr", "ybr"))
    turn = math.radians(float(shape.get("rotation", 0)))
    cos, sin, across, down = abs(math.cos(turn)), abs(math.sin(turn)), right - left, bottom - top
    w, h = cos * across + sin * down, sin * across + cos * down
    return [left + (across - w) / 2, top + (down - h) / 2, w, h]
