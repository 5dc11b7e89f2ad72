"""Packs: compressed pictures and the objects in them."""

from collections.abc import Iterable
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

BOX, REACH = 48, 2.5  # pixels across an object; box sides from its centre that are kept
MASK_SIDE = 64  # a mask is stretched over its object's box
OBJECT = np.dtype(
    [
        ("picture", "i4"),
        ("box", "f4", 4),  # x, y, width, height
        ("kind", "i1"),
        ("category", "U16"),
        ("track", "i4"),  # shared by the pack's pictures of one object, and otherwise -1
        ("truncated", "?"),
    ]
)
Bytes = NDArray[np.uint8]


class Kind(IntEnum):
    MASKED = 0
    BOXED = 1
    PART = 2  # of a masked object, and with the whole one's mask
    PATCH = 3  # a box round no object
    FILMED = 4  # a frame of an annotated clip
    DRAWN = 5  # a disc, a speck or another marker


class Entry(NamedTuple):
    """One picture. Each object is its record, from the box on, and its mask if it has one."""

    data: bytes
    objects: list[tuple[tuple, Bytes | None]]


class Pack(NamedTuple):
    data: Bytes
    ends: NDArray[np.int64]  # of each picture's data
    objects: NDArray[np.void]
    masks: Bytes

    def picture(self, index: int) -> Bytes:
        start = self.ends[index - 1] if index else 0
        return cv2.imdecode(self.data[start : self.ends[index]], cv2.IMREAD_COLOR)

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **self._asdict())


def load(path: Path) -> Pack:
    """With the model's labels in place of its own, if `label` has left them beside it."""
    labels = path.with_suffix(".labels")
    return Pack(**{**np.load(path), **(np.load(labels) if labels.exists() else {})})


def packed(entries: Iterable[Entry]) -> Pack:
    kept = list(entries)
    found = [(index, *each) for index, entry in enumerate(kept) for each in entry.objects]
    masks = np.zeros((len(found), MASK_SIDE, MASK_SIDE), np.uint8)
    for row, (_, _, mask) in zip(masks, found, strict=True):
        row[:] = 0 if mask is None else mask
    return Pack(
        np.frombuffer(b"".join(entry.data for entry in kept), np.uint8),
        np.cumsum([len(entry.data) for entry in kept]),
        np.array([(index, *record) for index, record, _ in found], OBJECT),
        masks,
    )


def compressed(picture: Bytes, scale: float, quality: int = 60) -> tuple[bytes, NDArray]:
    """The shrunken picture's file, and what to multiply its boxes by."""
    size = np.maximum(np.round(np.array(picture.shape[1::-1]) * scale), 1).astype(int)
    small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    data = cv2.imencode(".webp", small, (cv2.IMWRITE_WEBP_QUALITY, quality))[1].tobytes()
    return data, np.tile(size / picture.shape[1::-1], 2)


def filmed(picture: Bytes, box: NDArray, track: int) -> Entry:
    """An object in a frame of a clip, with as much round it as a view can show."""
    picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR) if picture.ndim == 2 else picture
    low = np.maximum(box[:2] + box[2:] * (0.5 - REACH), 0).astype(int)
    high = (box[:2] + box[2:] * (0.5 + REACH)).astype(int)
    part = picture[low[1] : high[1], low[0] : high[0]]
    data, scale = compressed(part, min(BOX / box[2:].min(), 1), 75)
    return Entry(data, [(((box - (*low, 0, 0)) * scale, Kind.FILMED, "", track, False), None)])


def stretched_mask(mask: Bytes) -> Bytes:
    """Four levels are enough for a soft outline, and compress well."""
    square = cv2.resize(mask, (MASK_SIDE, MASK_SIDE), interpolation=cv2.INTER_AREA)
    return (square / 85).round().astype(np.uint8) * 85
