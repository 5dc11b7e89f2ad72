"""The pictures of a TIFF file along its time axis, as microscopes and fast cameras write them."""

import logging
import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import tifffile
from numpy.typing import NDArray
from tifffile import PHOTOMETRIC

from tracker.errors import InputError
from tracker.video.picks import AxisPick, Pick, choose
from tracker.video.source import check_size
from tracker.video.tiff_times import OmeTimes, seconds_in

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # faults get our own words

_AXES = {"T": "time", "C": "channel", "S": "channel", "Z": "plane", "R": "tile", "M": "tile"}
_AS_TIME = "TIQZ"  # the first of these that a file has is its time
_MOST_CHANNELS = 7  # in ImageJ. More, with no other axis, are frames that a program mislabelled.
_MOST_VALUES = 100_000  # a damaged header can claim any number
_COLOURED = (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR, PHOTOMETRIC.SEPARATED)


class TiffFrames:
    """An open file. Whatever is not its time axis is a choice, by default of the first."""

    def __init__(self, path: Path, pick: Pick | None = None) -> None:
        self.choices: list[AxisPick] = []
        self.remarks: list[str] = []
        self.interval = math.nan  # seconds between frames, where the file states it
        self._ome_times: OmeTimes | None = None
        self.cut = False
        self._name, self._pick = path.name, pick
        try:
            # Where a recording spans files, each is read for what it holds itself.
            self._file: Any = tifffile.TiffFile(path, _multifile=False)
        except OSError:
            raise
        except Exception:
            raise InputError(f"No image can be read from {path.name}.") from None
        try:
            self._lay_out()
        except Exception as error:  # a damaged file can fail in tifffile in any way
            self.close()
            if isinstance(error, InputError):
                raise
            raise InputError(f"No image can be read from {path.name}.") from None

    def __len__(self) -> int:
        return len(self._places)

    def times(self) -> list[float]:
        """When each picture was taken, in seconds; NaN where the file does not say."""
        if self._ome_times is None:
            return [math.nan] * len(self)
        return self._ome_times.at(self._places, self._axes)

    def read(self, index: int) -> NDArray | None:
        """A picture at its own depth, upright, grey or BGR; None if it is damaged."""
        place, depth = divmod(int(self._places[index]), self._depth)
        with suppress(Exception):
            page = self._pages[0 if self._end_to_end else place]
            form = page.keyframe
            check_size(self._name, form.imagewidth, form.imagelength)
            if self._end_to_end:
                kind, start = self._file.byteorder + form.dtype.char, page.dataoffsets[0]
                values = self._file.filehandle.read_array(
                    kind, form.size, start + place * form.nbytes
                )
            else:
                values = page.asarray(maxworkers=1)
            planes = values.reshape(form.shaped)[:, depth]  # samples apart, y, x, samples together
            samples = np.moveaxis(planes[..., 0], 0, 2) if len(planes) > 1 else planes[0]
            return np.ascontiguousarray(_upright(self._shown(samples, form), form))
        return None

    def close(self) -> None:
        self._file.close()

    def _lay_out(self) -> None:
        self._pages, axes = self._find_pages()
        first = next(page for page in self._pages if page is not None).keyframe
        check_size(self._name, first.imagewidth, first.imagelength)
        self._depth, wanted = first.imagedepth, math.prod(size for _, size in axes)
        self._end_to_end, stored = self._is_end_to_end(first, wanted), len(self._pages)
        if self._end_to_end:
            stored = (self._file.filehandle.size - first.dataoffsets[0]) // first.nbytes
        held = None
        if self._file.is_ome and self._depth == 1:  # the rest may be in other files
            held = {at for at, page in enumerate(self._pages) if page is not None}
        axes = [axis for axis in (*axes, ("Z", self._depth)) if axis[1] > 1]
        self._axes = axes
        start, stride, count = self._along_time(axes, held)
        places = range(start, min(start + count * stride, stored * self._depth), stride)
        self.cut |= len(places) < count
        self._places = places if held is None else [at for at in places if at in held]
        self._sample = 0
        channels = first.samplesperpixel - sum(kind > 0 for kind in first.extrasamples)
        if first.photometric not in _COLOURED and channels > 1:
            self._sample = self._choose("channel", range(channels))

    def _is_end_to_end(self, first: Any, wanted: int) -> bool:
        """ImageJ and others can store pictures end to end, and list only the first."""
        listed = self._file.pages
        if getattr(self._pages, "is_truncated", False):
            return True
        if self._file.is_ome or len(listed) >= wanted or not first.is_final:
            return False
        return len(listed) == 1 or listed[1].dataoffsets[0] == first.dataoffsets[0] + first.nbytes

    def _find_pages(self) -> tuple[Any, list[tuple[str, int]]]:
        """The pages of the chosen series, and the axes along which they lie, slowest first."""
        file = self._file
        if (stated := file.imagej_metadata) and not file.is_ome:
            # Read from the header, since tifffile takes a file that is cut off for a plain stack.
            sizes = [int(stated.get(key, 1)) for key in ("frames", "slices", "channels")]
            interval, unit = float(stated.get("finterval", 0)), str(stated.get("tunit", "sec"))
            self.interval = interval * seconds_in(unit)
            if interval and math.isnan(self.interval):
                self.remarks.append(
                    f"{self._name} gives its interval in {unit!r}, which is not a known unit of "
                    "time; give the rate with --fps."
                )
            if math.prod(sizes) > 1:
                return file.pages, list(zip("TZC", sizes, strict=True))
            return file.pages, [("I", max(int(stated.get("images", 1)), len(file.pages)))]
        described = file.flags - {"uniform", "bigtiff", "appendable"}
        every = [each for each in file.series if not each.keyframe.is_reduced] if described else []
        if not every or every[0].kind in ("generic", "uniform"):
            return self._plain_pages()
        if len(every) > 1 and not file.is_ome and _are_parts(every):
            pages = [page for each in every for page in each]
            return pages, [("I", len(pages))]
        number = self._choose("series", range(len(every)))
        series = every[number]
        if file.is_ome:
            self._ome_times = OmeTimes(file.ome_metadata, number)
            self.interval = self._ome_times.interval
        axes, shape = series.axes, series.shape
        count = math.prod(shape) // series.keyframe.size
        outer = next(at for at in range(len(shape) + 1) if math.prod(shape[:at]) >= count)
        return series, list(zip(axes[:outer], shape[:outer], strict=True))

    def _plain_pages(self) -> tuple[Any, list[tuple[str, int]]]:
        pages = self._file.pages
        stated = (self._file.shaped_metadata or [{}])[0] if self._file.is_shaped else {}
        shape = stated.get("shape", ())
        outer = shape[: max(len(shape) - pages[0].ndim, 0)]
        if math.prod(outer) > len(pages):  # cut off, but the header tells what was meant
            return pages, list(zip(stated.get("axes", "Q" * len(outer)), outer, strict=False))
        handle, form = self._file.filehandle, self._file.tiff
        handle.seek(pages.next_page_offset)
        self.cut = handle.read(form.offsetsize) != bytes(form.offsetsize)
        with suppress(Exception):
            if len(pages) > 1 and any(pages[at].is_reduced for at in (0, 1, len(pages) - 1)):
                pages = [page for page in pages if not page.is_reduced] or pages  # no thumbnails
        return pages, [("I", len(pages))]

    def _along_time(
        self, axes: list[tuple[str, int]], held: set[int] | None
    ) -> tuple[int, int, int]:
        """The first chosen picture, the distance from one to the next, and their number."""
        codes = "".join(code for code, _ in axes)
        time = next((codes.index(code) for code in _AS_TIME if code in codes), None)
        if time is None and len(axes) == 1 and (codes != "C" or axes[0][1] > _MOST_CHANNELS):
            time = 0
        if time is not None and codes[time] not in "TI" and (len(axes) > 1 or codes == "C"):
            self.remarks.append(
                f"{self._name} has no time axis, so its {axes[time][1]} "
                f"{_AXES.get(codes[time], 'outermost part')}s are read as frames."
            )
        start, stride, count = 0, 1, 1
        for at, (code, size) in enumerate(axes):
            step = math.prod(inner for _, inner in axes[at + 1 :])
            if at == time:
                stride, count = step, size
            else:
                name = "axis" if code == "Q" else tifffile.TIFF.AXES_NAMES.get(code, "axis")
                values = sorted({place // step % size for place in held}) if held else range(size)
                start += step * self._choose(_AXES.get(code, name), values)
        return start, stride, count

    def _choose(self, axis: str, values: Sequence[int]) -> int:
        if len(values) == 1:
            return values[0]
        if taken := sum(each.axis.startswith(axis) for each in self.choices):
            axis += str(taken + 1)
        self.choices.append(choose(axis, values[:_MOST_VALUES], self._pick, self._name))
        return values[self.choices[-1].place]

    def _shown(self, samples: NDArray, form: Any) -> NDArray:
        if form.photometric == PHOTOMETRIC.PALETTE:
            colours = form.colormap >> 8 if form.colormap.max() > 255 else form.colormap
            return colours[::-1].T.astype(np.uint8)[samples[..., 0].astype(np.intp)]
        top = 2**form.bitspersample - 1
        if samples.dtype.kind in "bu" and top < 255:
            samples, top = samples.astype(np.uint8) * np.uint8(255 // top), 255
        if form.photometric == PHOTOMETRIC.SEPARATED:  # inks
            return ((top - samples[..., 2::-1]) * (1 - samples[..., 3:4] / top)).astype(
                samples.dtype
            )
        if form.photometric == PHOTOMETRIC.YCBCR and form.compression not in (6, 7):  # not JPEG
            return cv2.cvtColor(samples[..., [0, 2, 1]], cv2.COLOR_YCrCb2BGR)
        if form.photometric in _COLOURED:
            return samples[..., 2::-1]
        grey = samples[..., self._sample]
        if form.photometric == PHOTOMETRIC.MINISWHITE:
            return top - grey if grey.dtype.kind == "u" else -grey.astype(np.float32)
        return grey


def _are_parts(every: list[Any]) -> bool:
    """Whether the series are pages, or runs of them, that a program added one after another."""
    page = every[0].keyframe
    return all(
        each.keyframe.shape == page.shape
        and set(each.axes[: each.ndim - page.ndim]) <= set("QIT")
        and sum(size > 1 for size in each.shape[: each.ndim - page.ndim]) <= 1
        and not each.is_truncated
        for each in every
    )


def _upright(image: NDArray, page: Any) -> NDArray:
    orientation = int(page.tags.valueof("Orientation", 1))
    image = image.swapaxes(0, 1) if 5 <= orientation <= 8 else image
    return image[
        :: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1
    ]
