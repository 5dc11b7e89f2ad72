"""Tiles: each object with its surroundings, shrunk until its box is at most 48 pixels each way.

All tiles lie one after another in a single array of blue, green, red and mask bytes, so that one
gather can read any of them. Places in a tile are in its box's sides from the box's centre.
"""

import functools
import multiprocessing
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from training.learning import DEVICE
from training.networks import markers, packs
from training.networks.packs import BOX, MASK_SIDE, REACH, Bytes, Kind, Pack

BANDS, NEIGHBOURS, ALIKE = 6, 3, 24
_ANGLES = np.arange(32) * np.pi / 16
DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]).astype(np.float32)
OVAL = DIRECTIONS / np.linalg.norm(DIRECTIONS, 2.6, axis=1, keepdims=True) / 2
_Y, _X = (np.indices((MASK_SIDE, MASK_SIDE)) + 0.5) / MASK_SIDE - 0.5
_OVAL_MASK = ((0.5 - (abs(_X) ** 3 + abs(_Y) ** 3) ** (1 / 3)) * 4000).clip(0, 255).astype(np.uint8)
# How often each group of objects is the target.
SHARES = {
    "salient": 0.23,
    "classed": 0.05,
    "pedestrian": 0.05,
    "person": 0.01,
    "walkers": 0.19,
    "part": 0.1,
    "boxed": 0.04,
    "thermal": 0.02,
    "patch": 0.02,
    "drawn": 0.07,
    "filmed": 0.09,
    "crowds": 0.03,
    "followed": 0.06,
    "flying": 0.04,
}
KEPT = {"boxed": 0.22, "thermal": 0.3, "patch": 0.5}  # of these groups' tiles, to save memory
GROUPS = list(SHARES)
FURNITURE = ("chair", "sofa", "couch", "diningtable", "pottedplant", "tvmonitor", "tie")


class Tiles(NamedTuple):
    pixels: Tensor  # one int32 each
    start: Tensor  # in `pixels`
    layout: Tensor  # in pixels: the tile's width and height, the box's centre, and its sides
    log_aspect: Tensor
    kind: Tensor
    group: Tensor  # an index of GROUPS
    outline: Tensor  # (32, 2): the furthest point in each of DIRECTIONS
    bands: Tensor  # (BANDS, 3): the object's mean colour, from top to bottom
    neighbours: Tensor  # (NEIGHBOURS, 4): centres and sides of its like in the picture, or zeros
    is_ground: Tensor
    weight: Tensor  # how often it is the target
    frames: Tensor  # the first tile of its track, and how many there are
    alike: Tensor  # (ALIKE,): others of its category that are near in shape, colour or both
    has_category: Tensor
    bends: Tensor  # whether it is a drawn animal
    view_errors: Tensor  # not by tile: `Outline`s of a tracker's views round true boxes


