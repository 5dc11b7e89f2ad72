import json

import numpy as np

from gui.exporting import DatasetDialog
from tests.gui.test_watching import drop
from tests.session import rig
from tracker.estimate import State


def write_cvat(path, frames=(0, 20)):
    """One square, whose key boxes are on these frames."""
    boxes = "".join(
        f'<box frame="{n}" keyframe="1" outside="0" occluded="0" '
        f'xtl="{x}" ytl="{y}" xbr="{x + w}" ybr="{y + h}"/>'
        for n in frames
        for x, y, w, h in [rig.true_box(n)]
    )
    path.parent.mkdir(exist_ok=True)
    path.write_text(
        f'<annotations><version>1.1</version><track id="0" label="square">{boxes}</track>'
        "</annotations>"
    )
    return path


def keys_of(target):
    return target.label, [each.frame for each in target.corrections]


def test_key_boxes_are_imported_from_the_menu_or_a_drop_in_one_step(person, tmp_path):
    path = write_cvat(tmp_path / "labels" / "annotations.xml")
    person.menu("Import Key Boxes…", path)
    assert [keys_of(t) for t in person.session.document.targets] == [
        (None, [0]),
        ("square", [0, 20]),
    ]
    person.menu("Undo Import Key Boxes")
    person.answers.append("Key Boxes")
    drop(person, path)
    person.wait(lambda: len(person.session.document.targets) == 2)
    assert not any(target.truth for target in person.session.document.targets)


def test_boxes_that_are_opened_without_their_clip_ask_for_it(arrive, gates, video, tmp_path):
    person = arrive()
    person.menu("Open Video or Project…", write_cvat(tmp_path / "far" / "a.xml"), "Locate…", video)
    assert person.session.project.clip.path == video
    assert keys_of(person.session.target) == ("square", [0, 20])


def test_a_motchallenge_folder_opens_as_one_clip(arrive, gates, tmp_path):
    folder = rig.write_stills(tmp_path / "MOT-01" / "img1", 12).parent
    (folder / "gt").mkdir()
    rows = [
        (n + 1, number, *np.add(rig.true_box(n), (1, 1 + 30 * number, 0, 0)), 1, 1, 1)
        for number in (1, 2, 3)
        for n in range(number, 12)
    ]
    np.savetxt(folder / "gt" / "gt.txt", rows, "%d", ",")
    person = arrive()
    person.menu("Open Folder…", folder)
    assert [t.corrections[0].frame for t in person.session.document.targets] == [1, 2, 3]


def test_a_data_set_is_exported_with_the_classes_and_options_chosen(person, tmp_path):
    person.press("Shift+C", "square")
    person.press("N")
    person.draw((100, 150, 20, 20))
    assert person.session.target.label == "square"
    person.press("Shift+Del")

    def fill_in(dialog):
        if isinstance(dialog, DatasetDialog):
            dialog.every.setValue(10)
            dialog.include[State.LOST].setChecked(True)

    person.on_dialog = fill_in
    person.menu("Data Set as COCO…", "Track the Rest", "OK", tmp_path / "set.json", "OK")
    written = json.loads((tmp_path / "set.json").read_text())
    assert [each["name"] for each in written["categories"]] == ["square"]
    assert len(written["annotations"]) == rig.FRAMES // 10
    person.menu("Data Set for YOLO…", "OK", tmp_path / "yolo", "OK")
    assert len(list((tmp_path / "yolo" / "images").rglob("*.jpg"))) == rig.FRAMES // 10


def test_the_window_leads_from_one_frame_to_check_to_the_next(person):
    session, visited = person.session, []
    person.press("X")
    person.settle()
    assert session.player.position in rig.HIDDEN
    assert "lost here" in person.window.statusBar().currentMessage()
    person.press("V")
    for _ in range(3):
        person.press("X")
        person.settle()
        visited.append(session.player.position)
        person.press("K")
    assert len({0, *rig.HIDDEN, *visited}) == 1 + len(rig.HIDDEN) + 3
    assert session.document.refined
    for _ in range(2):
        person.press("X")
        visited.append(session.player.position)
    assert visited[-1] != visited[-2]
