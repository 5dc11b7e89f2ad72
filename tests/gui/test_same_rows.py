"""The window, `track --box` and `track PROJECT` are one engine."""

import os
import sys

import cv2
import pytest

from tests.cli.test_track import scene
from tests.video.clips import H264, encode
from tracker.cli import main


def plain(folder):
    return encode(folder / "clip.mp4", images=[scene(n) for n in range(20)])


def variable_rate(folder):
    uneven = f"{H264} -vf setpts=(N+2*floor(N/3))/25/TB -vsync passthrough"
    return encode(folder / "clip.mp4", uneven, images=[scene(n) for n in range(20)])


def damaged_stills(folder):
    (folder / "stills").mkdir()
    for index in range(20):
        cv2.imwrite(str(folder / "stills" / f"{index}.png"), scene(index))
    for index in (4, 5, 19):
        os.truncate(folder / "stills" / f"{index}.png", 100)
    return folder / "stills"


@pytest.mark.parametrize(
    ("make", "fps", "backwards"),
    [
        (plain, None, False),
        (variable_rate, 120, False),
        (damaged_stills, 10, False),
        (plain, None, True),
        (damaged_stills, None, True),
    ],
)
def test_every_way_in_gives_the_same_bytes(arrive, monkeypatch, tmp_path, make, fps, backwards):
    clip, start, person = make(tmp_path), 15 * backwards, arrive()
    box = (20 + start, 30, 24, 20)
    person.window.files.open(clip)
    person.go_to(start)
    editor = person.window.current.editor
    editor.add_target(person.session.player.frame, box)
    editor.rename_target("1")
    if backwards:
        person.press("E")
        person.press("5")
        person.press("B")
        person.settle()
    else:
        person.play_to_end()
    editor.set_frame_rate(fps)  # after tracking, as people do
    person.press("Ctrl+E", tmp_path / "window.csv")
    person.press("Ctrl+S", tmp_path / "work")

    options = ["--box", ",".join(map(str, box)), "--start", start]
    options += ["--end", 0] * backwards + ["--fps", fps] * bool(fps)
    for name, arguments in (
        ("box", [clip, *options]),
        ("project", [tmp_path / "work.sparsetrack"]),
    ):
        command = ["sparsetrack", "track", *arguments, "-o", tmp_path / f"{name}.csv"]
        monkeypatch.setattr(sys, "argv", list(map(str, command)))
        main()
    shown = (tmp_path / "window.csv").read_bytes()
    assert shown == (tmp_path / "box.csv").read_bytes() == (tmp_path / "project.csv").read_bytes()
    assert shown.count(b"\n") == 1 + (16 if backwards else 20)
    assert shown.count(b"lost") == (make is damaged_stills) * (2 if backwards else 3)
