import os
from contextlib import suppress

import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.video.clips import HEIGHT, WIDTH, number_on, numbered, write_stills
from tracker import InputError
from tracker.video import open_source
from tracker.video.folders import list_images


def listed(folder, *names):
    for name in names:
        (folder / name).touch()
    return [path.name for path in list_images(folder)]


def stack(path, pages):
    assert cv2.imwritemulti(str(path), pages)
    return path


def test_folders_sort_by_number_and_ignore_strays(tmp_path):
    frames = [f"frame{n}.png" for n in range(1, 13)]
    strays = ["._frame1.png", "Thumbs.db", "notes.txt", "cover.jpg", "plot2.png"]
    copies = ["frame3 (1).png", "frame4 - Copy.png", "frame5.jpg"]
    (tmp_path / "frame99.png").mkdir()
    assert listed(tmp_path, *strays, *copies, *reversed(frames)) == frames


@pytest.mark.parametrize(
    "names",
    [
        ["take1_9.png", "take1_10.png", "take2_1.png"],
        ["1.png", "2.JPG", "3.png", "4_key.png", "5.png"],
        ["0001_fa.png", "0002_b7c.png", "0010_d.png"],
        ["a.png", "B.png", "c.png"],
    ],
)
def test_no_frame_is_taken_for_a_stray(tmp_path, names):
    assert listed(tmp_path, *names) == names


def test_two_series_are_refused_rather_than_joined(tmp_path):
    with pytest.raises(InputError, match="two series"):
        listed(tmp_path, *(f"{side}{n}.png" for side in ("left", "right") for n in range(5)))


def test_stills_have_times_only_with_a_rate(tmp_path):
    write_stills(tmp_path / "img", 12, "кадр {}.png")
    with open_source(tmp_path) as source:
        assert [(number_on(f.image), f.time_s) for f in source.frames(11, 9)] == [
            (11, None),
            (10, None),
            (9, None),
        ]
        assert (source.count(), source.notice) == (12, None)
    assert open_source(tmp_path, fps=50).frame(10).time_s == 0.2


@pytest.mark.parametrize("suffix", ["png", "jpg"])
def test_a_damaged_image_is_named_and_shifts_nothing(tmp_path, suffix):
    write_stills(tmp_path, 8, "f{}." + suffix)
    os.truncate(tmp_path / f"f3.{suffix}", 900)
    os.truncate(tmp_path / f"f4.{suffix}", 0)
    cv2.imwrite(str(tmp_path / f"f6.{suffix}"), np.zeros((9, 7), np.uint8))
    source = open_source(tmp_path)
    assert [(f.index, number_on(f.image)) for f in source.frames()] == [
        (n, n) for n in (0, 1, 4, 6, 7)
    ]
    for part in (f"f3.{suffix} (frame 2) is damaged", f"f4.{suffix}", "(frame 5) is 7×9"):
        assert part in source.notice
    with pytest.raises(InputError, match="f3"):
        next(source.frames(2))


def test_a_missing_number_is_mentioned(tmp_path):
    (write_stills(tmp_path, 8) / "frame4.png").unlink()
    assert "from frame3.png to frame5.png" in open_source(tmp_path).notice


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
def test_exif_orientation_is_applied(tmp_path, suffix):
    exif = Image.Exif()
    exif[0x0112] = 6  # turn clockwise to show
    Image.fromarray(np.rot90(numbered(37))).save(tmp_path / f"1.{suffix}", exif=exif)
    source = open_source(tmp_path)
    assert (source.size, number_on(source.frame(0).image)) == ((WIDTH, HEIGHT), 37)


def test_what_is_transparent_is_hidden(tmp_path):
    image = np.zeros((8, 8, 4), np.uint8)
    image[2:4, 2:4, 3] = 255  # a black square, drawn by its opacity alone
    cv2.imwrite(str(tmp_path / "1.png"), image)
    shown = open_source(tmp_path).frame(0).image
    assert (shown[2, 2].tolist(), shown[6, 6].tolist()) == ([0, 0, 0], [128, 128, 128])


