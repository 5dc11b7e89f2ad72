import subprocess

import numpy as np
import pytest

from tests.session import rig
from tracker import InputError
from tracker.project.opening import SeveralClipsError, open_project
from tracker.session import player
from tracker.session.analysis import analyse
from tracker.session.scene import sightings
from tracker.tracking import choices

LAST = rig.FRAMES - 1


def test_playing_tracks_every_frame_and_stops_at_the_end(person):
    assert person.player.frame.index == LAST
    boxes = person.project.tracks()["Target 1"].rows["box"]
    seen = [n for n in range(rig.FRAMES) if n not in rig.HIDDEN]
    np.testing.assert_array_equal(boxes[seen], [rig.true_box(n) for n in seen])


def test_frames_are_due_at_the_videos_own_times(start, video, monkeypatch):
    clock = [100.0]
    monkeypatch.setattr(player, "time", type("Clock", (), {"perf_counter": lambda: clock[0]}))
    person = start(video)
    person.player.speed = 0.5
    person.session.play()
    rig.wait_until(lambda: person.project.reach == player.FRAMES_AHEAD)
    assert person.player.position == 0
    clock[0] += 2.5 / rig.FPS / 0.5
    rig.wait_until(lambda: person.project.reach == 2 + player.FRAMES_AHEAD)
    assert person.player.position == 2


def test_the_picture_waits_for_the_main_tracker(start, video, gates):
    person = start(video)
    person.draw(0)
    gates["sparse"].clear()
    person.session.play()
    rig.wait_until(lambda: person.project.reach == player.FRAMES_AHEAD)
    assert person.player.frame.index == 0
    gates["sparse"].set()
    rig.wait_until(lambda: person.player.frame.index == LAST)


def test_a_slow_baseline_draws_nothing_until_it_catches_up(start, video, gates):
    person = start(video)
    gates["l1"].clear()
    person.editor.tick("l1", True)
    person.draw(0)
    person.play_to_end()
    assert person.player.frame.index == LAST
    assert [each.tracker for each in sightings(person.project, LAST)] == ["sparse"]
    gates["l1"].set()
    person.settle()
    assert person.offsets(1, 20, LAST, tracker="l1") == [0, 0, 0]


def test_a_failing_baseline_is_reported_and_the_rest_carry_on(start, video, monkeypatch):
    working = choices.create

    def create(name, seed=0, **settings):
        if name == "kcf":
            raise InputError("The box is too small.")
        return working(name, seed, **settings)

    monkeypatch.setattr(choices, "create", create)
    person = start(video)
    person.editor.tick("kcf", True)
    person.draw(0)
    person.play_to_end()
    person.settle()
    rig.wait_until(lambda: person.session.messages)
    assert list(person.session.messages) == ["kcf stopped. The box is too small."]
    assert person.offsets(LAST) == [0]


def test_scrubbing_ahead_tracks_the_frames_between(start, video):
    person = start(video)
    person.draw(5)
    person.go_to(50)
    person.settle()
    assert person.offsets(4, 5, 25, 50, 51) == [None, 0, 0, 0, None]


def test_looking_through_the_clip_first_does_not_start_tracking_it_all(start, video):
    person = start(video)
    person.go_to(50)
    person.draw(5)
    person.settle()
    assert person.offsets(5, 6) == [0, None]


def test_seeking_is_held_inside_the_clip(person):
    person.go_to(3)
    person.session.step(-10)
    assert person.player.position == 0
    person.session.step(1000)
    assert person.player.position == LAST


def test_a_file_with_no_count_in_its_header_is_counted(start, video, tmp_path):
    streamed = tmp_path / "streamed.mkv"
    with streamed.open("wb") as file:
        command = ["ffmpeg", "-v", "error", "-i", video, "-c", "copy", "-f", "matroska", "-"]
        subprocess.run(command, stdout=file, check=True)
    person = start(streamed)
    rig.wait_until(lambda: person.player.length == rig.FRAMES)
    assert person.go_to(LAST).index == LAST


def test_a_damaged_still_is_stepped_over(start, tmp_path):
    folder = rig.write_stills(tmp_path / "stills", 10)
    (folder / "0004.png").write_bytes(b"not a picture")
    person = start(folder)
    person.draw(0)
    person.play_to_end()
    assert person.offsets(3, 5, 9) == [0, 0, 0]
    assert person.project.estimate_at("Target 1", "sparse", 4).state == "lost"
    assert "Frame 4 is damaged" in person.session.messages[0]


def test_the_inspector_replays_to_a_frame_tracked_while_it_was_hidden(person):
    person.go_to(17)
    assert person.session.inspection(17) is None
    person.session.set_inspecting(True)
    rig.wait_until(lambda: person.session.inspection(17))
    assert person.session.inspection(17).coefficients[0] == 17


def test_every_targets_doubts_are_found_in_turn(person):
    person.draw(10, right=3)
    person.draw(40, right=5)
    person.settle()
    person.go_to(0)
    for name in ("Target 1", "Target 2"):
        person.session.seek_doubtful()
        assert (person.session.target.name, person.player.position) == (name, rig.HIDDEN[0])
    with pytest.raises(InputError, match="after this one"):
        person.session.seek_doubtful()
    person.session.seek_doubtful(-1)
    assert person.session.target.name == "Target 1"


def test_next_doubtful_frame(person):
    person.go_to(3)
    person.session.seek_doubtful()
    assert person.player.position == rig.HIDDEN.start
    with pytest.raises(InputError, match="No frame tracked after"):
        person.session.seek_doubtful()
    person.go_to(LAST)
    person.session.seek_doubtful(-1)
    assert person.player.position == rig.HIDDEN.start


def test_a_sequence_opens_with_its_truth_and_three_trackers(start, video):
    rig.write_truth(video.with_suffix(".txt"))
    person = start(video)
    assert person.session.document.trackers == ("sparse", "l1", "ivt")
    person.correct(0, right=4)
    person.editor.end_target(20)
    person.play_to_end()
    person.settle()
    analysis = analyse(person.project, person.session.target)
    assert [chart.title for chart in analysis.comparison] == ["Position error", "Overlap"]
    score = analysis.scores["ivt"]
    assert (score.mean_px, score.std_px, score.overlap) == pytest.approx((4, 0, 12 / 20))


def test_without_truth_the_plot_says_that_it_is_distance_from_the_main_tracker(person):
    person.editor.tick("ivt", True)
    person.settle()
    distance, confidence = analyse(person.project, person.session.target).comparison
    assert distance.title == "Distance from sparse"
    assert [line.label for line in distance.lines] == ["ivt"]
    assert confidence.lines[0].y[rig.HIDDEN.start] == 0


def test_truth_of_the_wrong_length_does_not_keep_the_video_from_opening(video):
    rig.write_truth(video.with_suffix(".txt"), 7)
    project = open_project(video)
    assert not project.document.targets
    assert project.notice.startswith("Opened without ground truth.")


def test_a_data_set_offers_its_sequences(tmp_path):
    for name in ("Ant", "Bee"):
        rig.write_stills(tmp_path / name / "img", 3)
        rig.write_truth(tmp_path / name / "groundtruth_rect.txt", 3)
    with pytest.raises(SeveralClipsError) as several:
        open_project(tmp_path)
    assert list(several.value.choices) == ["Ant", "Bee"]
    assert open_project(tmp_path / "Bee").name == "Bee"
