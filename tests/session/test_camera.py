import numpy as np
import pytest

from tests.session import rig
from tracker import InputError
from tracker.project.storage import load_project, save_project
from tracker.session.recorder import RECORDING_SUFFIXES
from tracker.session.recovery import Recovery
from tracker.video import Frame


@pytest.fixture
def live(start, camera):
    """With a target drawn on the camera's first frame."""
    person = start(0)
    person.session.play()
    shoot(person, camera, 1)
    person.editor.add_target(person.player.frame, rig.true_box(0))
    person.settle()
    return person


def shoot(person, camera, count):
    for _ in range(count):
        expected = camera.count()
        camera.shoot()
        rig.wait_until(lambda n=expected: person.player.frame and person.player.frame.index == n)
        rig.wait_until(lambda n=expected: person.project.has_reached(n, "sparse"))


def test_a_slow_baseline_skips_frames(live, camera, gates):
    gates["l1"].clear()
    live.editor.tick("l1", True)
    live.settle()
    shoot(live, camera, 10)
    gates["l1"].set()
    live.settle()
    assert live.offsets(*range(11)) == [0] * 11
    assert live.offsets(0, 5, 10, tracker="l1") == [0, None, 0]


def test_new_settings_start_from_the_present(live, camera):
    shoot(live, camera, 5)
    live.editor.set_seed(2)
    shoot(live, camera, 2)
    assert live.offsets(5, 6, 7) == [0, 2, 2]


def test_a_recording_becomes_a_project_with_the_true_times(live, camera, start, tmp_path):
    shoot(live, camera, 4)
    live.session.record(tmp_path / "run.avi")
    shoot(live, camera, 10)
    save_project(live.session.finish_recording(), tmp_path / "run.sparsetrack")
    review = start(load_project(tmp_path / "run.sparsetrack"))
    review.settle()
    rows = review.project.tracks()["Target 1"].rows
    np.testing.assert_array_equal(rows["box"], [rig.true_box(n) for n in range(5, 15)])
    times = [camera.time_of(n) - camera.time_of(5) for n in range(5, 15)]
    np.testing.assert_allclose(rows["time_s"], times)
    assert review.go_to(3).index == 3


def test_a_target_is_carried_over_even_if_its_tracker_had_not_begun(live, camera, gates, tmp_path):
    gates["sparse"].clear()
    live.session.record(tmp_path / "run.avi")
    camera.shoot(2)
    rig.wait_until(lambda: live.player.frame.index == 2)
    (target,) = live.session.finish_recording().document.targets
    assert [(each.frame, each.box) for each in target.corrections] == [(0, rig.true_box(0))]


def test_unplugging_says_so_and_keeps_the_recording(live, camera, tmp_path):
    live.session.record(tmp_path / "run.avi")
    shoot(live, camera, 3)
    camera.unplug()
    rig.wait_until(lambda: live.session.messages)
    assert "No more pictures" in live.session.messages[0]
    assert not live.session.playing
    with live.session.finish_recording().clip.open() as source:
        assert source.count() == 3


def test_a_camera_cannot_be_saved_unrecorded(live, tmp_path):
    with pytest.raises(InputError, match="record"):
        save_project(live.project, tmp_path / "run.sparsetrack")


@pytest.mark.parametrize("suffix", RECORDING_SUFFIXES)
def test_a_recording_is_offered_back_after_a_crash(live, camera, tmp_path, suffix):
    earlier = tmp_path / f"run{suffix}"
    earlier.write_text("an earlier recording")
    live.session.record(earlier)
    recorder, (width, height) = live.session.recorder, live.project.size
    noise = np.random.default_rng(0).integers(0, 256, (8, height, width, 3), np.uint8)
    for index in range(600):
        recorder.add(Frame(index, 5 + index / 20, noise[index % 8]))
    rig.wait_until(lambda: live.session.recoverable().reach == 599)
    crashed = Recovery(tmp_path / "recovery")
    crashed.keep(live.session.recoverable())

    restored = Recovery(tmp_path / "recovery").restore(crashed.path)
    with restored.clip.open() as source:
        assert source.count() > 450
    assert restored.document.targets[0].corrections[0].box == rig.true_box(0)
    assert restored.clip.capture_times([400, 610]) == pytest.approx([20, 30.5])
    assert earlier.read_text() == "an earlier recording"

    with live.session.finish_recording().clip.open() as source:
        assert source.count() == 600
    assert list(tmp_path.glob("run*")) == [earlier]


def test_a_recording_that_could_not_survive_a_crash_is_refused(live, tmp_path):
    with pytest.raises(InputError, match=r"\.mkv or \.avi"):
        live.session.record(tmp_path / "run.gif")
