import cv2
import numpy as np

from tests.session import rig
from tracker.video import open_source


def brightness(person, x, y):
    return person.picture.grab().toImage().pixelColor(person.point(x, y)).green()


def test_a_blur_is_previewed_and_its_export_names_the_stretches_to_check(person, tmp_path):
    x, y, *_ = rig.true_box(10)
    person.press("T")
    person.go_to(10)
    corner = x + 3, y + 3
    assert brightness(person, *corner) > 240
    person.press("Ctrl+B")
    assert brightness(person, *corner) < 220
    person.press("Ctrl+P")
    assert brightness(person, *corner) > 240
    details = []
    person.on_dialog = lambda dialog: details.append(getattr(dialog, "informativeText", str)())
    person.menu("Export Video…", "Track the Rest", tmp_path / "b.mp4", "OK")
    assert "'Target 1'" in details[-1]
    assert "frames 25 to 38 " in details[-1]
    with open_source(tmp_path / "b.mp4") as source:
        assert source.frame(10).image[round(corner[1]), round(corner[0]), 1] < 220
    person.press("D")
    person.settle()
    assert person.session.player.position == 25
    person.press("Y")
    person.menu("Export Video…", tmp_path / "c.mp4")  # with nothing left to check


def test_a_crop_is_previewed_and_exported_at_the_size_that_is_typed(person, tmp_path):
    person.press("Shift+Space")
    person.go_to(20)
    person.press("Ctrl+L")
    person.menu("Crop Size…", "999x60", "80 x 60")
    person.wait(lambda: (crop := person.session.overview.edit.crop) and crop.size == (80, 60))
    x, y, *_ = rig.true_box(20)
    assert brightness(person, x + 40, y + 30) > 2 * brightness(person, x + 60, y + 30)
    person.menu("Export Video…", tmp_path / "f.mp4")
    with open_source(tmp_path / "f.mp4") as source:
        picture = source.frame(20).image
    assert picture.shape[:2] == (60, 80)
    assert np.allclose(cv2.boundingRect(np.uint8(picture[..., 0] > 140)), (32, 22, 16, 16), atol=1)
