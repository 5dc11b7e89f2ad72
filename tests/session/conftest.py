import pytest

from tests.session import rig
from tracker.project.opening import open_project
from tracker.project.project import Project
from tracker.project.storage import save_project
from tracker.session.editor import Editor
from tracker.session.player import FASTEST
from tracker.session.session import Session


class Person:
    """Uses a session as the window does, and waits for each command to take effect."""

    def __init__(self, project):
        self.project, self.session = project, Session(project)
        self.editor, self.player = Editor(self.session), self.session.player
        self.player.speed = FASTEST
        self.session.start()

    def go_to(self, frame):
        self.session.seek(frame)
        rig.wait_until(lambda: self.player.frame and self.player.frame.index == frame)
        return self.player.frame

    def draw(self, frame, right=0):
        self.editor.add_target(self.go_to(frame), rig.shifted(rig.true_box(frame), right))

    def correct(self, frame, right):
        self.editor.place_box(self.go_to(frame), rig.shifted(rig.true_box(frame), right))
        self.settle()

    def play_to_end(self):
        self.session.play()
        rig.wait_until(lambda: not self.session.playing)

    def settle(self):
        rig.wait_until(lambda: not self.project.backlog())

    def offsets(self, *frames, tracker="sparse"):
        """How far right of the truth the selected target's box is; None where there is none."""
        found = (self.project.estimate_at(self.session.target.name, tracker, n) for n in frames)
        return [e and e.box[0] - rig.true_box(n)[0] for n, e in zip(frames, found, strict=True)]


@pytest.fixture
def gates(monkeypatch):
    gates = rig.use_square_trackers(monkeypatch)
    yield gates
    for gate in gates.values():
        gate.set()


@pytest.fixture
def video(tmp_path):
    return rig.write_clip(tmp_path / "clip.avi")


@pytest.fixture
def start(gates):
    people = []

    def start(source):
        people.append(Person(source if isinstance(source, Project) else open_project(source)))
        return people[-1]

    yield start
    for gate in gates.values():
        gate.set()
    for person in people:
        person.session.close()
        assert person.session.join(rig.PATIENCE_S)


@pytest.fixture
def person(start, video):
    """With a target drawn on frame 0 and tracked to the end."""
    person = start(video)
    person.draw(0)
    person.play_to_end()
    return person


@pytest.fixture
def saved(person, tmp_path):
    path = tmp_path / "work.sparsetrack"
    save_project(person.project, path)
    return path


@pytest.fixture
def camera(monkeypatch, start):
    camera = rig.plug_in_camera(monkeypatch)
    yield camera
    camera.unplug()
