"""What is measured, as lines and captions on a frame: the same in the window and the video."""

import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from tracker.boxes import centres
from tracker.estimate import State
from tracker.project.calibration import Calibration, Plane
from tracker.project.clock import Array
from tracker.project.measures.choices import Overlay
from tracker.project.measures.measurement import Measurement
from tracker.project.units import length_text
from tracker.video.shapes import Shape

_SCALE_COLOUR, _ZONE_COLOUR, _CLOCK_COLOUR = "#F0E442", "#56D4E9", "#202020"
_ARROW = 0.15  # of the picture's shorter side, for all but the longest twentieth of the arrows
_BREAK = [(math.nan, math.nan)]
_CROSS = np.array([(-1, 0), (1, 0), *_BREAK, (0, -1), (0, 1)])
_NO_POINTS = np.empty((0, 2))


class OverlayShapes:
    """After `prepare`, a frame's shapes cost little however long the tracks are."""

    def __init__(
        self, measurement: Measurement, size: tuple[int, int], whole_paths: bool = False
    ) -> None:
        """Paths end on the frame that is drawn, unless they are to be whole."""
        self._measurement, self._size, self._whole_paths = measurement, size, whole_paths
        self._arrow_px = _ARROW * min(size)
        self._gains: dict[str, float] = {}

    def prepare(self, overlays: Iterable[Overlay]) -> None:
        self.shapes(0, overlays)

    def shapes(self, frame: int, overlays: Iterable[Overlay], crosses: bool = True) -> list[Shape]:
        """In the pixels of `frame`. Each target that is seen has a cross on its centre."""
        drawers: dict[Overlay, Callable[[int], Iterable[Shape]]] = {
            "paths": self._paths,
            "velocity": lambda frame: self._arrows("velocity", frame),
            "acceleration": lambda frame: self._arrows("acceleration", frame),
            "angles": self._links,
            "scale": self._scale,
            "zones": self._zones,
            "clock": self._clock,
        }
        chosen = [shape for overlay in overlays for shape in drawers[overlay](frame)]
        return [*chosen, *self._centres(frame)] if crosses else chosen

    def _centres(self, frame: int) -> Iterator[Shape]:
        for name, track in self._measurement.tracks.items():
            if (estimate := track.get(frame)) and estimate.state == State.TRACKING:
                arm = min(min(estimate.box[2:]) / 6, self._arrow_px / 12)
                yield Shape(centres(estimate.box) + arm * _CROSS, self._measurement.colour_of(name))

    def _paths(self, frame: int) -> Iterator[Shape]:
        for name in self._measurement.tracks:
            body = self._measurement.body(name)
            frames, points = body.path
            if not self._whole_paths:
                points = np.vstack(
                    [points[: np.searchsorted(frames, frame)], _row(body.pixels, frame)]
                )
            yield self._shape(frame, points, self._measurement.colour_of(name))

    def _arrows(self, kind: str, frame: int) -> Iterator[Shape]:
        """All arrows of a kind share one scale. An acceleration's has two heads."""
        measurement, axes = self._measurement, self._measurement.axes
        if not (bodies := [measurement.body(name) for name in measurement.tracks]):
            return
        if kind not in self._gains:
            sizes = np.hypot(*np.vstack([getattr(body.motion, kind) for body in bodies]).T)
            sizes = sizes[sizes > 0]
            self._gains[kind] = 1 / np.percentile(sizes, 95) if len(sizes) else 0.0
        tails = np.array([_row(body.pixels, frame) for body in bodies])
        steps = np.array([_row(getattr(b.motion, kind), frame) * b.pixel_size for b in bodies])
        along = axes.to_pixels(axes.from_pixels(tails) + steps * self._gains[kind]) - tails
        arrows = _arrows(tails, tails + along * self._arrow_px, 1 + (kind == "acceleration"))
        for name, points in zip(
            measurement.tracks, measurement.to_picture(arrows, frame), strict=True
        ):
            yield Shape(points, measurement.colour_of(name))

    def _links(self, frame: int) -> Iterator[Shape]:
        measurement = self._measurement
        for link in measurement.choices.links:
            series = measurement.series("separation" if len(link) == 2 else "angle", *link)
            factor, unit = measurement.units.of(series.unit)
            if np.isfinite(value := factor * float(_row(series.values, frame))):
                points = np.array([measurement.body(name).pixels[frame] for name in link])
                text, at = f"{value:.4g} {unit}", points.mean(axis=0)
                if len(link) == 3:
                    arc = _arc(points, is_reflex=value % 360 > 180 and value > 0)
                    text, at, points = (
                        f"{value:.0f}°",
                        arc[len(arc) // 2],
                        np.vstack([points, _BREAK, arc]),
                    )
                yield self._shape(frame, points, measurement.colour_of(*link), text, at)

    def _scale(self, frame: int) -> Iterator[Shape]:
        measurement = self._measurement
        scale, ridden, axes = (
            measurement.choices.scale,
            measurement.choices.origin,
            measurement.axes,
        )
        if isinstance(scale, Calibration) and not scale.is_of_pixel:
            ends = np.array([scale.first, scale.second])
            tick = _turned(ends[1] - ends[0]) * self._arrow_px / 12 / math.dist(*ends)
            points = np.vstack([ends, *([*_BREAK, end - tick, end + tick] for end in ends)])
            yield self._shape(
                frame, points, _SCALE_COLOUR, length_text(scale.length_m), ends.mean(0)
            )
        elif isinstance(scale, Plane):
            corners = np.array([*scale.corners, scale.corners[0]])
            text = f"{length_text(scale.width_m)} × {length_text(scale.height_m)}"
            yield self._shape(frame, corners, _SCALE_COLOUR, text, corners[:2].mean(axis=0))
        if axes.y_down:
            return
        zero = (
            _row(measurement.body(ridden).place, frame) if isinstance(ridden, str) else np.zeros(2)
        )
        origin = axes.to_pixels(zero)
        for name, way in zip("xy", np.eye(2) * axes.pixel_size(origin), strict=True):
            along = axes.to_pixels(zero + way) - origin
            tip = origin + along * 0.6 * self._arrow_px / (np.hypot(*along) or 1)
            yield self._shape(frame, _arrows(origin, tip), "#FFFFFF", name, tip)

    def _zones(self, frame: int) -> Iterator[Shape]:
        for zone in self._measurement.choices.zones:
            outline = zone.outline
            top = outline[outline[:, 1].argmin()]
            yield self._shape(frame, np.vstack([outline, outline[0]]), _ZONE_COLOUR, zone.name, top)

    def _clock(self, frame: int) -> Iterator[Shape]:
        tracks = (track for track in self._measurement.tracks.values() if track.get(frame))
        time_s = next((track.time_at(frame) for track in tracks), math.nan)
        if (zero := self._measurement.choices.zero_frame) is not None:
            time_s -= self._measurement.clock.time_at(zero)
        text = f"frame {frame}" if math.isnan(time_s) else f"{time_s:z.3f} s"
        yield Shape(_NO_POINTS, _CLOCK_COLOUR, text, (6, self._size[1] - 6))

    def _shape(
        self, frame: int, points: Array, colour: str, text: str = "", at: ArrayLike = (0, 0)
    ) -> Shape:
        x, y = self._measurement.to_picture(at, frame).tolist()
        shown = text if math.isfinite(x) else ""
        return Shape(self._measurement.to_picture(points, frame), colour, shown, (x, y))


def _row(values: Array, frame: int) -> Array:
    return values[frame] if frame < len(values) else np.full(values.shape[1:], np.nan)


def _turned(vectors: Array) -> Array:
    return vectors[..., ::-1] * (-1, 1)


def _arrows(tails: Array, tips: Array, heads: int = 1) -> Array:
    """(..., points, 2) outlines, from (..., 2) ends."""
    back, gap = (tails - tips) / 6, tails * np.nan
    barbs = back + _turned(back) / 2, 0 * back, back - _turned(back) / 2, gap
    points = (tips + head * back / 2 + barb for head in range(heads) for barb in barbs)
    return np.stack([tails, tips, gap, *points], axis=-2)


def _arc(points: Array, is_reflex: bool) -> Array:
    first, middle, last = points
    start, end = complex(*(first - middle)), complex(*(last - middle))
    sweep = np.angle(end * start.conjugate())
    turns = np.angle(start) + np.linspace(0, sweep - is_reflex * math.copysign(math.tau, sweep), 17)
    return middle + min(abs(start), abs(end)) / 3 * np.column_stack([np.cos(turns), np.sin(turns)])
