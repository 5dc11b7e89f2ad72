"""A real TraX client drives `sparsetrack trax` through pipes."""

import configparser
import platform
import shlex
import subprocess
from contextlib import contextmanager

import cv2
import pytest
from typer.testing import CliRunner

import tracker
from tests.evaluation import trees
from tracker.cli.app import app

trax = pytest.importorskip("trax")
client_module = pytest.importorskip("trax.client")


@contextmanager
def served(*options):
    """Start the server as the VOT toolkit would: from the entry that it prints."""
    ini = configparser.ConfigParser()
    ini.read_string(CliRunner().invoke(app, ["trax", "--ini", *options]).stdout)
    (entry,) = (ini[name] for name in ini.sections())
    assert entry["protocol"] == "trax"
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(shlex.split(entry["command"]), **pipes) as server:
        streams = server.stdin.fileno(), server.stdout.fileno()
        client = client_module.Client(streams, log=lambda _: None)
        try:
            yield client, server
        finally:
            # Left to the collector, the handle says goodbye through a freed logger, and crashes.
            del client._handle
            server.kill()


def drive(client, paths, region):
    images = [{"color": trax.FileImage.create(str(path))} for path in paths]
    answers = [client.initialize(images[0], [(region, {})], {})[0]]
    answers += [client.frame(image, {}, [])[0] for image in images[1:]]
    return [(*found.bounds(), float(more["confidence"])) for ((found, more),) in answers]


def directly(paths, box, name, **settings):
    model = tracker.create(name, **settings)
    first, *rest = (cv2.imread(str(path)) for path in paths)
    estimates = [model.init(first, box), *map(model.update, rest)]
    return [pytest.approx((*each.box, each.confidence), abs=1e-3) for each in estimates]


def test_the_client_gets_our_boxes_and_can_start_again(tmp_path):
    boxes = trees.otb(tmp_path / "a walk")
    paths = sorted(tmp_path.glob("*/img/*.jpg"))
    with served("-t", "paper", "--seed", "3", "--set", "particles=50") as (client, server):
        for start in (0, 6):
            expected = directly(paths[start:], boxes[start], "paper", seed=3, particles=50)
            assert drive(client, paths[start:], trax.Rectangle.create(*boxes[start])) == expected
        client.quit()
        assert server.wait(60) == 0


def test_a_missing_frame_ends_the_session_with_a_sentence(tmp_path):
    with served("-t", "kcf") as (client, server):
        with pytest.raises(trax.TraxException):
            drive(client, [tmp_path / "gone.jpg"], trax.Rectangle.create(1, 1, 9, 9))
        assert server.wait(60) == 1
        assert len(server.stderr.read().splitlines()) == 1


def test_a_class_of_ones_own_is_served_and_may_print(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trees.otb(tmp_path / "walk", 2)
    (tmp_path / "mine.py").write_text(
        "print('@@TRAX:quit')\n"
        "class Mine:\n"
        "    def __init__(self, x): self.x = x\n"
        "    def init(self, frame, box): print('@@TRAX:quit', flush=True)\n"
        "    def update(self, frame): return self.x, 2, 3, 4\n"
    )
    paths = sorted(tmp_path.glob("walk/img/*.jpg"))
    with served("-t", "Ours 100%=mine.py:Mine", "--set", "x=7") as (client, _):
        assert drive(client, paths, trax.Rectangle.create(1, 1, 9, 9))[1] == (7, 2, 3, 4, 1)


def test_the_entry_is_quoted_for_windows_there(monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Windows")
    monkeypatch.setattr("shutil.which", lambda *_, **__: r"C:\Program Files\sparsetrack.exe")
    entry = CliRunner().invoke(app, ["trax", "--ini", "-t", "Mine é=kcf"]).stdout
    assert entry.startswith("[Mine__]\n")
    assert r"""= "C:\Program Files\sparsetrack.exe" trax --tracker "Mine é=kcf" --seed""" in entry


def test_book_from_its_polygon(real_data):
    book = real_data / "vot" / "book"
    paths = sorted(book.glob("color/*.jpg"))
    corners = [(199.0, 49.0), (287.0, 49.0), (287.0, 113.0), (199.0, 113.0)]
    with served("-t", "paper") as (client, _):
        answers = drive(client, paths, trax.Polygon.create(corners))
    assert len(answers) == 175
    assert answers[0][:4] == pytest.approx((199, 49, 88, 64), abs=1)
    assert answers == directly(paths, answers[0][:4], "paper")
