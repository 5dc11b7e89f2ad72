"""Channels, planes, series and names, as laboratory programs write them."""

import itertools
import os

import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.video.clips import number_on, numbered
from tracker import InputError
from tracker.video import open_source
from tracker.video.folders import list_frames

PAGES = np.array([numbered(n) for n in range(30)])


def numbers(path, **options):
    with open_source(path, **options) as source:
        return [number_on(frame.image) for frame in source.frames()], source.notice


def listed(folder, names, **pick):
    for name in names:
        (folder / name).touch()
    listing = list_frames(folder, pick)
    return [path.name for path in listing.paths], listing


@pytest.mark.parametrize(
    ("axes", "options"),
    [
        ("TZC", {"imagej": True}),
        ("TZC", {"imagej": True, "truncate": True}),
        ("CTZ", {"ome": True}),
        ("ZCT", {"byteorder": ">", "compression": "zstd"}),
        ("TCZ", {"truncate": True}),
    ],
    ids=str,
)
def test_a_hyperstack_is_read_along_time_alone(tmp_path, axes, options):
    shape = [{"T": 5, "Z": 3, "C": 2}[axis] for axis in axes]
    path, data = tmp_path / "a.tif", PAGES.reshape(*shape, *PAGES.shape[1:])
    tifffile.imwrite(
        path, data, photometric="minisblack", metadata={"axes": axes + "YX"}, **options
    )
    expected = np.arange(30).reshape(shape).transpose([axes.index(axis) for axis in "ZCT"])
    found, notice = numbers(path)
    assert found == expected[0, 0].tolist()
    assert "channel 0 (of 0, 1)" in notice and "plane 0 (of 0, 1, 2)" in notice
    assert numbers(path, pick={"plane": 2, "channel": "1"}) == (expected[2, 1].tolist(), None)
    with pytest.raises(InputError, match="no single channel '2'; choose from 0, 1"):
        open_source(path, pick={"channel": 2})
    with pytest.raises(InputError, match="no choice of series; it has"):
        open_source(path, pick={"series": 0})


@pytest.mark.parametrize("options", [{"imagej": True}, {}], ids=str)
def test_a_cut_hyperstack_keeps_its_axes(tmp_path, options):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, PAGES.reshape(15, 2, 64, 96), metadata={"axes": "TCYX"}, **options)
    os.truncate(path, 1000 + PAGES[:12].nbytes)
    found, notice = numbers(path)
    assert found == [0, 2, 4, 6, 8, 10]
    assert "cut off" in notice


def test_series_are_a_choice_but_pages_added_one_by_one_are_frames(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.ome.tif") as file:
        for part in (PAGES[:5], PAGES[5:10]):
            file.write(part, metadata={"axes": "TYX", "TimeIncrement": 0.25})
    assert "series 0 (of 0, 1)" in numbers(tmp_path / "a.ome.tif")[1]
    with open_source(tmp_path / "a.ome.tif", pick={"series": 1}) as source:
        assert (number_on(source.frame(2).image), source.frame(2).time_s) == (7, 0.5)
    for page in PAGES[:5]:
        tifffile.imwrite(tmp_path / "b.tif", page, append=True)
    assert numbers(tmp_path / "b.tif") == ([0, 1, 2, 3, 4], None)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (255 - PAGES, {"photometric": "miniswhite"}),
        (65535 - PAGES.astype("u2") * 257, {"photometric": "miniswhite", "byteorder": ">"}),
        ((PAGES / 255).astype("f2"), {"compression": "lzma"}),
        (
            np.stack([PAGES.astype("u2") * 257] * 3, 1),
            {"photometric": "rgb", "planarconfig": "separate"},
        ),
        (255 - PAGES, {"colormap": np.tile(np.arange(65535, -1, -257, dtype="u2"), (3, 1))}),
        (PAGES, {"volumetric": True, "tile": (16, 16, 16)}),
        (PAGES, {"truncate": True}),
    ],
    ids=lambda value: str(value)[:30] if isinstance(value, dict) else "",
)
def test_every_way_of_storing_gives_the_same_picture(tmp_path, data, options):
    tifffile.imwrite(tmp_path / "a.tif", data, **options)
    with open_source(tmp_path / "a.tif") as source:
        assert (source.count(), source.notice) == (30, None)
        image = np.atleast_3d(source.frame(17).image)
    assert cv2.absdiff(image[..., 0], PAGES[17]).max() <= 1


