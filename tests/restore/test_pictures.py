import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

from tracker import InputError
from tracker.restore import Picture, read_mask, read_picture, write_picture

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
UPRIGHT = {3: lambda a: a[::-1, ::-1], 5: lambda a: a.swapaxes(0, 1), 6: lambda a: np.rot90(a, -1)}


def random_pixels(channels, kind):
    top = 255 if kind == "u1" else 65535
    return np.random.default_rng(0).integers(top, size=(6, 9, channels)).astype(kind).squeeze()


def exif_with(orientation):
    exif = Image.Exif()
    exif.update({274: orientation, 315: "An artist"})
    return exif


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("layout", ["1u1", "2u1", "3u1", "4u1", "1u2", "3u2", "4u2"])
def test_depth_alpha_and_profile_survive(tmp_path, suffix, layout):
    pixels, path = random_pixels(int(layout[0]), layout[1:]), tmp_path / f"ü{suffix}"
    write_picture(Picture(pixels, PROFILE), path)
    back = read_picture(path)
    np.testing.assert_array_equal(back.pixels, pixels, strict=True)
    assert back.profile == PROFILE
    with Image.open(path) as other:  # an independent reader, of the top 8 bits of deep colour
        deep_colour = layout in ("3u2", "4u2")
        np.testing.assert_array_equal(other, pixels >> 8 if deep_colour else pixels)


@pytest.mark.parametrize("orientation", UPRIGHT)
@pytest.mark.parametrize("layout", ["3u1", "3u2", "1u2", "1f4"])
def test_a_tiff_is_turned_once(tmp_path, orientation, layout):
    pixels = random_pixels(int(layout[0]), layout[1:])
    tags = [(274, "H", 1, orientation)]
    tifffile.imwrite(tmp_path / "in.tif", pixels, byteorder=">", extratags=tags)
    write_picture(read_picture(tmp_path / "in.tif"), tmp_path / "out.tif")
    back = read_picture(tmp_path / "out.tif").pixels
    np.testing.assert_array_equal(back, UPRIGHT[orientation](pixels), strict=True)


@pytest.mark.parametrize("orientation", UPRIGHT)
@pytest.mark.parametrize("kind", ["u1", "u2"])
def test_exif_is_kept_but_its_turn_is_applied(tmp_path, orientation, kind):
    pixels, exif = random_pixels(3, kind), exif_with(orientation).tobytes()
    write_picture(Picture(pixels, exif=exif), tmp_path / "in.png")
    write_picture(read_picture(tmp_path / "in.png"), tmp_path / "out.png")
    shown = cv2.imread(str(tmp_path / "out.png"), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR)
    np.testing.assert_array_equal(shown[..., ::-1], UPRIGHT[orientation](pixels))
    with Image.open(tmp_path / "out.png") as other:
        assert dict(other.getexif()) == {315: "An artist"}


def test_palettes_cmyk_and_deep_netpbm_are_read_as_shown(tmp_path):
    indexed = Image.fromarray(np.array([[0, 1]], np.uint8))
    indexed.putpalette([9, 8, 7, 200, 100, 50])
    indexed.save(tmp_path / "a.gif", transparency=0)
    assert read_picture(tmp_path / "a.gif").pixels.tolist() == [[[9, 8, 7, 0], [200, 100, 50, 255]]]
    Image.new("CMYK", (1, 1), (0, 255, 255, 0)).save(tmp_path / "b.tif")
    assert read_picture(tmp_path / "b.tif").pixels.tolist() == [[[255, 0, 0]]]
    (tmp_path / "c.ppm").write_bytes(b"P6 1 1 1023\n\x03\xff\x00\x00\x00\x01")
    assert read_picture(tmp_path / "c.ppm").pixels.tolist() == [[[65535, 0, 64]]]
    (tmp_path / "d.pgm").write_bytes(b"P5 1 1 65535\n\x01\x01")
    np.testing.assert_array_equal(
        read_picture(tmp_path / "d.pgm").pixels, np.uint16([[257]]), strict=True
    )


@pytest.mark.parametrize(
    ("background", "stroke"),
    [(0, 255), (0, 1), ((0, 0, 0), (255, 0, 0)), ((9, 9, 9, 0), (0, 0, 0, 255)), (False, True)],
)
def test_masks_as_people_paint_them(tmp_path, background, stroke):
    pixels = np.array([[background, stroke]], bool if stroke is True else np.uint8)
    Image.fromarray(pixels).save(tmp_path / "mask.png")
    assert read_mask(tmp_path / "mask.png").tolist() == [[False, True]]


@pytest.mark.parametrize(
    ("layout", "name", "cause"),
    [("4u1", "a.jpg", "alpha"), ("3u2", "a.webp", "16 bits"), ("1f4", "a.png", "32-bit")],
)
def test_a_format_that_would_lose_something_is_refused(tmp_path, layout, name, cause):
    with pytest.raises(InputError, match=cause):
        write_picture(Picture(random_pixels(int(layout[0]), layout[1:])), tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_cut_files_and_stacks_are_refused(tmp_path, photo):
    Image.fromarray(photo).save(tmp_path / "a.jpg")
    (tmp_path / "a.jpg").write_bytes((tmp_path / "a.jpg").read_bytes()[:2000])
    with pytest.raises(InputError, match="damaged"):
        read_picture(tmp_path / "a.jpg")
    tifffile.imwrite(tmp_path / "b.tif", np.zeros((5, 8, 8), np.uint8))
    with pytest.raises(InputError, match="several frames"):
        read_picture(tmp_path / "b.tif")


def test_a_strokes_soft_edge_is_lost_too(tmp_path):
    mask = np.zeros((40, 40), np.uint8)
    cv2.line(mask, (3, 5), (35, 30), 255, 1, cv2.LINE_AA)
    Image.fromarray(mask).save(tmp_path / "mask.png")
    assert np.array_equal(read_mask(tmp_path / "mask.png"), mask > 0)
