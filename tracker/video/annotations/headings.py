"""Which columns of a table hold the box, the frame and the target."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# In lower case, without punctuation or units. Of several that match, the earlier pattern counts.
_BOX = "(bbox|box|bb|rect|roi)"
_LEFT = (f"bx|{_BOX}(x|left)", "left|xmin|minx|xtl|xleft|links|gauche|izquierda", "x1", "x")
_TOP = (f"by|{_BOX}(y|top)", "top|ymin|miny|ytl|ytop|oben|haut|arriba", "y1", "y")
_WIDTH = (f"{_BOX}(w|width)", "w", "width|breite|largeur|ancho")
_HEIGHT = (f"{_BOX}(h|height)", "h", "height|höhe|hoehe|hauteur|alto")
_CENTRE = "(c|cent(er|re))"
# Corners come before sizes, since a width beside them may be the picture's.
_LAYOUTS: dict[str, list[tuple[str, ...]]] = {
    "polygon": [(f"{axis}{corner}",) for corner in "1234" for axis in "xy"],
    "corners": [
        (f"{_BOX}(x1|xmin)", *_LEFT),
        (f"{_BOX}(y1|ymin)", *_TOP),
        (f"{_BOX}?(x2|xmax|maxx|xbr|right)",),
        (f"{_BOX}?(y2|ymax|maxy|ybr|bottom)",),
    ],
    "size": [_LEFT, _TOP, _WIDTH, _HEIGHT],
    "centre": [(f"{_CENTRE}x|x{_CENTRE}",), (f"{_CENTRE}y|y{_CENTRE}",), _WIDTH, _HEIGHT],
}
_FRAME = ("frame(no|nr|num|number|id|index|idx)?", "slice")
_NAME = ("target", "(target|track|tracker|object|obj)id|track|identity", "id", "name|label|class")
_LABEL = ("class(name)?|label|category", "(class|category)id")
_FLAG = (
    "notignored|consider(ed)?|flag|active|valid",
    "conf(idence)?|score",
)  # MOT's seventh column
_IMAGE = ("file(name)?|image(name|path|file)?|img",)


@dataclass(frozen=True)
class Columns:
    count: int
    layout: str
    box: list[int]
    frame: int | None
    name: int | None
    label: int | None
    flag: int | None
    image: int | None
    names_targets: bool  # the name is surely a target's, and not a class or a row's number
    has_ids: bool  # the names are numbers, so 7.0 is 7
    first_frame: int | None  # what the frames count from, where the headings tell
    first_pixel: int
    repeated: str | None  # a heading of the box that stands twice

    def boxes(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        if self.layout == "polygon":
            return around(values)
        boxes = values.copy()
        if self.layout == "centre":
            boxes[:, :2] -= boxes[:, 2:] / 2
        elif self.layout == "corners":
            boxes[:, 2:] -= boxes[:, :2]
        boxes[:, :2] -= self.first_pixel
        return boxes


def around(polygons: NDArray[np.float64]) -> NDArray[np.float64]:
    """The boxes around rows of x1, y1, x2, y2 and so on."""
    points = polygons.reshape(len(polygons), polygons.shape[1] // 2, 2)
    return np.hstack([points.min(axis=1), np.ptp(points, axis=1)])


def find_columns(cells: list[str]) -> Columns | None:
    """None unless the cells are headings that make a box."""
    headings = [re.sub(r"\(.*\)|\[.*\]|[_ ]px$|[\W_]", "", cell.lower()) for cell in cells]

    def find(patterns: tuple[str, ...]) -> int | None:
        matches = (
            (at for at, text in enumerate(headings) if re.fullmatch(p, text)) for p in patterns
        )
        return next((at for places in matches for at in places), None)

    for layout, roles in _LAYOUTS.items():
        box = [at for role in roles if (at := find(role)) is not None]
        if len(box) < len(roles) or (layout != "polygon" and "x3" in headings):
            continue
        frame, name = find(_FRAME), find(_NAME)
        mot = "bbleft" in headings and "id" in headings
        first = None
        if frame is not None and (stated := re.search(r"from ([01])|([01]).based", cells[frame])):
            first = int(stated[1] or stated[2])
        elif mot or "bx" in headings or (frame is not None and headings[frame] == "slice"):
            first = 1  # MOT and ImageJ
        elif "times" in headings:  # our own
            first = 0
        repeated = next((cells[at] for at in box if headings.count(headings[at]) > 1), None)
        sure = name is not None and (mot or headings[name] not in ("id", "name", "label", "class"))
        has_ids = name is not None and headings[name].endswith("id")
        return Columns(
            count=len(cells),
            layout=layout,
            box=box,
            frame=frame,
            name=name,
            label=find(_LABEL),
            flag=find(_FLAG) if has_ids else None,
            image=find(_IMAGE),
            names_targets=sure,
            has_ids=has_ids,
            first_frame=first,
            first_pixel=int(mot),
            repeated=repeated,
        )
    return None
