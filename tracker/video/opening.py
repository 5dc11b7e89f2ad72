"""Choosing the reader for whatever the user names. PyAV is loaded only for a video."""

import configparser
import os
import re
from contextlib import suppress
from pathlib import Path

import cv2

from tracker.errors import InputError
from tracker.video.animation import Animation, is_animated
from tracker.video.folders import IMAGE_SUFFIXES, frames_folder, list_frames
from tracker.video.images import ImageSequence
from tracker.video.live import LiveSource, open_camera, open_stream
from tracker.video.picks import Pick, check_pick, describe_defaults
from tracker.video.source import Source, checked_fps

_ADDRESS = re.compile(r"([a-z][a-z0-9+]+://)(?:[^/?]*@)?([^?]*)", re.IGNORECASE)

# Faults are reported in our own words. Either variable brings OpenCV's messages back.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
if "OPENCV_LOG_LEVEL" not in os.environ:
    getattr(cv2.utils, "logging", cv2).setLogLevel(0)  # it moved in OpenCV 4.11


def open_source(
    spec: str | Path | int,
    fps: float | None = None,
    pick: Pick | None = None,
    images: slice | None = None,
) -> Source:
    """Open a video, a folder of images, a TIFF stack, a camera's number or a stream's address.

    With `fps`, frame n of a file is at n / fps seconds. Live frames keep their capture times.
    `pick`, such as {"channel": 1}, chooses among the clips that `source.choices` lists.
    `images` is the part of a folder to read.
    """
    source = _open(spec, checked_fps(fps), pick, images)
    try:
        check_pick(pick, source.choices, source.name)
    except InputError:
        source.close()
        raise
    source.remarks = (*describe_defaults(source.choices, pick, source.name), *source.remarks)
    return source


def _open(
    spec: str | Path | int, fps: float | None, pick: Pick | None, images: slice | None
) -> Source:
    if isinstance(spec, int):
        return open_camera(spec)
    if spec == "":
        raise InputError("The name of the source is empty.")
    if isinstance(spec, str) and (address := _ADDRESS.match(spec)):
        # Messages name the stream without its password or access token.
        return _open_address(spec, address[1] + address[2], fps, pick)
    path = Path(spec)
    if path.is_dir():
        return _open_folder(path, fps, pick, images)
    if path.is_file():
        return _open_file(path, fps, pick)
    if camera := re.fullmatch(r"(?:/dev/video)?([0-9]{1,3})", str(spec)):
        return open_camera(int(camera[1]))
    if path.exists():
        raise InputError(f"{path} is not a file, a folder or a camera.")
    raise InputError(f"There is no file or folder {path}.")


def _open_folder(
    folder: Path, fps: float | None, pick: Pick | None, images: slice | None
) -> Source:
    listing = list_frames(frames_folder(folder), pick)
    if not listing.paths:
        raise InputError(f"The folder {folder} holds no images.")
    fps = fps or _stated_rate(frames_folder(folder).resolve())
    taken = {choice.axis for choice in listing.choices}
    rest = {axis: value for axis, value in (pick or {}).items() if axis not in taken}
    source = ImageSequence(listing.paths[images or slice(None)], fps, folder.resolve().name, rest)
    source.choices = (*listing.choices, *source.choices)
    source.remarks = (*listing.remarks, *source.remarks)
    return source


def _stated_rate(frames: Path) -> float | None:
    """A MOTChallenge sequence states its rate beside the folder of its frames."""
    info = configparser.ConfigParser(interpolation=None)
    with suppress(configparser.Error, ValueError):
        info.read(frames.parent / "seqinfo.ini", "utf-8-sig")
        if info.get("Sequence", "imDir", fallback="img1") == frames.name:
            return checked_fps(info.getfloat("Sequence", "frameRate"))
    return None


def _open_file(path: Path, fps: float | None, pick: Pick | None) -> Source:
    if path.stat().st_size == 0:
        raise InputError(f"{path} is empty.")
    if path.suffix.lower() not in IMAGE_SUFFIXES:
        return _open_video(path, path.name, fps, pick)
    if path.suffix.lower() in (".webp", ".png", ".avif") and is_animated(path):
        return Animation(path, fps)
    return ImageSequence([path], fps, path.name, pick)


def _open_video(location: Path | str, name: str, fps: float | None, pick: Pick | None) -> Source:
    from tracker.video.file import VideoFile

    return VideoFile(location, name, fps, pick)


def _open_address(address: str, name: str, fps: float | None, pick: Pick | None) -> Source:
    capture = open_stream(address)
    if not capture.isOpened():
        raise InputError(f"The stream {name} cannot be opened; check its address and its server.")
    if address.lower().startswith("http") and capture.get(cv2.CAP_PROP_FRAME_COUNT) > 1:
        # A whole file on a web server arrives faster than it plays, and no frame need be dropped.
        capture.release()
        return _open_video(address, name, fps, pick)
    # Motion JPEG carries no timestamps, and FFmpeg makes some up at 25 a second.
    stamped = capture.get(cv2.CAP_PROP_FOURCC) != cv2.VideoWriter.fourcc(*"MJPG")
    return LiveSource(capture, f"the stream {name}", stamped)
