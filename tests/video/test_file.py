import os
import random
import struct
import subprocess

import cv2
import numpy as np
import pytest

from tests.video.clips import H264, HEIGHT, WIDTH, encode, ffmpeg, number_on, numbered
from tracker import InputError
from tracker.video import decoder, file, open_source, packets
from tracker.video.display import Display

COUNT = 200
UNEVEN = "-vf setpts=N+floor(N/3) -fps_mode vfr"
TAGGED = "-movflags use_metadata_tags -metadata com.android.capture.fps"
KINDS = {
    "plain.mp4": H264,
    "uneven.mp4": f"{UNEVEN} {H264}",
    "open_gop.ts": f"{H264} -x264-params open-gop=1",
    "no_key_frames_after_seek.ts": "-c:v mpeg4 -q 3",
    "uneven_no_duration.mkv": f"{UNEVEN} {H264} -live 1",
    "b_frames.avi": H264,
    "no_timestamps.h264": H264,
    "ten_bit.mkv": "-c:v ffv1 -pix_fmt yuv420p10le",
    "alpha.mov": "-c:v png -pix_fmt rgba",
    "late_start.mp4": f"{H264} -output_ts_offset 7",
    "animated.gif": "",
}


@pytest.fixture(scope="module", params=KINDS)
def clip(request, tmp_path_factory):
    return encode(tmp_path_factory.mktemp("clip") / request.param, KINDS[request.param], COUNT)


@pytest.fixture(scope="module")
def long_clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("clip") / "long.mp4"
    return encode(path, f"{H264} -movflags +faststart", 1500)


@pytest.fixture
def decoded(monkeypatch):
    """A list that grows by one for each frame that a source decodes."""
    calls, decode = [], decoder.Decoder._next_decoded
    monkeypatch.setattr(
        decoder.Decoder, "_next_decoded", lambda own: calls.append(1) or decode(own)
    )
    return calls


