"""Types for the document's fields, which tell pydantic how to check and to store them."""

from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PlainSerializer, PlainValidator, PositiveFloat, TypeAdapter

from tracker.errors import InputError
from tracker.foreground import yield_to_window
from tracker.limits import MAX_PROJECT_FRAMES
from tracker.track import ROW, STATES, UNTRACKED
from tracker.tracking.registry import make_settings
from tracker.tracking.settings import Settings

BLOCK_BYTES = 3 << 16
# Written out here because the file's layout must outlive any change to Track.
STORED_ROW = np.dtype(
    [("time_s", "<f8"), ("box", "<f8", 4), ("angle", "<f8"), ("confidence", "<f8"), ("state", "i1")]
)
SettingValues = dict[str, int | float]


def pack(data: bytes) -> list[str]:
    """Base64 is exact and quick; in blocks, so that other threads get their turn meanwhile."""
    blocks = []
    for start in range(0, len(data), BLOCK_BYTES):
        yield_to_window()
        blocks.append(b64encode(data[start : start + BLOCK_BYTES]).decode())
    return blocks


def unpack(value: object, dtype: np.dtype) -> NDArray[Any]:
    if isinstance(value, np.ndarray):
        return value
    if not (isinstance(value, list) and all(isinstance(block, str) for block in value)):
        raise InputError("a list of base64 strings was expected")
    return np.frombuffer(b"".join([b64decode(block) for block in value]), dtype)


def _floats(*shape: int) -> Callable[[object], NDArray[np.float64]]:
    return lambda value: unpack(value, np.dtype("<f8")).reshape(-1, *shape)


def _rows(value: object) -> NDArray[np.void]:
    rows = unpack(value, STORED_ROW).astype(ROW)
    tracked = rows["state"] != UNTRACKED
    known = (rows["state"] >= 0) & (rows["state"] < len(STATES))
    if (tracked & ~(known & np.isfinite(rows["box"]).all(axis=1))).any():
        raise InputError("a row holds a state or a box that no tracker gives")
    return rows


def _settings(value: object) -> dict[str, Settings]:
    by_tracker = TypeAdapter(dict[str, SettingValues]).validate_python(value)
    return {name: make_settings(name, **values) for name, values in by_tracker.items()}


# Arrays are dumped as bytes, which `pack` encodes only as the file is being written.
_AS_BYTES = PlainSerializer(lambda array: array.astype("<f8").tobytes())

FrameNumber = Annotated[int, Field(ge=0, lt=MAX_PROJECT_FRAMES)]
StoredBox = tuple[float, float, PositiveFloat, PositiveFloat]
StoredPath = Annotated[Path, PlainSerializer(lambda path: str(path.absolute()))]
Times = Annotated[NDArray[np.float64], PlainValidator(_floats()), _AS_BYTES]
Boxes = Annotated[NDArray[np.float64], PlainValidator(_floats(4)), _AS_BYTES]
Homographies = Annotated[NDArray[np.float64], PlainValidator(_floats(3, 3)), _AS_BYTES]
Rows = Annotated[
    NDArray[np.void],
    PlainValidator(_rows),
    PlainSerializer(lambda rows: rows.astype(STORED_ROW, copy=False).tobytes()),
]
SettingsByTracker = Annotated[
    Mapping[str, Settings],
    PlainValidator(_settings),
    PlainSerializer(lambda settings: {name: vars(each) for name, each in settings.items()}),
]
