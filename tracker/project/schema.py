"""The project file, field for field. docs/project-file.md describes it.

A new field needs only a default, which must mean what its absence meant before.
"""

from base64 import b64decode, b64encode
from typing import Annotated, Final, Literal

import numpy as np
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
)

from tracker.limits import MAX_PROJECT_FRAMES
from tracker.project.calibration import Plane, Point
from tracker.project.document.marks import MarkKind
from tracker.project.measures.choices import Fitting, Overlay, Plot, Subject
from tracker.project.measures.zones import Zone

FORMAT: Final = "sparsetrack project"
VERSION = 2

FrameNumber = Annotated[int, Field(ge=0, lt=MAX_PROJECT_FRAMES)]
BoxField = tuple[float, float, PositiveFloat, PositiveFloat]
StrideField = tuple[Annotated[int, Field(ge=1, le=MAX_PROJECT_FRAMES)], FrameNumber]
SettingValues = dict[str, int | float]
BLOCK_BYTES = 3 << 16
# Written out here because the file's layout must outlive any change to Track.
ROW = np.dtype(
    [("time_s", "<f8"), ("box", "<f8", 4), ("angle", "<f8"), ("confidence", "<f8"), ("state", "i1")]
)


def pack(data: bytes) -> list[str]:
    """Base64 is exact and quick; in blocks, so that other threads get their turn meanwhile."""
    starts = range(0, len(data), BLOCK_BYTES)
    return [b64encode(data[start : start + BLOCK_BYTES]).decode() for start in starts]


def _unpack(value: object) -> bytes:
    if isinstance(value, list) and all(isinstance(block, str) for block in value):
        return b"".join([b64decode(block) for block in value])
    if not isinstance(value, bytes):
        raise ValueError("a list of base64 strings was expected")
    return value


Packed = Annotated[bytes, BeforeValidator(_unpack)]


class Record(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class Header(Record):
    format: Literal["sparsetrack project"]
    version: PositiveInt


class SourceRecord(Record):
    path: str  # from the project file's folder, with forward slashes
    absolute_path: str
    folder: bool = False
    size: tuple[PositiveInt, PositiveInt]
    images: tuple[NonNegativeInt, NonNegativeInt] | None = None
    times: Packed | None = None
    pick: dict[str, str] | None = None


class CorrectionRecord(Record):
    frame: FrameNumber
    box: BoxField
    back_to: FrameNumber | None = None


class MarkRecord(Record):
    kind: MarkKind
    first: FrameNumber
    rows: Packed
    jumps: tuple[FrameNumber, ...] = ()


class TargetRecord(Record):
    name: str
    corrections: list[CorrectionRecord]
    end: FrameNumber | None = None
    truth: Packed | None = None
    truth_path: str | None = None
    marks: list[MarkRecord] = []


class CalibrationRecord(Record):
    first: Point
    second: Point
    length_m: float
    origin: Point | None = None


class MeasuringRecord(Record):
    plane: Plane | None = None  # in place of the calibration
    origin: Point | str | None = None
    axes_deg: float = 0.0
    steady: bool = False
    drawn_on: FrameNumber | None = None
    masses_kg: dict[str, float] = {}
    links: tuple[Subject, ...] = ()
    zones: tuple[Zone, ...] = ()
    first: FrameNumber = 0
    last: FrameNumber | None = None
    plots: tuple[Plot, ...] = ()
    fits: tuple[Fitting, ...] = ()
    colours: dict[str, str] = {}
    overlays: tuple[Overlay, ...] = ()


class CameraRecord(Record):
    frame: FrameNumber
    boxes: tuple[BoxField, ...]
    first: FrameNumber
    footage: str | None = None
    views: Packed


class RunRecord(Record):
    tracker: str
    settings: SettingValues
    seed: NonNegativeInt
    frame: FrameNumber
    box: BoxField
    direction: Literal[1, -1]
    fps: PositiveFloat | None = None
    stride: StrideField = (1, 0)
    releases: dict[FrameNumber, str] = {}  # by the first row that each one made
    footage: str | None = None
    until: FrameNumber | None = None
    together: bool = False
    swaps: list[tuple[FrameNumber, FrameNumber, FrameNumber, BoxField]] = []
    seconds: float
    rows: Packed


class ProjectRecord(Header):
    source: SourceRecord
    targets: list[TargetRecord]
    trackers: list[str]
    settings: dict[str, SettingValues] = {}
    seed: NonNegativeInt = 0
    calibration: CalibrationRecord | None = None
    smoothing: int
    measuring: MeasuringRecord = MeasuringRecord()
    fps: PositiveFloat | None = None
    stride: StrideField = (1, 0)
    refined: bool = False
    reach: FrameNumber = 0
    copy_of: str | None = None  # in a recovery file, where the project is normally saved
    copy_of_digest: str | None = None  # and what that file held
    results: list[RunRecord] = []
    camera: CameraRecord | None = None