def _tile(picture: Bytes, box: np.ndarray, mask: Bytes, masked_box: np.ndarray) -> dict:
    centre, size = box[:2] + box[2:] / 2, np.array(picture.shape[1::-1])
    low = np.clip(centre - REACH * box[2:], 0, size - 2).astype(int)
    high = np.clip(centre + REACH * box[2:] + 1, low + 2, size).astype(int)
    shape = np.maximum(((high - low) * np.minimum(BOX / box[2:], 1)).round(), 2).astype(int)
    zoom = shape / (high - low)
    part = picture[low[1] : high[1], low[0] : high[0]]
    pixels = cv2.cvtColor(cv2.resize(part, shape, interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2BGRA)
    step = masked_box[2:] * zoom / MASK_SIDE
    matrix = np.column_stack([np.diag(step), (masked_box[:2] - low) * zoom + step / 2 - 0.5])
    pixels[..., 3] = cv2.warpAffine(
        cv2.blur(mask, (3, 3)) if min(step) < 0.5 else mask, matrix, shape
    )
    sides = np.maximum(box[2:] * zoom, 1).astype(int).tolist()
    inside = cv2.getRectSubPix(
        pixels[..., :3].copy(), sides, ((centre - low) * zoom - 0.5).tolist()
    )
    weights = cv2.resize(mask if box is masked_box else _OVAL_MASK, sides)[..., None] + np.float32(
        1
    )
    sums = np.dstack([inside * weights, weights])
    sums = cv2.resize(sums, (1, BANDS), interpolation=cv2.INTER_AREA)[:, 0]
    return {
        "pixels": pixels.view(np.int32).ravel(),
        "layout": np.concatenate([shape, (centre - low) * zoom, box[2:] * zoom]),
        "log_aspect": np.log(box[2] / box[3]),
        "bands": sums[:, :3] / sums[:, 3:] / 255,
        "shape": cv2.resize(mask, (5, 5), interpolation=cv2.INTER_AREA).ravel() / 255,
        "outline": OVAL,
        "neighbours": np.zeros((NEIGHBOURS, 4)),
        **{"track": -1, "is_ground": False, "is_truncated": False},
    }


def _outline(mask: Bytes) -> np.ndarray:
    points = cv2.convexHull(cv2.findNonZero((mask > 70).astype(np.uint8))).reshape(-1, 2)
    furthest = points[(points @ DIRECTIONS.T).argmax(0)]
    return (furthest + 0.5 + DIRECTIONS / 2) / MASK_SIDE - 0.5


def _neighbours(record: np.void, objects: np.ndarray) -> np.ndarray:
    (x, y, w, h), others = record["box"], objects["box"][objects["category"] == record["category"]]
    centres = (others[:, :2] + others[:, 2:] / 2 - (x, y)) / (w, h) - 0.5
    found, apart = np.hstack([centres, others[:, 2:] / (w, h)]), abs(centres).max(1)
    is_near = (apart > 0.01) & (apart < 2.2) & (abs(np.log(found[:, 2:])).max(1) < 0.9)
    found = found[is_near][apart[is_near].argsort()][:NEIGHBOURS]
    return np.vstack([found, np.zeros((NEIGHBOURS - len(found), 4))])


def _group(record: np.void, objects: np.ndarray, source: str) -> str:
    (_, _, w, h), kind = record["box"], record["kind"]
    if source in SHARES:
        return source
    if kind == Kind.BOXED:
        return "boxed"
    if record["category"] != "person":
        return "classed"
    is_rider = np.isin(objects["category"], ("bicycle", "motorbike", "horse")).any()
    return "pedestrian" if h > (2.7 if is_rider else 1.9) * w else "person"


def _part(picture: Bytes, record: np.void, mask: Bytes, rng: np.random.Generator) -> dict:
    """Often the top, which for a person is the head."""
    box, (rows, columns) = record["box"], np.nonzero(mask > 127)
    points = box[:2] + (np.column_stack([columns, rows]) + 0.5) / MASK_SIDE * box[2:]
    sides = np.sqrt(box[2] * box[3] * len(rows) / MASK_SIDE**2) * rng.uniform(0.28, 0.6)
    sides = sides * np.exp(rng.normal((-0.05, 0.05), 0.15))
    centre, category = points[rng.integers(len(points))], ""
    if rng.random() < (0.8 if record["category"] == "person" else 0.3):
        top = points[points[:, 1] <= points[:, 1].min() + sides[1] * 0.7]
        centre = np.array(
            [np.median(top[:, 0]), top[:, 1].min() + sides[1] * rng.uniform(0.45, 0.7)]
        )
        category = "person's top" if record["category"] == "person" else ""
    tile = _tile(picture, np.concatenate([centre - sides / 2, sides]), mask, box)
    return tile | {"kind": Kind.PART, "group": "part", "category": category}


def _tiles_of(source: str, index: int) -> list[dict]:
    pack, rng, found = _PACKS[source], np.random.default_rng([len(source), index]), []
    first, last = np.searchsorted(_pictures(source), [index, index + 1])
    picture, objects = pack.picture(index), pack.objects[first:last]
    for record, mask in zip(objects, pack.masks[first:last], strict=True):
        box, has_mask = record["box"], mask.max() > 127
        is_small = min(box[2:]) < (10 if source in ("voc", "salient", "crowds") else 4)
        if is_small or (source == "walkers" and not has_mask):
            continue
        tile = _tile(picture, box, mask if has_mask else _OVAL_MASK, box) | {
            "kind": record["kind"],
            "group": _group(record, objects, source),
            "track": record["track"] + 10**6 * list(_PACKS).index(source) * (record["track"] >= 0),
            "category": record["category"],
            "is_truncated": record["truncated"],
            "neighbours": _neighbours(record, objects),
        }
        found.append(tile | {"outline": _outline(mask)} if has_mask else tile)
        is_large = record["kind"] == Kind.MASKED and box[2] * box[3] > 70**2 and has_mask
        if is_large and source != "walkers" and rng.random() < 0.3:
            found.append(_part(picture, record, mask, rng))
    if rng.random() < {"voc": 1, "thermal": 1, "salient": 0.4}.get(source, 0):
        sides = rng.uniform(28, 48, 2)
        box = np.concatenate([rng.uniform(0.3, 0.7, 2) * picture.shape[1::-1] - sides / 2, sides])
        is_ground = "person" not in objects["category"]
        patch = {"kind": Kind.PATCH, "group": "patch", "category": "", "is_ground": is_ground}
        found += [_tile(picture, box, _OVAL_MASK, box) | patch] * is_ground
    return [tile for tile in found if rng.random() < KEPT.get(tile["group"], 1)]


_PACKS: dict[str, Pack] = {}  # inherited by the worker processes


@functools.cache
def _pictures(source: str) -> np.ndarray:
    return _PACKS[source].objects["picture"].astype(int)


def cut(folder: Path) -> dict[str, np.ndarray]:
    _PACKS.update({path.stem: packs.load(path) for path in sorted(folder.glob("*.npz"))})
    _PACKS["drawn"] = packs.packed(map(markers.drawn, range(len(_PACKS["salient"].ends) // 8)))
    jobs = [(source, index) for source, pack in _PACKS.items() for index in range(len(pack.ends))]
    cv2.setNumThreads(0)
    with multiprocessing.get_context("fork").Pool() as pool:
        found = [tile for each in pool.starmap(_tiles_of, jobs, 64) for tile in each]
    found.sort(key=lambda tile: tile["track"])
    table = {key: np.array([tile[key] for tile in found]) for key in found[0] if key != "pixels"}
    sizes = np.array([len(tile["pixels"]) for tile in found])
    pixels = np.concatenate([tile["pixels"] for tile in found])
    return table | {"pixels": pixels, "start": np.cumsum(sizes) - sizes}


def load(folder: Path) -> Tiles:
    """The tiles of the packs in `folder`, where they are also kept for the next run."""
    kept = folder / "tiles"
    if not kept.exists():
        table = cut(folder)
        kept.mkdir()
        for key, array in table.items():
            np.save(kept / key, array)
    table = {path.stem: np.load(path, "c") for path in kept.glob("*.npy")}
    track = table["track"]
    is_new = (track < 0) | (np.diff(track, prepend=-1) != 0)
    identity = np.cumsum(is_new) - 1
    table["frames"] = np.column_stack([np.flatnonzero(is_new), np.bincount(identity)])[identity]
    table["group"] = np.array([GROUPS.index(group) for group in table["group"]])
    table["weight"] = np.where(table["is_truncated"], 0.4, 1) / table["frames"][:, 1]
    table["weight"] *= np.where(np.isin(table["category"], FURNITURE), 0.25, 1)
    table["weight"] *= np.where(table["log_aspect"] < -0.5, 2, 1)  # people, mostly
    totals = np.bincount(table["group"], table["weight"], len(GROUPS)) + 1e-9
    table["weight"] *= (np.array([*SHARES.values()]) / totals)[table["group"]]
    table["bends"] = np.isin(table["category"], ("larva", "fly"))
    table["has_category"] = table["category"] != ""
    _, category, counts = np.unique(table["category"], return_inverse=True, return_counts=True)
    table["category"] = np.where(counts[category] < 20, -1, category)
    recorded = folder / "view_errors.npy"
    table["view_errors"] = np.load(recorded) if recorded.exists() else np.zeros((1, 4))
    tensors = {key: torch.from_numpy(array).to(DEVICE) for key, array in table.items()}
    tensors = {key: t.float() if t.is_floating_point() else t for key, t in tensors.items()}
    # A photograph's look-alike is never a frame of a clip, nor the other way round.
    is_filmed = tensors["kind"] == Kind.FILMED
    tensors["category"] = 2 * tensors["category"] + is_filmed
    tensors["alike"] = _alike(tensors)
    return Tiles(**{key: tensors[key] for key in Tiles._fields})


def _alike(table: dict[str, Tensor]) -> Tensor:
    shape = torch.column_stack([table["shape"] / 3, table["log_aspect"], table["is_truncated"] / 2])
    both = torch.column_stack([shape / 2, table["bands"].flatten(1)])
    colour = torch.column_stack([table["bands"].flatten(1), table["log_aspect"] / 4, shape[:, -1]])
    alike = table["start"].new_zeros(len(shape), ALIKE)
    for category in table["category"].unique():
        members = (table["category"] == category).nonzero()[:, 0]
        ranks = torch.arange(ALIKE // 3, device=DEVICE) % len(members)
        for some in members.split(2000):
            is_same = table["frames"][some, :1] == table["frames"][members, 0]
            penalty = 100.0 * is_same + (table["kind"][members] == Kind.BOXED)
            for third, features in enumerate((shape, both, colour)):
                distances = torch.cdist(features[some], features[members]) + penalty
                distances += torch.rand_like(penalty) * 0.3
                nearest = distances.topk(min(ALIKE // 3, len(members)), largest=False).indices
                alike[some, third::3] = members[nearest[:, ranks]]
    return alike
