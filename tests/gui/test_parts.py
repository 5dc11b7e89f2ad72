import cv2
import numpy as np
import tifffile

from tests.session import rig
from tracker.project.storage import load_project, save_project


def test_another_channel_keeps_the_targets_and_is_saved(arrive, gates, tmp_path):
    pages = np.array([[rig.picture(0)[..., 0], rig.picture(n)[..., 0]] for n in range(4)])
    tifffile.imwrite(tmp_path / "a.tif", pages, imagej=True, metadata={"axes": "TCYX"})
    person = arrive()
    person.open(tmp_path / "a.tif")
    assert "channel 0 (of 0, 1)" in person.session.project.notice
    person.draw(rig.true_box(0))
    person.go_to(3)
    person.menu("Channel or Plane…", "1")
    person.settle()
    assert np.array_equal(person.session.player.frame.image, pages[3, 1])
    save_project(person.session.project, tmp_path / "a.sparsetrack")
    loaded = load_project(tmp_path / "a.sparsetrack")
    assert (loaded.clip.pick, len(loaded.document.targets)) == ({"channel": "1"}, 1)


def test_a_folder_with_two_series_asks_which(arrive, gates, tmp_path):
    for side, shift in (("left", 0), ("right", 5)):
        for n in range(3):
            cv2.imwrite(str(tmp_path / f"{side}{n}.png"), rig.picture(n + shift))
    person = arrive()
    person.menu("Open Folder…", tmp_path, "right#.png")
    person.settle()
    assert np.array_equal(person.session.player.frame.image, rig.picture(5))


def test_a_file_of_several_targets_fits_those_there_and_adds_the_rest(person, tmp_path):
    (tmp_path / "a.txt").write_text("4,1,90,9,20,20,1,1,1\n1,2,21,41,20,20,1,1,1\n")
    person.menu("Load Ground Truth…", tmp_path / "a.txt")
    drawn, added = person.session.document.targets
    assert drawn.truth.box_at(0) == (20, 40, 20, 20)
    assert (added.name, added.corrections[0].frame) == ("1", 3)
