import pytest

from tests.session import rig


def test_fixing_clicking_marking_and_refining_by_keys_and_mouse(person):
    person.play_to_end()
    person.go_to(10)
    person.press("F")
    person.draw((200, 20, 30, 30))
    person.settle()
    assert person.box() == pytest.approx((200, 20, 30, 30), abs=1)
    person.press("C")
    for x in (100, 120):
        person.click(x, 200)
        person.settle()
    person.press("Esc")
    assert person.session.player.position == 12
    person.go_to(20)
    person.press("J")
    person.go_to(25)
    person.press("Y")
    person.go_to(31)
    person.press("V")
    target = person.session.target
    marks = [(mark.kind, mark.first, mark.last) for mark in target.marks]
    assert marks == [("placed", 10, 10), ("placed", 11, 11), ("right", 20, 25), ("hidden", 30, 33)]
    assert len(target.corrections) == 1
    person.go_to(50)
    person.press("K")
    person.press("R")
    person.settle()
    assert person.session.document.refined
    person.press("Ctrl+Z")
    assert not person.session.document.refined


def test_one_key_exchanges_two_targets(person):
    person.press("N")
    person.draw(rig.shifted(rig.true_box(0), 60))
    person.go_to(10)
    person.press("Q")
    person.settle()
    assert person.box() == pytest.approx(rig.true_box(10), abs=1)
