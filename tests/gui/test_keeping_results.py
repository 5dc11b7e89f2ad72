from tests.session import rig
from tracker.session import editor


def test_typing_a_frame_rate_keeps_every_row(person, gates):
    person.press("Shift+Space")
    person.settle()
    gates["sparse"].clear()  # nothing can be tracked again now
    person.window.current.editor.set_frame_rate(200)
    (track,) = person.session.project.tracks().values()
    assert (len(track.frames), track.time_at(50)) == (rig.FRAMES, 0.25)
    assert not person.session.project.backlog()


def test_a_change_that_tracks_again_asks_first_if_that_took_long(person, monkeypatch):
    current, session = person.window.current, person.session
    person.press("Shift+Space")
    person.settle()
    monkeypatch.setattr(editor, "COSTLY_S", 0)
    for change in (current.editor.set_step, current.editor.set_seed):
        person.answers.append("Cancel")
        current.attempt(change, 2)
        assert "tracking the clip again" in person.told.pop()
    assert (session.document.stride.step, session.document.seed) == (1, 0)
    person.answers.append("Track Again")
    current.attempt(current.editor.set_step, 2)
    assert session.document.stride.step == 2
    person.press("Ctrl+Z")
    assert not session.project.backlog()
