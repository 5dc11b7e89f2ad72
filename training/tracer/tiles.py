"""Tiles: small pictures of one object each, which the tracer's training crops are made from.

A tile is stretched so that its object's box is the middle square, a quarter of its side.
"""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

SIDE, BOX = 160, 40
# An object with its mask; a part of one, with the whole's mask; a boxed object; a video's frame.
OUTLINED, PART, BOXED, FILMED = range(4)
RECORD = np.dtype(
    [
        ("kind", "i1"),
        ("clip", "i2"),
        ("log_aspect", "f4"),
        ("corner", "i2", 2),  # of the stored pixels, which end where the photograph does
        ("sizes", "i4", 2),  # in bytes: the picture, then the mask
    ]
)
Picture = NDArray[np.uint8]


class Tile(NamedTuple):
    record: tuple
    data: bytes


def cut(picture: Picture, mask: Picture | None, box: tuple, kind: int, clip: int = -1) -> Tile:
    x, y, w, h = box
    shrink = min(2 * BOX / w, 1), min(2 * BOX / h, 1)  # first by area, so as not to alias
    size = max(round(picture.shape[1] * shrink[0]), 1), max(round(picture.shape[0] * shrink[1]), 1)
    zoom = np.array([BOX / w, BOX / h])
    origin = SIDE / 2 - zoom * (x + w / 2, y + h / 2)
    low = np.clip(np.floor(origin), 0, SIDE - 1).astype(int)
    high = np.clip(np.ceil(origin + zoom * picture.shape[1::-1]), low + 1, SIDE).astype(int)
    step = zoom * picture.shape[1::-1] / size * 2
    matrix = np.column_stack([np.diag(step), 2 * (origin - low) + step / 2 - 0.5])

    def stretched(plane: Picture) -> Picture:
        plane = cv2.resize(plane, size, interpolation=cv2.INTER_AREA)
        plane = cv2.warpAffine(plane, matrix, 2 * (high - low), borderMode=cv2.BORDER_REPLICATE)
        return cv2.resize(plane, high - low, interpolation=cv2.INTER_AREA)

    colours = cv2.imencode(".webp", stretched(picture), (cv2.IMWRITE_WEBP_QUALITY, 66))[1].tobytes()
    cover = b""
    if mask is not None:
        levels = (stretched(mask) / 85).round().astype(np.uint8) * 85
        cover = cv2.imencode(".png", levels, (cv2.IMWRITE_PNG_COMPRESSION, 6))[1].tobytes()
    return Tile((kind, clip, np.log(w / h), low, (len(colours), len(cover))), colours + cover)


def grounds(records: NDArray[np.void], extents: NDArray[np.float32]) -> NDArray[np.intp]:
    """The tiles that a photograph fills nearly to the rim, which can serve as backgrounds."""
    return np.flatnonzero((abs(extents).min(axis=1) > 1.7) & (records["kind"] != FILMED))


def save(path: Path, tiles: list[Tile]) -> None:
    data = np.frombuffer(b"".join(tile.data for tile in tiles), np.uint8)
    np.savez(path, records=np.array([tile.record for tile in tiles], RECORD), data=data)


def load(folder: Path) -> tuple[NDArray[np.void], Picture, NDArray[np.float32]]:
    """The records; the (tiles, SIDE, SIDE, 4) pictures, of blue, green, red and the mask; and the
    edges of each one's photograph, in box sides from its centre.
    """
    packs = [np.load(path) for path in sorted(folder.glob("*.npz"))]
    records, data = (np.concatenate([pack[key] for pack in packs]) for key in ("records", "data"))
    starts = np.cumsum(records["sizes"].sum(axis=1)) - records["sizes"].sum(axis=1)
    pictures = np.zeros((len(records), SIDE, SIDE, 4), np.uint8)
    extents = np.empty((len(records), 4), np.float32)

    def unpack(index: int) -> None:
        (left, top), (first, second) = records[index]["corner"], records[index]["sizes"]
        stored = data[starts[index] :][: first + second]
        colours = cv2.imdecode(stored[:first], cv2.IMREAD_COLOR)
        height, width = colours.shape[:2]
        extents[index] = left, top, left + width, top + height
        rims = top, SIDE - top - height, left, SIDE - left - width
        pictures[index, ..., :3] = cv2.copyMakeBorder(colours, *rims, cv2.BORDER_REPLICATE)
        if second:
            mask = cv2.imdecode(stored[first:], cv2.IMREAD_GRAYSCALE)
            pictures[index, top : top + height, left : left + width, 3] = mask

    with ThreadPoolExecutor() as pool:
        list(pool.map(unpack, range(len(records))))
    return records, pictures, (extents - SIDE / 2) / BOX
