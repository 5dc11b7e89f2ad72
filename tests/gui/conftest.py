import pytest
from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QApplication

from tests.gui.person import Person
from tests.session import rig
from tests.session.conftest import gates, video  # noqa: F401


@pytest.fixture(autouse=True)
def own_home(monkeypatch, tmp_path_factory):
    """Keep the window's settings, its recovery copies and Qt's own settings from the user's."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("SPARSETRACK_HOME", str(home))
    QSettings.setPath(QSettings.Format.NativeFormat, QSettings.Scope.UserScope, str(home))
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    return home


@pytest.fixture
def arrive(qtbot):
    """Opens a new window each time that it is called."""
    people = []

    def arrive():
        people.append(Person())
        return people[-1]

    yield arrive
    for person in people:
        person.leave()
    assert not [surprise for person in people for surprise in person.surprises]


@pytest.fixture
def person(arrive, gates, video):  # noqa: F811
    """In a window on the clip, with a box drawn around the square on its first frame."""
    person = arrive()
    person.open(video)
    person.draw(rig.true_box(0))
    person.settle()
    return person
