"""Turning a decoded picture into what a player shows: upright, square pixels, 8-bit colour."""

from contextlib import suppress
from fractions import Fraction
from functools import cache
from typing import Any

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from tracker.video.intensity import IntensityScale
from tracker.video.source import fitted

_PQ, _HLG = 16, 18  # the numbers of the two HDR curves in ITU-T H.273
_MATRICES, _UNSTATED = (0, 1, 4, 5, 6, 7, 9), 2  # those that FFmpeg converts, by the same list
_BT2020_TO_BT709 = np.array(  # ITU-R BT.2407, here for blue, green and red
    [[1.1187, -0.1006, -0.0182], [-0.0083, 1.1329, -0.1246], [-0.0728, -0.5876, 1.6605]], np.float32
)


class Display:
    """Made from a clip's first frame, and used for them all."""

    def __init__(self, first: av.VideoFrame, stream: av.VideoStream) -> None:
        form = first.format
        self._grey = form.name.startswith(("gray", "ya"))
        # Sensors leave some of 16 bits unused, which would make the picture nearly black.
        sensor = self._grey or form.is_rgb or form.is_bayer
        self.deep = sensor and (
            "16" in form.name if form.is_bayer else form.components[0].bits > 14
        )
        self.scale: IntensityScale | None = None
        self._curve = stream.codec_context.color_trc
        self._is_hdr = self._curve in (_PQ, _HLG) and not self.deep
        self._graphs: dict[str, tuple[object, Any]] = {}  # by what they give, with what they take
        self._transposed, self._flip = _orientation(first)
        width = max(round(first.width * Fraction(stream.sample_aspect_ratio or 1)), 1)
        self.stored_size = first.width, first.height
        self.unstretched_size = (
            (first.height, first.width) if self._transposed else self.stored_size
        )
        self.size = (first.height, width) if self._transposed else (width, first.height)

    def packed(self, frame: av.VideoFrame) -> av.VideoFrame:
        """What `show` takes. It is what is kept, being mostly half the size of what that gives."""
        return self._converted(frame, "yuv420p") if self._is_hdr else frame

    def show(self, frame: av.VideoFrame) -> NDArray[np.uint8]:
        image: NDArray
        if self.scale:
            image = self.scale.apply(self.deep_values(frame))
        else:
            image = self._converted(frame, "bgr24").to_ndarray()
        if self._is_hdr:
            cv2.LUT(image, _tone_curve(self._curve), image)  # fresh memory costs more than this
            # The matrix is for linear light. On coded values it is exact for pale colours.
            cv2.transform(image, _BT2020_TO_BT709, image)
        if self._transposed:
            image = cv2.transpose(image)
        if self._flip is not None:
            image = cv2.flip(image, self._flip)
        return fitted(np.ascontiguousarray(image), self.size)

    def deep_values(self, frame: av.VideoFrame) -> NDArray:
        return self._converted(frame, "gray16le" if self._grey else "bgr48le").to_ndarray()

    def close(self) -> None:
        """PyAV keeps filters until garbage is collected, but a new size frees their memory."""
        while self._graphs:
            _, (_, graph) = self._graphs.popitem()
            with suppress(av.FFmpegError):
                graph.push(av.VideoFrame(16, 16, "yuv420p"))
                graph.pull()

    def _converted(self, frame: av.VideoFrame, wanted: str) -> av.VideoFrame:
        """Filters reuse their memory. PyAV's `reformat` takes twice as long to get it afresh."""
        if frame.colorspace not in _MATRICES:
            frame.colorspace = _UNSTATED
        form = frame.width, frame.height, frame.format.name, frame.colorspace, frame.color_range
        if wanted not in self._graphs or self._graphs[wanted][0] != form:
            self._graphs[wanted] = form, _conversion(frame, wanted)
        graph = self._graphs[wanted][1]
        graph.push(frame)
        return graph.pull()


def _conversion(frame: av.VideoFrame, wanted: str) -> Any:
    graph = av.filter.Graph()
    stored = f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base=1/1"
    nodes = [
        graph.add("buffer", f"{stored}:colorspace={frame.colorspace}:range={frame.color_range}"),
        # FFmpeg's own conversion between curves takes seconds to set up.
        graph.add("setparams", "color_primaries=unknown:color_trc=unknown"),
        graph.add("scale", "flags=bicubic:threads=1:eval=frame"),
        graph.add("format", wanted),
    ]
    if frame.format.name == wanted:  # PyAV 15 misreads a picture that is stored bottom up
        nodes.append(graph.add("copy"))
    graph.link_nodes(*nodes, graph.add("buffersink")).configure()
    return graph


def _orientation(frame: av.VideoFrame) -> tuple[bool, int | None]:
    """Whether to swap the axes, and then OpenCV's code for the flip."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, None
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    transposed = abs(b) > abs(a)
    across, down = (c < 0, b < 0) if transposed else (a < 0, d < 0)
    return transposed, -1 if across and down else 1 if across else 0 if down else None


@cache
def _tone_curve(curve: int) -> NDArray[np.uint8]:
    """From an HDR signal (ITU-R BT.2100) to an ordinary one, whose highlights roll off."""
    signal = np.linspace(0, 1, 256)
    if curve == _PQ:
        root = signal ** (1 / 78.84375)
        ratio = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
        nits = 10_000 * ratio ** (1 / 0.1593017578125)
    else:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = 1000 * np.where(signal <= 0.5, signal**2 / 3, bright) ** 1.2
    light = nits / 203  # white paper, by ITU-R BT.2408
    return np.rint(255 * (light / np.hypot(1, light)) ** (1 / 2.4)).astype(np.uint8)
