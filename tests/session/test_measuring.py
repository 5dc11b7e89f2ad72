import numpy as np
import pytest

from tests.project.filming import SCALE, film
from tests.session import rig
from tracker.project.calibration import Calibration, Plane
from tracker.project.exports.dispatch import Export, table_lines
from tracker.project.measures import Choices, Fitting, Plot, Zone
from tracker.project.rerun import track_all
from tracker.project.storage import load_project, save_project
from tracker.session import exporting


@pytest.fixture
def swaying(start, tmp_path, monkeypatch):
    monkeypatch.undo()  # these need the real tracker
    person = start(film(tmp_path / "clip.mp4", sway=9))
    person.editor.add_target(person.go_to(0), (28, 48, 24, 24))
    person.editor.choose("Set Scale", scale=Calibration.parse(SCALE))
    return person


def test_the_window_is_told_of_the_camera_and_steadies_as_the_command_does(swaying, tmp_path):
    swaying.play_to_end()
    rig.wait_until(lambda: any("camera moves" in each for each in swaying.session.messages))
    swaying.editor.choose("Steady", steady=True)
    exporting.export(swaying.session, Export.CSV, tmp_path / "a.csv", True, lambda *_: None)
    np.testing.assert_allclose(
        swaying.project.measurement().series("vx", "Target 1").values, 1, atol=0.1
    )
    save_project(swaying.project, tmp_path / "a.sparsetrack")
    loaded = load_project(tmp_path / "a.sparsetrack")
    assert loaded.camera_due() is None
    fresh = loaded.afresh()
    with fresh.reader() as reader:
        list(track_all(fresh, reader))
    for project in (loaded, fresh):
        assert "".join(table_lines(project)) == (tmp_path / "a.csv").read_text()


def test_steadying_goes_on_from_a_save_as_if_it_had_never_stopped(swaying, start, tmp_path):
    swaying.editor.choose("Steady", steady=True)
    swaying.go_to(14)
    exporting.export(swaying.session, Export.CSV, tmp_path / "half.csv", False, lambda *_: None)
    save_project(swaying.project, tmp_path / "a.sparsetrack")
    reopened = start(tmp_path / "a.sparsetrack")
    for person, name in ((swaying, "a.csv"), (reopened, "b.csv")):
        exporting.export(person.session, Export.CSV, tmp_path / name, True, lambda *_: None)
    assert (tmp_path / "a.csv").read_text() == (tmp_path / "b.csv").read_text()


def test_a_corrections_jump_is_not_motion(person):
    before = person.project.measurement().series("vx", "Target 1").values[:14]
    person.correct(8, right=9)
    after = person.project.measurement()
    np.testing.assert_allclose(after.series("vx", "Target 1").values[:14], before, atol=1e-6)
    np.testing.assert_allclose(after.series("ax", "Target 1").values[:14], 0, atol=1e-6)


def test_choices_are_saved_and_follow_their_targets(person, tmp_path):
    person.draw(0, right=3)
    first, second = ("Target 1",), ("Target 2",)
    choices = Choices(
        Plane.parse("0,9,9,9,9,0,0,0,1m,1m"),
        origin="Target 1",
        axes_deg=30,
        masses_kg={"Target 2": 2},
        links=(first + second,),
        zones=(Zone.parse("z=1,2,3"),),
        last=9,
        plots=(Plot("y", "x"),),
        fits=(Fitting(second, "x", "line"),),
        overlays=("paths",),
    )
    person.editor.choose("Measure", **vars(choices))
    save_project(person.project, tmp_path / "a.sparsetrack")
    assert load_project(tmp_path / "a.sparsetrack").document.choices == choices
    colour = person.project.document.colours["Target 2"]
    person.editor.rename_target("puck")
    person.session.select("Target 1")
    person.editor.remove_target()
    left = person.project.document
    assert (left.choices.origin, left.choices.links, left.choices.masses_kg) == (
        None,
        (),
        {"puck": 2},
    )
    assert left.colours["puck"] == colour
