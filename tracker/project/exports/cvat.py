"""CVAT for video 1.1.

CVAT drops every box that is not a key frame, and interpolates in its place. So all boxes are key
frames, and a `source`, which CVAT ignores on a box, tells the tracker's from a person's.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

from tracker.estimate import Estimate, State
from tracker.files import replacing
from tracker.project.document import Target
from tracker.project.document.marks import MarkKind
from tracker.project.document.stride import EVERY_FRAME, Stride
from tracker.track import Track
from tracker.video.annotations.cvat import TRACKED

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_cvat(
    path: Path,
    tracks: Mapping[str, Track],
    size: tuple[int, int],
    frame_count: int | None = None,
    unstretched_size: tuple[int, int] | None = None,
    stride: Stride = EVERY_FRAME,
    targets: Iterable[Target] = (),
) -> None:
    """`frame_count` is the whole clip's. `targets` give the classes, and what a person drew.

    CVAT does not make pixels square, so the boxes are in the clip's `unstretched_size`.
    """
    stored = unstretched_size or size
    scale = stored[0] / size[0], stored[1] / size[1]
    count = max([frame_count or 0, *(track.stop for track in tracks.values())])
    by_name = {target.name: target for target in targets}
    labels = {name: (name in by_name and by_name[name].label) or name for name in tracks}
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        file.write(_preamble(list(dict.fromkeys(labels.values())), stored, count))
        for number, (name, track) in enumerate(tracks.items()):
            if boxes := "".join(_boxes(track, by_name.get(name), count, stride, scale)):
                label, own = (quoteattr(_as_xml(text)) for text in (labels[name], name))
                file.write(f'  <track id="{number}" label={label} name={own} source="semi-auto">\n')
                file.write(f"{boxes}  </track>\n")
        file.write("</annotations>\n")


def _as_xml(text: str) -> str:
    return _NOT_XML.sub("\ufffd", text)


def _preamble(labels: list[str], size: tuple[int, int], count: int) -> str:
    names = (escape(_as_xml(label)) for label in labels)
    listed = "".join(f"        <label><name>{name}</name></label>\n" for name in names)
    return f"""<?xml version="1.0" encoding="utf-8"?>
<!-- Written by sparsetrack -->
<annotations>
  <version>1.1</version>
  <meta>
    <task>
      <size>{count}</size>
      <mode>interpolation</mode>
      <start_frame>0</start_frame>
      <stop_frame>{max(count - 1, 0)}</stop_frame>
      <labels>
{listed}      </labels>
      <original_size><width>{size[0]}</width><height>{size[1]}</height></original_size>
    </task>
  </meta>
"""


def _boxes(
    track: Track, target: Target | None, count: int, stride: Stride, scale: tuple[float, float]
) -> Iterator[str]:
    """CVAT carries a box on until it is told `outside`, so every stretch ends with that."""
    estimates = ((frame, track.get(frame)) for frame in track.frames.tolist())
    shown = {frame: each for frame, each in estimates if each and each.state != State.LOST}
    drawn, absent = _settled_frames(target) if target else (set(), set())
    closing = {frame + 1 for frame in shown if stride.after(frame) not in shown}
    estimate = None
    for frame in sorted({*shown, *closing, *absent}):
        if (estimate := shown.get(frame, estimate)) and frame < count:
            outside = frame not in shown
            yield _box(frame, estimate, scale, outside, frame in (absent if outside else drawn))


def _settled_frames(target: Target) -> tuple[set[int], set[int]]:
    """The frames whose box a person drew or approved, and those from which they said it is gone."""
    drawn = {correction.frame for correction in target.corrections}
    absent = set() if target.end is None else {target.end + 1}
    for mark in target.marks:
        if mark.kind is MarkKind.HIDDEN:
            absent.add(mark.first)
        else:
            drawn.update(range(mark.first, mark.last + 1))
    return drawn, absent


def _box(
    frame: int, estimate: Estimate, scale: tuple[float, float], outside: bool, drawn: bool
) -> str:
    x, y, w, h = (value * by for value, by in zip(estimate.box, scale * 2, strict=True))
    return (
        f'    <box frame="{frame}" xtl="{x:z.3f}" ytl="{y:z.3f}" xbr="{x + w:z.3f}" '
        f'ybr="{y + h:z.3f}" outside="{outside:d}" '
        f'occluded="{estimate.state == State.OCCLUDED:d}" keyframe="1" z_order="0" '
        f'source="{"manual" if drawn else TRACKED}"/>\n'
    )
