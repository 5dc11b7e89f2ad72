"""The project file, which docs/project-file.md describes.

The document is stored straight from its dataclasses. So a new field needs only a default, which
must mean what its absence meant before. None is stored by leaving the field out.
"""

from dataclasses import replace
from typing import Annotated, Any, Final, Literal

import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    WrapSerializer,
    WrapValidator,
    field_validator,
)

from tracker.errors import InputError
from tracker.project.calibration import Plane
from tracker.project.document import Document
from tracker.project.document.fields import (
    FrameNumber,
    Homographies,
    Rows,
    SettingValues,
    StoredBox,
    StoredPath,
    Times,
)
from tracker.project.document.stride import EVERY_FRAME, Stride
from tracker.tracking.registry import make_settings

FORMAT: Final = "sparsetrack project"
VERSION = 3


def _written(document: Document, dump: Any) -> dict[str, Any]:
    """The file is flatter than the document in two places: a target's truth, and the choices."""
    # Defaults are written too, so that a release with other defaults tracks the same way.
    names = (*document.trackers, *document.settings)
    fields = dump(replace(document, settings={name: document.settings_of(name) for name in names}))
    for target in fields["targets"]:
        if truth := target.pop("truth", None):
            target |= {"truth": truth["boxes"], "truth_path": truth.get("path")}
    fields["measuring"] = choices = fields.pop("choices")
    if "smoothing" in choices:
        fields["smoothing"] = choices.pop("smoothing")
    if isinstance(document.choices.scale, Plane):
        choices["plane"] = choices.pop("scale")
    elif document.choices.scale:
        fields["calibration"] = choices.pop("scale")
    return fields


def _read(fields: Any, validate: Any) -> Document:
    """The inverse of `_written`."""
    if isinstance(fields, Document):
        return fields
    try:
        choices = fields["choices"] = fields.get("measuring", {})
        choices["scale"] = choices.get("plane") or fields.get("calibration")
        if "smoothing" in fields:
            choices["smoothing"] = fields["smoothing"]
        for target in fields["targets"]:
            truth = target.get("truth")
            target["truth"] = {"boxes": truth, "path": target.get("truth_path")} if truth else None
            for correction in target["corrections"]:
                correction.setdefault("back_to", correction["frame"])
    except (AttributeError, KeyError, TypeError):
        raise InputError(
            "its targets or its measuring are not laid out as they should be"
        ) from None
    document = validate(fields)
    for name in document.trackers:
        make_settings(name)  # says so if there is no such tracker
    return replace(document, trackers=tuple(dict.fromkeys(document.trackers)))


StoredDocument = Annotated[Document, WrapValidator(_read), WrapSerializer(_written)]


class Record(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)


class Header(Record):
    format: Literal["sparsetrack project"]
    version: PositiveInt


class SourceRecord(Record):
    path: str  # from the project file's folder, with forward slashes
    absolute_path: str
    saved_in: StoredPath | None = None  # the project file's folder
    folder: bool = False
    size: tuple[PositiveInt, PositiveInt]
    images: tuple[NonNegativeInt, NonNegativeInt] | None = None
    times: Times | None = None
    pick: dict[str, str] | None = None


class CameraRecord(Record):
    frame: FrameNumber
    boxes: tuple[StoredBox, ...]
    first: FrameNumber
    footage: str | None = None
    views: Homographies

    @field_validator("views")
    @classmethod
    def _invertible(cls, views: Homographies) -> Homographies:
        known = views[~np.isnan(views).all(axis=(1, 2))]
        if not (np.isfinite(known).all() and np.linalg.det(known).all()):
            raise InputError("a view is not one that a camera gives")
        return views


class RunRecord(Record):
    tracker: str
    settings: SettingValues
    seed: NonNegativeInt
    frame: FrameNumber
    box: StoredBox
    direction: Literal[1, -1]
    fps: PositiveFloat | None = None  # only in version 2, whose rows were timed by it
    stride: Stride = EVERY_FRAME
    attempt: int = 0
    resumes: bool = False
    releases: dict[FrameNumber, str] = {}  # by the first row that each one made
    footage: str | None = None
    until: FrameNumber | None = None
    together: bool = False
    contacts: dict[int, tuple[FrameNumber, FrameNumber]] = {}  # by the other run's place
    swaps: list[tuple[FrameNumber, FrameNumber, FrameNumber, StoredBox]] = []
    seconds: float
    rows: Rows

    @field_validator("stride")
    @classmethod
    def _possible(cls, stride: Stride) -> Stride:
        return stride.checked()


class Origin(Record):
    """How `sparsetrack track` made the project. Where it differs now, a person has changed it."""

    document: StoredDocument
    source: StoredPath | None = None  # in a batch, the video or project that was tracked
    label: str = ""  # of the clip in the summary
    starts: str = ""  # a digest of whatever gave the targets their boxes
    end: int | None = None  # --end
    caveat: str | None = None  # about targets that could not be found


class ProjectRecord(Header):
    """In the file, the fields of `document` stand beside the others."""

    source: SourceRecord
    document: StoredDocument
    reach: FrameNumber = 0
    copy_of: StoredPath | None = None  # in a recovery file, where the project is normally saved
    copy_of_digest: str | None = None  # and what that file held
    origin: Origin | None = None
    results: list[RunRecord] = []
    camera: CameraRecord | None = None
