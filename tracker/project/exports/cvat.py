"""CVAT for video 1.1."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

from tracker.estimate import Estimate, State
from tracker.files import replacing
from tracker.project.document.stride import EVERY_FRAME, Stride
from tracker.project.exports.rows import by_frame
from tracker.track import Track

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_cvat(
    path: Path,
    tracks: Mapping[str, Track],
    size: tuple[int, int],
    frame_count: int | None = None,
    unstretched_size: tuple[int, int] | None = None,
    stride: Stride = EVERY_FRAME,
) -> None:
    """Each target's name is its label. `frame_count` is the whole clip's.

    CVAT does not make pixels square, so the boxes are in the clip's `unstretched_size`.
    """
    stored = unstretched_size or size
    scale = stored[0] / size[0], stored[1] / size[1]
    count = max([frame_count or 0, *(track.stop for track in tracks.values())])
    labels = [_NOT_XML.sub("\ufffd", name) for name in tracks]
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        file.write(_preamble(labels, stored, count))
        for number, (label, track) in enumerate(zip(labels, tracks.values(), strict=True)):
            if boxes := "".join(_boxes(track, count, stride, scale)):
                file.write(f'  <track id="{number}" label={quoteattr(label)} source="semi-auto">\n')
                file.write(f"{boxes}  </track>\n")
        file.write("</annotations>\n")


def _preamble(labels: list[str], size: tuple[int, int], count: int) -> str:
    listed = "".join(f"        <label><name>{escape(label)}</name></label>\n" for label in labels)
    return f"""<?xml version="1.0" encoding="utf-8"?>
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


def _boxes(track: Track, count: int, stride: Stride, scale: tuple[float, float]) -> Iterator[str]:
    """CVAT carries a box on until it is told `outside`, so every stretch ends with that."""
    for frame, _, estimate in by_frame([track]):
        if estimate.state == State.LOST:
            continue
        yield _box(frame, estimate, scale, outside=False)
        following = track.get(stride.after(frame))
        if frame + 1 < count and (following is None or following.state == State.LOST):
            yield _box(frame + 1, estimate, scale, outside=True)


def _box(frame: int, estimate: Estimate, scale: tuple[float, float], outside: bool) -> str:
    x, y, w, h = (value * by for value, by in zip(estimate.box, scale * 2, strict=True))
    return (
        f'    <box frame="{frame}" xtl="{x:z.3f}" ytl="{y:z.3f}" xbr="{x + w:z.3f}" '
        f'ybr="{y + h:z.3f}" outside="{outside:d}" '
        f'occluded="{estimate.state == State.OCCLUDED:d}" keyframe="1" z_order="0"/>\n'
    )