def true_time(path, index):
    return (index + index // 3 if "uneven" in path.name else index) / 25


def assert_any_order_agrees(path):
    with open_source(path) as source:
        frames = list(source.frames())
    with open_source(path) as source:
        for index in [len(frames) - 20, *random.Random(0).sample(range(len(frames)), 8)]:
            frame = source.frame(frames[index].index)
            assert frame.time_s == pytest.approx(frames[index].time_s)
            assert np.array_equal(frame.image, frames[index].image)
    with open_source(path) as source:
        assert source.count() == frames[-1].index + 1


def test_frames_come_in_order_with_their_own_times(clip):
    with open_source(clip) as source:
        frames = list(source.frames())
        assert source.notice is None
    assert [(f.index, number_on(f.image)) for f in frames] == [(n, n) for n in range(COUNT)]
    times = [true_time(clip, index) for index in range(COUNT)]
    assert [frame.time_s for frame in frames] == pytest.approx(times, abs=1e-3)


def test_scrubbing_gives_the_same_frames(clip, monkeypatch):
    monkeypatch.setattr(packets, "_RECENT_PACKETS", 1)  # or these small clips would need no seek
    assert_any_order_agrees(clip)


def test_backwards(clip, monkeypatch):
    monkeypatch.setattr(file, "BATCH_BYTES", 40 * WIDTH * HEIGHT * 3 // 2)
    with open_source(clip) as source:
        numbers = [number_on(frame.image) for frame in source.frames(COUNT - 1, 3)]
    assert numbers == list(range(COUNT - 1, 2, -1))


def test_ranges(long_clip):
    with open_source(long_clip) as source:
        assert [number_on(frame.image) for frame in source.frames(35, 37)] == [35, 36, 37]
        assert [frame.index for frame in source.frames(1498, 9999)] == [1498, 1499]
        with pytest.raises(InputError, match="last frame is 1499"):
            source.frame(1500)
        with pytest.raises(InputError, match="count from 0"):
            source.frame(-1)
        assert number_on(source.frame(1499).image) == 1499


def test_opening_and_far_jumps_decode_little(long_clip, decoded):
    with open_source(long_clip) as source:
        assert len(decoded) == 1
        assert number_on(source.frame(1400).image) == 1400
        assert source.count() == 1500
    assert len(decoded) < 300


@pytest.mark.parametrize("name", ["copy.mp4", "copy.ts", "no_duration.mkv"])
def test_backwards_decodes_each_frame_only_a_few_times(
    long_clip, tmp_path, name, decoded, monkeypatch
):
    live = ["-live", "1"] if name.endswith("mkv") else []
    ffmpeg("-i", long_clip, "-c", "copy", *live, tmp_path / name)
    monkeypatch.setattr(file, "BATCH_BYTES", 50 * WIDTH * HEIGHT * 3 // 2)
    with open_source(tmp_path / name) as source:
        assert (
            sum(number_on(frame.image) == frame.index for frame in source.frames(1499, 0)) == 1500
        )
    assert len(decoded) < 3 * 1500


def test_a_trimmed_copy_starts_where_a_player_starts(long_clip, tmp_path):
    ffmpeg("-ss", 1.4, "-i", long_clip, "-t", 10, "-c", "copy", tmp_path / "trimmed.mp4")
    with open_source(tmp_path / "trimmed.mp4") as source:
        assert [number_on(source.frame(index).image) for index in (0, 200)] == [35, 235]
        assert source.frame(0).time_s == 0
        source.count()
        assert source.notice is None


def test_joined_recordings_keep_counting_when_the_clock_restarts(tmp_path):
    first = encode(tmp_path / "a.ts", count=120)
    second = encode(tmp_path / "b.ts", images=[numbered(120 + n) for n in range(120)])
    (tmp_path / "joined.ts").write_bytes(first.read_bytes() + second.read_bytes())
    with open_source(tmp_path / "joined.ts") as source:
        for index in (110, 60, 230, 180):
            frame = source.frame(index)
            assert (number_on(frame.image), frame.time_s) == (index, pytest.approx(index / 25))


def test_fps_gives_the_true_rate(long_clip):
    with open_source(long_clip, fps=240) as source:
        assert source.frame(60).time_s == 0.25
    with pytest.raises(InputError, match="frame rate"):
        open_source(long_clip, fps=0)


def with_matrix(path, a, b, c, d):
    data = bytearray(path.read_bytes())
    at = data.index(b"tkhd") + 44
    data[at : at + 20] = struct.pack(">5i", a << 16, b << 16, 0, c << 16, d << 16)
    path.write_bytes(data)
    return path


@pytest.mark.parametrize(
    "matrix",
    [
        *[(0, 1, -1, 0), (-1, 0, 0, -1), (0, -1, 1, 0)],
        *[(-1, 0, 0, 1), (1, 0, 0, -1), (0, 1, 1, 0), (0, -1, -1, 0)],
    ],
)
def test_turns_and_flips_are_shown_as_ffmpeg_shows_them(tmp_path, matrix):
    path = with_matrix(encode(tmp_path / "phone.mp4", count=3), *matrix)
    ffmpeg("-i", path, "-frames:v", 1, tmp_path / "shown.png")
    shown = cv2.imread(str(tmp_path / "shown.png"))
    with open_source(path) as source:
        assert source.size == shown.shape[1::-1]
        assert cv2.absdiff(source.frame(0).image, shown).mean() < 3


def test_pixels_are_made_square_also_when_turned(tmp_path):
    path = encode(tmp_path / "wide.mp4", f"-vf setsar=3/2 {H264}", count=3)
    with open_source(path) as source:
        assert source.size == source.frame(0).image.shape[1::-1] == (144, HEIGHT)
    with open_source(with_matrix(path, 0, 1, -1, 0)) as source:
        assert source.size == source.frame(0).image.shape[1::-1] == (HEIGHT, 144)


def test_twelve_bits_in_sixteen_bit_video_are_not_black(tmp_path):
    images = [numbered(n).astype("<u2") * (1 if n == 0 else 16) for n in range(30)]
    path = encode(tmp_path / "deep.mkv", "-c:v ffv1", images=images, pixels="gray16le")
    with open_source(path) as source:
        assert cv2.absdiff(source.frame(20).image, numbered(20)).max() <= 1
        assert source.frame(0).image.max() < 20


@pytest.mark.parametrize("name", ["cut.mp4", "cut.mkv", "cut.ts", "no_duration.mkv"])
@pytest.mark.parametrize("share", [0.41, 0.5, 0.63])
def test_a_cut_file_gives_what_it_has_and_says_where_it_ended(long_clip, tmp_path, name, share):
    options = {"cut.mp4": ["-movflags", "+faststart"], "no_duration.mkv": ["-live", "1"]}
    path = tmp_path / name
    ffmpeg("-i", long_clip, "-t", 8, "-c", "copy", *options.get(name, []), path)
    os.truncate(path, int(path.stat().st_size * share) | 1)
    with open_source(path) as source:
        times = [frame.time_s for frame in source.frames()]
        assert source.notice.startswith(f"{name} is cut off: it ended at frame {len(times) - 1} ")
    assert 40 < len(times) < 140
    assert times == pytest.approx(np.arange(len(times)) / 25)


def test_a_recording_that_never_wrote_its_index_is_refused(tmp_path):
    path = encode(tmp_path / "crashed.mp4")
    os.truncate(path, path.stat().st_size // 2)
    with pytest.raises(InputError, match=r"crashed\.mp4: it is cut off"):
        open_source(path)


def test_a_longer_sound_track_is_no_cut(long_clip, tmp_path):
    sound = ["-f", "lavfi", "-i", "sine=d=4:r=8000"]
    ffmpeg("-t", 2, "-i", long_clip, *sound, "-c:v", "copy", "-c:a", "flac", tmp_path / "a.mkv")
    with open_source(tmp_path / "a.mkv") as source:
        assert source.count_hint > 1.5 * source.count()
        assert source.notice is None


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi"])
def test_damage_midway_is_passed_and_numbers_agree(tmp_path, suffix):
    path = encode(tmp_path / f"a{suffix}", "-c:v mpeg4" if suffix == ".avi" else H264, 400)
    data = bytearray(path.read_bytes())
    data[len(data) // 3 : len(data) // 3 + 1500] = bytes(1500)
    path.write_bytes(data)
    with open_source(path) as source:
        *_, last = source.frames()
        assert number_on(last.image) == 399
        assert "damaged" in source.notice
    assert_any_order_agrees(path)


@pytest.mark.parametrize("suffix", [".ogv", ".gif"])
@pytest.mark.parametrize("place", [0.3, 0.5, 0.7])
def test_frames_lost_from_other_containers_are_named(tmp_path, suffix, place):
    path = tmp_path / f"a{suffix}"
    ffmpeg("-f", "lavfi", "-i", "testsrc2=s=320x240:r=30:d=3", path)
    with open_source(path) as source:
        assert (len(list(source.frames())), source.notice) == (90, None)
    data = bytearray(path.read_bytes())
    start, lost = int(len(data) * place), len(data) // 20
    data[start : start + lost] = bytes(lost)
    path.write_bytes(data)
    with open_source(path) as source:
        assert len(list(source.frames())) < 90
        assert "damaged" in source.notice or "cut off" in source.notice


@pytest.mark.parametrize("name", ["мяч 1 (copy).mp4", "12:30.mp4", "100%d.mp4", "caf\udce9.mp4"])
def test_any_path(long_clip, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    try:
        (tmp_path / name).write_bytes(long_clip.read_bytes())
    except OSError:
        pytest.skip("this file system does not allow the name")
    with open_source(name) as source:
        assert number_on(source.frame(5).image) == 5


@pytest.mark.parametrize(
    ("content", "complaint"), [(None, "no file"), (b"", "empty"), (b"words" * 99, "not a video")]
)
def test_unreadable_sources_are_refused_without_noise(tmp_path, capfd, content, complaint):
    if content is not None:
        (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(InputError, match=complaint):
        open_source(tmp_path / "a.mp4")
    assert capfd.readouterr() == ("", "")


def test_too_large_a_frame_is_refused(tmp_path):
    path = encode(tmp_path / "wide.mkv", "-c:v ffv1", images=[np.zeros((16, 20_000), np.uint8)])
    with pytest.raises(InputError, match="20000×16, over the limit"):
        open_source(path)


@pytest.mark.parametrize(
    ("name", "options", "skipped"),
    [
        ("h264.mp4", H264, 4),  # its length stays, so that only the decoder finds fault
        ("mpeg4.mp4", "-c:v mpeg4", 0),
        ("mjpeg.mov", "-c:v mjpeg -pix_fmt yuvj420p", 0),
        ("vp9.mp4", "-c:v libvpx-vp9 -deadline realtime -pix_fmt yuv420p -g 25", 0),
    ],
)
@pytest.mark.parametrize("filling", [0x00, 0xEA])
def test_a_packet_that_will_not_decode_keeps_its_number(tmp_path, name, options, skipped, filling):
    path = encode(tmp_path / name, options, 500)
    listing = "ffprobe -v error -show_entries packet=size,pos -of csv=p=0"
    listed = subprocess.check_output([*listing.split(), path], text=True).split()
    size, start = map(int, listed[210].split(",")[:2])
    data = bytearray(path.read_bytes())
    data[start + skipped : start + size] = bytes([filling]) * (size - skipped)
    path.write_bytes(data)
    with open_source(path) as source:
        shown = {frame.index: number_on(frame.image) for frame in source.frames()}
        assert "damaged near frame 2" in source.notice
    assert len(shown) < 500
    with open_source(path) as source:
        assert number_on(source.frame(450).image) == shown[450] == 450
        with pytest.raises(InputError, match="damaged"):
            source.frame(min(set(range(500)) - set(shown)))


def test_only_every_nth_frame_is_converted(long_clip, monkeypatch):
    shown, show = [], Display.show
    monkeypatch.setattr(Display, "show", lambda own, frame: shown.append(1) or show(own, frame))
    with open_source(long_clip) as source:
        frames = [*source.frames(3, None, 400), *source.frames(90, 60, 14)]
    expected = [3, 403, 803, 1203, 90, 76, 62]
    assert [(f.index, number_on(f.image)) for f in frames] == [(n, n) for n in expected]
    assert [f.time_s for f in frames] == pytest.approx([n / 25 for n in expected])
    assert len(shown) == len(expected)


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", H264), ("a.wmv", "-q 2"), ("a.mkv", H264)])
def test_a_long_pause_keeps_its_time_and_is_no_fault(tmp_path, name, codec):
    path = encode(tmp_path / name, f"-vf setpts=N+2500*gte(N\\,6) -fps_mode vfr {codec}", 12)
    with open_source(path) as source:
        times = [frame.time_s for frame in source.frames()]
        assert (source.notice, source.fps_hint) == (None, pytest.approx(25))
    assert times == pytest.approx([n / 25 + 100 * (n >= 6) for n in range(12)])


@pytest.mark.parametrize(
    ("name", "options", "rate", "said"),
    [
        ("a.h264", "-vf settb=1/90,setpts=N -r 90 " + H264, 90, None),
        ("a.dv", "-s 720x576 -pix_fmt yuv420p", 25, None),
        ("a.mjpeg", "", 25, "states no frame rate"),
        ("a.mp4", f"{TAGGED}=200", 200, "filmed at 200"),
        ("a.mp4", f"{TAGGED}=0.5", 0.5, "filmed at 0.5"),
        ("a.mp4", f"{TAGGED}=60", 25, None),  # asked for, but not reached in poor light
    ],
)
def test_the_rate_is_the_one_that_the_file_states(tmp_path, name, options, rate, said):
    with open_source(encode(tmp_path / name, options, 6)) as source:
        assert [f.time_s * rate for f in source.frames()] == pytest.approx(range(6))
        assert said in source.notice if said else source.notice is None


@pytest.mark.parametrize(
    ("curve", "grey", "white"), [("arib-std-b67", 0.38, 0.75), ("smpte2084", 0.38, 0.58)]
)
def test_hdr_shows_a_grey_card_and_white_paper_as_ordinary_video_does(tmp_path, curve, grey, white):
    """The signal levels are those of ITU-R BT.2408."""
    levels = np.repeat(np.rint(255 * np.array([0, grey, white, 1])).astype(np.uint8), 16)
    tags = f"-color_trc {curve} -color_primaries bt2020 -colorspace bt2020nc"
    options = f"-c:v ffv1 -pix_fmt yuv420p10le {tags}"
    with open_source(
        encode(tmp_path / "a.mkv", options, images=[np.tile(levels, (16, 1))])
    ) as source:
        shown = source.frame(0).image[8, 8::16] / 255
    assert pytest.approx(np.tile([0, 0.42, 0.88, 1], (3, 1)), abs=0.04) == shown.T


def test_deep_video_stored_bottom_up_is_read(real_data):
    with open_source(real_data / "faults" / "shot.cine") as source:
        frames = list(source.frames())
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(12) / 1000)
    first, last = frames[0].image[12:32, 6:26], frames[11].image[23:43, 39:59]
    assert np.array_equal(first, last)


def test_a_second_video_stream_is_named_and_can_be_picked(tmp_path):
    second = encode(tmp_path / "b.mp4", images=[numbered(70)])
    inputs = ["-i", encode(tmp_path / "a.mp4", count=1), "-i", second]
    ffmpeg(*inputs, "-map", 0, "-map", 1, "-c", "copy", tmp_path / "both.mkv")
    with open_source(tmp_path / "both.mkv") as source:
        assert "--pick stream=1" in source.notice
    with open_source(tmp_path / "both.mkv", pick={"stream": 1}) as source:
        assert (number_on(source.frame(0).image), source.notice) == (70, None)


def test_a_download_that_ends_in_zeros_has_one_length_by_any_route(long_clip, tmp_path):
    data = long_clip.read_bytes()
    (tmp_path / "a.mp4").write_bytes(data[: len(data) // 3].ljust(len(data), b"\0"))
    assert_any_order_agrees(tmp_path / "a.mp4")
    with open_source(tmp_path / "a.mp4") as source:
        assert source.count() < 500
        assert "cut off" in source.notice


def test_a_video_whose_tags_are_not_utf8_opens(tmp_path):
    path = encode(tmp_path / "a.mkv", f"{H264} -metadata title=cafeX -metadata:s title=cafeX", 3)
    path.write_bytes(path.read_bytes().replace(b"cafeX", b"caf\xe9 "))
    with open_source(path) as source:
        assert [number_on(frame.image) for frame in source.frames()] == [0, 1, 2]