@pytest.mark.parametrize(
    ("kind", "gain"), [("u2", 4), ("u2", 16), ("u2", 257), ("f4", 1 / 255), ("u1", 1)]
)
def test_deep_stacks_look_like_their_eight_bit_originals(tmp_path, kind, gain):
    pages = [(numbered(n) * float(gain)).astype(kind) for n in range(20)]
    source = open_source(stack(tmp_path / "стек.tif", pages))
    assert [number_on(frame.image) for frame in source.frames()] == list(range(20))
    assert cv2.absdiff(source.frame(13).image, numbered(13)).max() <= 1


def test_one_scale_holds_for_the_clip_wherever_reading_starts(tmp_path):
    for index in range(12):
        image = numbered(0).astype(np.uint16) * (index + 1)
        image[40, 40] = 65535  # a hot pixel
        cv2.imwrite(str(tmp_path / f"{index}.png"), image)
    levels = [int(open_source(tmp_path).frame(index).image[0, 0]) for index in range(12)]
    assert levels == pytest.approx([20 * (n + 1) * 255 / 4095 for n in range(12)], abs=1)


def test_a_narrow_band_of_values_is_stretched(tmp_path):
    thermal = [numbered(n).astype(np.uint16) + 29_000 for n in range(3)]
    image = open_source(stack(tmp_path / "a.tif", thermal)).frame(1).image
    assert np.ptp(image) > 180
    assert number_on(image) == 1


@pytest.mark.parametrize(
    "options",
    [
        {"bigtiff": True},
        {"byteorder": ">", "rowsperstrip": 5},
        {"tile": (16, 32), "compression": "zlib", "predictor": True},
        {"imagej": True},
        {"imagej": True, "truncate": True},  # as ImageJ writes stacks of over 4 GB
    ],
    ids=str,
)
def test_stacks_from_other_writers_read_either_way(tmp_path, options):
    pages = np.array([numbered(n) for n in range(30)], np.uint16) * 16
    tifffile.imwrite(tmp_path / "a.tif", pages, metadata={"axes": "TYX"}, **options)
    source = open_source(tmp_path / "a.tif")
    assert [number_on(frame.image) for frame in source.frames(29, 0)] == list(range(29, -1, -1))
    assert cv2.absdiff(source.frame(17).image, numbered(17)).max() <= 1
    assert source.notice is None


@pytest.mark.parametrize("compression", ["tiff_lzw", "jpeg"])
def test_colour_stacks(tmp_path, compression):
    first, *rest = (Image.new("RGB", (32, 32), (50 * n, 100, 20)) for n in range(4))
    first.save(tmp_path / "a.tif", save_all=True, append_images=rest, compression=compression)
    colour = open_source(tmp_path / "a.tif").frame(3).image[9, 9]
    assert colour.tolist() == pytest.approx([20, 100, 150], abs=2)


@given(st.lists(st.tuples(st.integers(0, 10**4), st.integers(0, 255)), max_size=12))
def test_a_corrupt_stack_gives_frames_or_a_clear_error(tmp_path_factory, changes):
    path = stack(tmp_path_factory.getbasetemp() / "corrupt.tif", [numbered(0)[:4, :4]] * 3)
    data = bytearray(path.read_bytes())
    for place, value in changes:
        data[place % len(data)] = value
    path.write_bytes(data)
    with suppress(InputError):
        source = open_source(path)
        assert {frame.image.shape[1::-1] for frame in source.frames()} == {source.size}


def test_a_cut_stack_says_where_it_ended(tmp_path):
    path = stack(tmp_path / "a.tif", [numbered(n) for n in range(20)])
    os.truncate(path, path.stat().st_size // 2 + 500)
    source = open_source(path)
    assert [number_on(frame.image) for frame in source.frames()] == list(range(10))
    assert "ended at frame 9" in source.notice


def test_folders_without_usable_images_are_refused(tmp_path):
    with pytest.raises(InputError, match="holds no images"):
        open_source(tmp_path)
    (tmp_path / "1.png").write_text("not a picture")
    with pytest.raises(InputError, match="No image can be read"):
        open_source(tmp_path)
    cv2.imwrite(str(tmp_path / "1.png"), np.zeros((2, 20_000), np.uint8))
    with pytest.raises(InputError, match="over the limit"):
        open_source(tmp_path)


def test_a_huge_picture_is_refused_by_its_header(tmp_path):
    (tmp_path / "1.pgm").write_bytes(b"P5 30000 30000 255 ")
    with pytest.raises(InputError, match="over the limit"):
        open_source(tmp_path)