def test_a_folder_of_stacks_is_read_whole(tmp_path):
    for part, pages in enumerate(np.split(PAGES, [12, 29]), 9):
        tifffile.imwrite(tmp_path / f"part{part}.tif", pages)
    found, notice = numbers(tmp_path)
    assert found == list(range(30))
    assert "3 stacks" in notice


@pytest.mark.parametrize("suffix", ["webp", "png"])
def test_an_animation_has_all_its_frames_and_their_times(tmp_path, suffix):
    first, *rest = map(Image.fromarray, PAGES[:4])
    path = tmp_path / f"a.{suffix}"
    first.save(path, save_all=True, append_images=rest, duration=[40, 40, 500, 40], lossless=True)
    with open_source(path) as source:
        frames = list(source.frames(3, 0))
    assert [number_on(frame.image) for frame in frames] == [3, 2, 1, 0]
    assert [frame.time_s for frame in frames] == pytest.approx([0.58, 0.08, 0.04, 0])


@pytest.mark.parametrize(
    ("pattern", "axis"),
    [
        ("img_channel00{c}_position000_time{t:09}_z000.png", "channel"),
        ("exp_t{t:03}_c{c}.tif", "channel"),
        ("C{c}-cells{t:04}.tif", "channel"),
        ("{t}_{c}.png", "channel"),
        ("embryo_z{c}_t{t}.png", "plane"),
        ("run_s{c}_t{t}.png", "position"),
        ("cam{c}_{t}.jpg", "camera"),
    ],
)
def test_an_axis_in_the_names_is_a_choice(tmp_path, pattern, axis):
    names = [pattern.format(c=c, t=t) for c, t in itertools.product((1, 2), range(12))]
    found, listing = listed(tmp_path, names)
    assert (found, [choice.axis for choice in listing.choices]) == (names[:12], [axis])
    assert listed(tmp_path, names, **{axis: 2})[0] == names[12:]


@pytest.mark.parametrize("pattern", ["t{t}_{c}.png", "{c}{t}.png", "a_w{n}{c}_t{t}.png"])
def test_a_series_that_differs_by_a_word_is_picked_by_it(tmp_path, pattern):
    kinds = enumerate(("GFP", "RFP"), 1)
    names = [pattern.format(n=n, c=c, t=t) for (n, c), t in itertools.product(kinds, range(5))]
    assert listed(tmp_path, names, series="rfp")[0] == names[5:]


@pytest.mark.parametrize(
    "names",
    [
        [f"Img{n:05}.tif".replace("-", "-0") for n in range(-3, 4)],
        [f"take1.{n}.png" for n in range(1, 13)],
        [f"2024.01.{n}.png" for n in (2, 9, 10)],
        [f"t_{n}.png" for n in ("5e-05", "0.0001", "0.00015")],
        [f"x{7 * n % 5}_frame{n}.png" for n in range(5)],
        [f"frame-{n}.png" for n in (1, 2, 10)],
    ],
    ids=lambda names: names[0],
)
def test_names_sort_as_their_numbers_mean(tmp_path, names):
    assert listed(tmp_path, names)[0] == names


@given(st.sets(st.integers(-999, 9999), min_size=2, max_size=9), st.sampled_from(".,"))
def test_decimal_names_sort_by_value(tmp_path_factory, hundredths, mark):
    names = [f"t_{n / 100:g}".replace(".", mark) + "s.png" for n in sorted(hundredths)]
    assert listed(tmp_path_factory.mktemp("names"), names)[0] == names


@pytest.mark.parametrize(
    ("labels", "places"),
    [
        ([3, 4, 5, 8, 9], [0, 1, 2, 5, 6]),
        ([0, 10, 20, 40], [0, 1, 2, 4]),
        ([0, 33, 67, 100, 133], [0, 1, 2, 3, 4]),
        ([120058, 120059, 120100, 120101], [0, 1, 2, 3]),
    ],
)
def test_a_missing_number_keeps_its_time(tmp_path, labels, places):
    for label in labels:
        cv2.imwrite(str(tmp_path / f"f{label}.png"), PAGES[0])
    assert [f.time_s * 4 for f in open_source(tmp_path, fps=4).frames()] == places


def test_what_is_left_out_or_guessed_is_named(tmp_path):
    names = [f"{day}-{hour}.png" for day in (1, 2) for hour in (5, 9, 20)]
    remarks = " ".join(listed(tmp_path, [*names, "cover.jpg"])[1].remarks)
    assert "cover.jpg is outside" in remarks and "sorted from the left" in remarks
