"""Still image files, read upright and written with their depth, alpha and colour profile.

Pillow does the work, except that it has no 16-bit colour.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, overload

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from tracker.errors import InputError
from tracker.files import replacing
from tracker.limits import MAX_IMAGE_PIXELS
from tracker.restore.planes import split_alpha

_JPEG = {"quality": 95, "subsampling": 0}
_OPTIONS: dict[str, dict[str, Any]] = {
    ".png": {"compress_level": 3},
    ".tif": {"compression": "tiff_lzw"},
    ".tiff": {"compression": "tiff_lzw"},
    ".webp": {"lossless": True, "exact": True},
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".bmp": {},
    ".pgm": {},
    ".ppm": {},
}
_TIFF = (".tif", ".tiff")
_WITH_16_BITS = (".png", *_TIFF)
_WITH_ALPHA = (*_WITH_16_BITS, ".webp")
_LONGEST_SIDE = {".webp": 16_383, ".jpg": 65_500, ".jpeg": 65_500}


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: NDArray  # upright; grey or RGB, then alpha
    profile: bytes | None = None
    exif: bytes = b""
    dpi: tuple[float, float] | None = None


class PictureFiles(Sequence[NDArray]):
    """The pixels of many files, each read when it is asked for."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = paths

    def __len__(self) -> int:
        return len(self._paths)

    @overload
    def __getitem__(self, index: int) -> NDArray: ...
    @overload
    def __getitem__(self, index: slice) -> "PictureFiles": ...
    def __getitem__(self, index: int | slice) -> "NDArray | PictureFiles":
        if isinstance(index, slice):
            return PictureFiles(self._paths[index])
        return read_picture(self._paths[index]).pixels


def read_picture(path: Path) -> Picture:
    too_large = InputError(f"{path} is over the limit of {MAX_IMAGE_PIXELS:,} pixels.")
    # Pillow warns of large images, for which we have our own limit, and of odd metadata.
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            image = Image.open(file)
            if image.width * image.height > MAX_IMAGE_PIXELS:
                raise too_large
            # A phone's JPEG may carry a depth map or a preview as a further frame.
            if image.format != "MPO" and getattr(image, "n_frames", 1) > 1:
                raise InputError(f"{path} holds several frames; save the one to restore by itself.")
            return _decode(image, path)
        except InputError:
            raise
        except Image.DecompressionBombError:
            raise too_large from None
        except (OSError, ValueError, SyntaxError, EOFError, cv2.error) as error:
            raise InputError(f"{path} is not an image that can be read, or is damaged.") from error


def _decode(image: Image.Image, path: Path) -> Picture:
    deep = _deep_colours(image, path)
    image.load()  # this turns a TIFF upright, as OpenCV does, and clears its tag
    exif, profile = image.getexif(), image.info.get("icc_profile")
    orientation = exif.pop(ExifTags.Base.Orientation, 1)
    if deep is not None:
        layers = np.moveaxis(deep, 2, 0)
        pixels = np.dstack([_upright(Image.fromarray(layer), orientation) for layer in layers])
    elif image.mode[0] in "IF":
        pixels = _upright(image, orientation)
        pixels = pixels.astype(np.uint16 if image.format == "PPM" else pixels.dtype.type)
    else:
        grey = image.mode in ("1", "L", "LA")
        mode = ("L" if grey else "RGB") + "A" * image.has_transparency_data
        pixels = _upright(image.convert(mode), orientation)
        profile = None if image.mode in ("CMYK", "LAB") else profile
    # A TIFF's tags describe how its own pixels are stored.
    kept = exif.tobytes() if exif and image.format != "TIFF" else b""
    dpi = image.info.get("dpi", (0, 0))
    return Picture(pixels, profile, kept, (float(dpi[0]), float(dpi[1])) if min(dpi) > 1 else None)


def _deep_colours(image: Any, path: Path) -> NDArray[np.uint16] | None:
    """The pixels of a 16-bit colour file, of which Pillow would keep 8 bits."""
    if image.format not in ("PNG", "TIFF", "PPM") or image.mode not in ("RGB", "RGBA"):
        return None
    pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None or pixels.dtype != np.uint16:
        return None
    if image.format == "PPM":
        pixels = np.rint(pixels * np.float32(65535 / image.tile[0].args[-1])).astype(np.uint16)
    return _swap_red_and_blue(pixels)


