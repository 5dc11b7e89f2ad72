import json
import subprocess

import av
import numpy as np
import pytest

from tests.video.clips import encode, ffmpeg, number_on, numbered
from tracker import InputError
from tracker.estimate import Estimate, State
from tracker.project.document.stride import Stride
from tracker.project.exports import write_cvat, write_mot, write_video
from tracker.track import Track
from tracker.video import open_source
from tracker.video.annotations import read_annotations
from tracker.video.writer import CODECS, VideoWriter


def tracked(frames):
    track = Track()
    for frame in frames:
        track.put(frame, None, Estimate((30 + frame % 7, 40, 12, 10), 0, 1, State.TRACKING))
    return track


def read_back(path):
    with open_source(path) as source:
        frames = list(source.frames())
        assert source.notice is None
    return [number_on(frame.image) for frame in frames], [frame.time_s for frame in frames]


@pytest.mark.parametrize("suffix", CODECS)
def test_every_frame_is_written_even_at_an_odd_size(tmp_path, suffix):
    path = tmp_path / f"видео{suffix}"
    with VideoWriter(path, (95, 63), 29.97) as writer:
        for index in range(12):
            writer.write(numbered(index)[:63, :95])
    assert read_back(path) == (list(range(12)), pytest.approx(np.arange(12) / 29.97, abs=1e-3))


@pytest.mark.parametrize("suffix", [".mp4", ".avi", ".webm"])
def test_colours_survive(tmp_path, suffix):
    with VideoWriter(tmp_path / f"a{suffix}", (64, 64), 25) as writer:
        writer.write(np.full((64, 64, 3), (30, 200, 90), np.uint8))
    with open_source(tmp_path / f"a{suffix}") as source:
        assert source.frame(0).image[9, 9].tolist() == pytest.approx([30, 200, 90], abs=4)


@pytest.mark.parametrize("fps", [1 / 600, 655.37, 701.23, 999.99, 250_000])
def test_any_rate_is_kept(tmp_path, fps):
    with VideoWriter(tmp_path / "a.mp4", (96, 64), fps) as writer:
        for index in range(5):
            writer.write(numbered(index))
    assert np.multiply(read_back(tmp_path / "a.mp4")[1], fps) == pytest.approx(range(5), abs=1e-3)


def test_a_rate_that_the_container_cannot_hold_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"name an \.mp4"):
        VideoWriter(tmp_path / "a.mkv", (96, 64), 5000)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_a_recording_has_its_capture_times_and_can_be_read_while_it_grows(tmp_path, suffix):
    path, times = tmp_path / f"a{suffix}", [n / 25 + 3 * (n > 9) for n in range(80)]
    with VideoWriter(path, (96, 64), 25, in_place=True) as writer:
        for index, time in enumerate(times):
            writer.write(numbered(index), 500 + time)
        with open_source(path) as source:
            assert source.count() >= 50
    assert read_back(path) == (list(range(80)), pytest.approx(times, abs=1e-3))


def test_a_failure_leaves_the_earlier_file(tmp_path):
    path = tmp_path / "a.mp4"
    path.write_text("earlier")
    with pytest.raises(InputError, match="one size"), VideoWriter(path, (96, 64), None) as writer:
        writer.write(numbered(0))
        writer.write(numbered(1)[:20])
    assert [entry.read_text() for entry in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(("given", "written"), [("mp4", "mp4"), ("ts", "webm"), ("mkv", "avi")])
def test_an_export_has_the_sound_of_its_own_frames(tmp_path, given, written):
    beep = ["-f", "lavfi", "-i", r"aevalsrc=sin(3000*t)*between(t\,3.5\,3.7):d=5:s=44100"]
    clip, export = tmp_path / f"a.{given}", tmp_path / f"b.{written}"
    ffmpeg(
        "-i", encode(tmp_path / "mute.mp4", count=125), *beep, "-c:v", "copy", "-c:a", "aac", clip
    )
    with open_source(clip) as source:
        write_video(export, source, {"": tracked(range(75, 100, 2))}, stride=Stride(2, 1))
    assert read_back(export) == (list(range(75, 100, 2)), pytest.approx(np.arange(13) * 0.08))
    with av.open(export) as file:
        frames = list(file.decode(audio=0))
        start = float(file.streams.video[0].start_time * file.streams.video[0].time_base)
    sound = np.abs(np.concatenate([frame.to_ndarray()[0] for frame in frames]).astype(float))
    onset = frames[0].time + np.argmax(sound > sound.max() / 2) / 48_000 - start
    assert (onset, len(sound) / 48_000) == pytest.approx((0.5, 1.04), abs=0.03)


def test_an_mp4_is_what_browsers_play_and_slow_motion_stays_slow(tmp_path):
    tag = "-movflags use_metadata_tags -metadata com.android.capture.fps=200"
    with open_source(encode(tmp_path / "a.mp4", tag, 9)) as source:
        write_video(tmp_path / "b.mp4", source, {"": tracked(range(9))})
    probe = ["ffprobe", "-v", "error", "-show_streams", "-of", "json", tmp_path / "b.mp4"]
    (stream,) = json.loads(subprocess.check_output(probe))["streams"]
    assert [stream[key] for key in ("codec_name", "pix_fmt", "r_frame_rate")] == [
        "h264",
        "yuv420p",
        "25/1",
    ]
    with open_source(tmp_path / "b.mp4") as source:
        assert source.frame(8).time_s == pytest.approx(8 / 200)


def test_mot_and_cvat_files_are_read_back_also_for_wide_pixels(tmp_path):
    tracks = {"a": tracked(range(3, 6)), "b": tracked([0, 1, 4])}
    with open_source(encode(tmp_path / "a.mp4", "-vf setsar=2", 6)) as source:
        write_mot(tmp_path / "a.txt", tracks)
        write_cvat(tmp_path / "a.xml", tracks, source.size, 6, source.unstretched_size)
        for name in ("a.txt", "a.xml"):
            found = read_annotations(tmp_path / name, source)
            for target, track in zip(found.names, tracks.values(), strict=True):
                np.testing.assert_allclose(found.boxes(target), track.rows["box"])
    assert read_annotations(tmp_path / "a.xml").start("b") == (0, (15, 40, 6, 10))


@pytest.mark.parametrize("default", [0, 1])
def test_of_two_sound_tracks_the_default_one_is_exported(tmp_path, default):
    sounds = ["-f", "lavfi", "-i", "anullsrc=d=1", "-f", "lavfi", "-i", "sine=d=1"]
    streams = "-map 0:v -map 1:a -map 2:a -c:v copy -c:a aac -disposition:a 0".split()  # noqa: SIM905
    video, chosen = encode(tmp_path / "mute.mp4", count=9), f"-disposition:a:{default}"
    ffmpeg("-i", video, *sounds, *streams, chosen, "default", tmp_path / "a.mkv")
    with open_source(tmp_path / "a.mkv") as source:
        write_video(tmp_path / "b.mp4", source, {"": tracked(range(9))})
    with av.open(tmp_path / "b.mp4") as file:
        loudest = max(np.abs(frame.to_ndarray()).max() for frame in file.decode(audio=0))
    assert (loudest > 0.05) == (default == 1)
