import re
import subprocess
from contextlib import closing
from itertools import islice
from unittest import mock

import av
import numpy as np
import pytest

from tests.cli.test_track import BOX, clip, scene, track  # noqa: F401
from tests.video.clips import encode, ffmpeg
from tracker.project.document import Correction, Document, Target
from tracker.project.document.clip import Clip
from tracker.project.exports.video import write_project_video
from tracker.project.project import Project
from tracker.project.rerun import track_all
from tracker.project.storage import save_project
from tracker.video import open_source


def pictures(path):
    with open_source(path) as source:
        return np.array([np.atleast_3d(frame.image) for frame in source.frames()], float)


def detail(picture, frame):
    return np.abs(np.diff(picture[32:48, 22 + frame : 42 + frame], 2, axis=1)).mean()


def test_a_blurred_video_is_clean_and_has_its_sound_but_no_tags(track, clip, tmp_path):  # noqa: F811
    tags = ["location=+48.8584+002.2945/", "make=Acme", "com.android.capture.fps=200"]
    ffmpeg(
        *("-i", clip, "-f", "lavfi", "-i", "sine=d=2", "-c:v", "copy"),
        *(part for tag in tags for part in ("-metadata", tag)),
        *("-metadata:s", "handler_name=Acme", "-movflags", "use_metadata_tags"),
        tmp_path / "phone.mp4",
    )
    status, _, said = track("phone.mp4", "--box", f"me={BOX}", "--blur", "me", "--video", "b.mp4")
    assert (status, "Check" in said) == (0, False)
    before, after = pictures(clip), pictures(tmp_path / "b.mp4")
    assert max(detail(after[n], n) / detail(before[n], n) for n in range(50)) < 0.4
    assert np.ptp(after, axis=3).max() < 6  # the clip is grey, and a box would be in colour
    probe = ["ffprobe", "-v", "error", "-show_format", "-show_streams", tmp_path / "b.mp4"]
    assert not re.search(b"Acme|48.8584|android", subprocess.check_output(probe))
    with av.open(tmp_path / "b.mp4") as file:
        assert file.duration / av.time_base == pytest.approx(2, abs=0.1)
        assert max(np.abs(each.to_ndarray()).max() for each in file.decode(audio=0)) > 0.05


def test_a_heat_map_is_blurred_too_and_a_data_set_says_that_it_is_not(track, clip):  # noqa: F811
    outputs = "--video", "b.mp4", "--heat-map", "heat.png", "--yolo", "set"
    with mock.patch("tracker.project.exports.dispatch.write_heat_map") as write:
        status, _, said = track(clip, "--box", BOX, "--blur", "all", *outputs)
    assert (status, "data set are not blurred" in said) == (0, True)
    assert detail(write.call_args.args[2].astype(float), 0) < 0.4 * detail(pictures(clip)[0], 0)


def test_the_stretch_in_which_the_target_is_gone_is_named(track, tmp_path):  # noqa: F811
    images = [np.full_like(scene(n), 20) if 26 <= n < 34 else scene(n) for n in range(50)]
    encode(tmp_path / "gap.mp4", images=images)
    said = " ".join(track("gap.mp4", "--box", BOX, "--blur", "all", "--video", "b.mp4")[2].split())
    first, last = map(
        int,
        re.search(
            r"blur of '1', which is in doubt on frames (\d+) to (\d+) \(at 0:0", said
        ).groups(),
    )
    assert 15 < first <= 26 < 33 <= last


def test_a_followed_target_stands_still_in_the_middle(track, clip, tmp_path):  # noqa: F811
    assert track(clip, "--box", BOX, "--follow", "1", "--crop", "48x40", "--video", "f.mp4")[0] == 0
    frames = pictures(tmp_path / "f.mp4")[..., 0]
    assert frames.shape == (50, 40, 48)
    for frame in frames:
        rows, columns = np.nonzero(frame > 50)
        assert (columns.mean(), rows.mean()) == pytest.approx((23.5, 19.5), abs=1.5)


def test_a_project_keeps_its_blur_without_the_option(track, clip, tmp_path):  # noqa: F811
    target = Target("a", (Correction(0, (20, 30, 24, 20), 0),), end=5, blurred=True)
    save_project(Project(Clip(clip), (120, 80), Document((target,))), tmp_path / "work.json")
    assert track("work.json", "--video", "b.mp4")[0] == 0
    assert detail(pictures(tmp_path / "b.mp4")[3], 3) < detail(pictures(clip)[3], 3) / 2.5


def test_a_blurred_video_holds_the_whole_clip_unless_it_is_trimmed(track, clip, tmp_path):  # noqa: F811
    target = Target("a", (Correction(10, (30, 30, 24, 20), 10),), end=29, blurred=True)
    save_project(Project(Clip(clip), (120, 80), Document((target,))), tmp_path / "work.json")
    said = " ".join(track("work.json", "--video", "b.mp4")[2].split())
    assert len(pictures(tmp_path / "b.mp4")) == 50
    assert "not blurred, on frames 0 to 9 (at 0:00), 30 to 49 (at 0:01)" in said
    track(clip, "--box=30,30,24,20", "--start=10", "--end=29", "--blur=1", "--video", "b.mp4")
    assert len(pictures(tmp_path / "b.mp4")) == 20


def test_a_blurred_video_stops_where_tracking_was_stopped(clip, tmp_path):  # noqa: F811
    target = Target("a", (Correction(0, (20, 30, 24, 20), 0),), end=29, blurred=True)
    project = Project(Clip(clip), (120, 80), Document((target,)))
    with project.reader() as reader:
        with closing(track_all(project, reader)) as frames:
            list(islice(frames, 12))
        write_project_video(tmp_path / "b.mp4", project, reader.source)
    assert len(pictures(tmp_path / "b.mp4")) == 12


@pytest.mark.parametrize(
    ("options", "sentence"),
    [
        ("--blur 1", "--blur needs --video"),
        ("--video v.mp4 --blur face", "names 'face', but the targets are '1'"),
        ("--video v.mp4 --crop 64x48", "--crop needs --follow"),
        ("--video v.mp4 --follow 1 --crop 64", "as in 640x360"),
        ("--video v.mp4 --follow 1 --crop 0x48", "as in 640x360"),
        ("--video v.mp4 --follow 1 --crop 4x4", "at least 16"),
        ("--video v.mp4 --follow 1 --crop 90x160", "largest of that shape is 44×80"),
    ],
)
def test_bad_options_are_refused_before_tracking(track, clip, tmp_path, options, sentence):  # noqa: F811
    status, rows, said = track(clip, "--box", BOX, *options.split())
    assert (status != 0, rows) == (True, "")
    assert sentence in " ".join(said.split())
    assert not (tmp_path / "v.mp4").exists()