def _swap_red_and_blue(pixels: NDArray) -> NDArray:
    return pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]


def _upright(image: Image.Image, orientation: int) -> NDArray:
    image.info.clear()
    image.getexif().clear()
    image.getexif()[ExifTags.Base.Orientation] = orientation
    return np.array(ImageOps.exif_transpose(image))


def read_mask(path: Path) -> NDArray[np.bool_]:
    """Where a mask is white, or bright in any colour, or painted on a clear layer.

    A stroke's soft edge counts too, since the scratch or text that it marks has touched it.
    """
    colours, alpha = split_alpha(read_picture(path).pixels)
    marks = alpha if alpha is not None and np.ptp(alpha) else colours.max(axis=2)
    bright = marks > marks.max() / 2
    rest = marks[~bright]
    background = np.median(rest) if rest.size else 0
    if path.suffix.lower() in (".jpg", ".jpeg"):  # it rings around each stroke
        return bright | (marks > background + marks.max() / 8)
    # Marks that were painted over a dim picture have no edge that can be told from it.
    plain = 2 * np.count_nonzero(rest == background) > rest.size
    return bright | (marks > background) if plain else bright


def check_format(path: Path, pixels: NDArray, scale: int = 1) -> None:
    """Refuse a name whose format cannot hold all of `pixels`, enlarged by `scale`."""
    suffix = path.suffix.lower()
    if suffix not in _OPTIONS:
        raise InputError(f"The output's name must end in one of {', '.join(_OPTIONS)}.")
    if pixels.dtype.itemsize > 2 and suffix not in _TIFF:
        raise InputError(f"A {suffix} file cannot hold this image's 32-bit values; name a .tif.")
    if pixels.dtype.itemsize > 1 and suffix not in _WITH_16_BITS:
        raise InputError(f"A {suffix} file would lose this image's 16 bits; name a .png or .tif.")
    alpha = split_alpha(pixels)[1]
    if alpha is not None and suffix not in _WITH_ALPHA and alpha.min() < 255:
        raise InputError(f"A {suffix} file would lose this image's alpha; name a .png or .tif.")
    if max(pixels.shape[:2]) * scale > _LONGEST_SIDE.get(suffix, np.inf):
        raise InputError(f"The result is too long for a {suffix} file; name a .png or .tif.")


def write_picture(picture: Picture, path: Path) -> None:
    check_format(path, picture.pixels)
    pixels, suffix = picture.pixels, path.suffix.lower()
    with replacing(path) as draft:
        if pixels.ndim == 3 and pixels.dtype == np.uint16:
            (_write_deep_tiff if suffix in _TIFF else _write_deep_png)(picture, draft)
            return
        image = Image.fromarray(pixels)
        if suffix not in _WITH_ALPHA:
            image = image.convert(image.mode.rstrip("A"))
        metadata: dict[str, Any] = {"icc_profile": picture.profile, "dpi": picture.dpi}
        metadata |= {} if suffix in _TIFF else {"exif": picture.exif}
        image.save(draft, **_OPTIONS[suffix], **{k: v for k, v in metadata.items() if v})


def _write_deep_png(picture: Picture, path: Path) -> None:
    exif = picture.exif.removeprefix(b"Exif\0\0")
    parts = {cv2.IMAGE_METADATA_ICCP: picture.profile, cv2.IMAGE_METADATA_EXIF: exif}
    metadata = {kind: np.frombuffer(data, np.uint8) for kind, data in parts.items() if data}
    pixels = _swap_red_and_blue(picture.pixels)
    encoded = cv2.imencodeWithMetadata(".png", pixels, list(metadata), list(metadata.values()))
    path.write_bytes(encoded[1].tobytes())


def _write_deep_tiff(picture: Picture, path: Path) -> None:
    import tifffile  # OpenCV's TIFF writer drops the colour profile

    tifffile.imwrite(
        path,
        picture.pixels,
        photometric="rgb",
        extrasamples=["unassalpha"] * (picture.pixels.shape[2] - 3),
        compression="zlib",
        predictor=True,
        iccprofile=picture.profile,
        resolution=picture.dpi,
    )
