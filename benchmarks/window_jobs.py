"""The recipes of docs/recipes.md, done with the mouse and keys in the real window.

    xvfb-run -s "-screen 0 1280x720x24" python -m benchmarks.window_jobs DATA/lab FOLDER [JOB]

FOLDER gets each job's figures and project, and a screenshot of the window at its end.
"""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from benchmarks.lab import mouse_reference
from gui.launch import share_processor
from tests.gui.person import Person
from tracker.boxes import centres

SQUAT = {
    "bar": (205, 243, 204, 210),
    "hip": (285, 590, 70, 70),
    "knee": (300, 735, 55, 55),
    "ankle": (318, 880, 42, 42),
    "rack": (110, 730, 60, 60),  # only to check the steadying by
}


def set_scale(person: Person, first: tuple, second: tuple, length: str) -> None:
    person.press("S")
    person.answers.append(length)
    person.drag(first, second)


def track_all(person: Person) -> None:
    person.menu("Track to the End")
    person.settle()
    person.wait(lambda: person.session.project.camera_due() is None)


def export_plot(person: Person, number: int, path: Path) -> None:
    card = person.card(number)
    person.answers.append(path)
    card.export.click()


def pendulum(person: Person, out: Path) -> None:
    person.draw((441, 564, 37, 40))
    set_scale(person, (573, 109), (577, 596), "50 cm")
    track_all(person)
    person.pick(person.card().fit, "Damped Sine")
    print(person.card().notes.text())
    export_plot(person, 0, out / "swing.png")


def pucks(person: Person, out: Path) -> None:
    person.go_to(5)
    person.menu("Find Moving Things", "Follow All")
    set_scale(person, (33, 183), (33, 220), "10 cm")
    for target in person.session.document.targets:
        person.session.select(target.name)
        person.menu("Mass…", "48 g")
    track_all(person)
    for number, name in enumerate(("x momentum", "y momentum")):
        person.pick(person.card(number).quantity, name)
    export_plot(person, 0, out / "momentum.png")
    for first, last in ((5, 11), (20, 26)):
        person.choose_range(first, last)
        totals = [person.card(number).figures.texts()[-1] for number in (0, 1)]
        print(f"Frames {first} to {last}: {totals[0][0]} ({totals[0][2]}, {totals[1][2]}) kg·m/s")


def squat(person: Person, out: Path) -> None:
    for name, box in SQUAT.items():
        person.press("N")
        person.draw(box)
        person.rename(name)
    set_scale(person, (307, 243), (307, 453), "45 cm")
    person.press("A")
    for name in ("hip", "knee", "ankle"):
        person.click(*centres(SQUAT[name]))
    track_all(person)
    person.wait(person.views.camera.isVisible)
    print(person.views.camera.text.text())
    person.window.grab().save(str(out / "squat-warned.png"))
    person.views.camera.remedy.click()
    track_all(person)
    person.session.select("hip")  # dark shorts, which the plate half hides at the bottom
    for frame, hip in ((230, (320, 612)), (110, (365, 830))):
        person.go_to(frame)
        person.drag(centres(person.box()), hip)
        person.press("K")  # in case it was there already
    person.press("R")
    track_all(person)
    person.pick(person.card(1).against, "x")
    person.pick(person.card(1).lines, "Only", "bar")
    person.press("W")
    export_plot(person, 0, out / "knee.png")
    export_plot(person, 1, out / "bar.png")
    print("Knee (now, mean, least, greatest, change, gaps):", *person.card().figures.texts()[0][1:])
    project = person.session.project
    places = (
        centres(project.tracks()["rack"].held["box"]),
        project.measurement().body("rack").pixels,
    )
    seen, left = (np.hypot(*(np.nanmax(at, axis=0) - np.nanmin(at, axis=0))) for at in places)
    print(f"The rack's {seen:.1f} px become {left:.1f}, or {left / seen:.2f}")


def mouse(person: Person, out: Path) -> None:
    person.menu("Find Moving Things", "Follow")
    person.press("Shift+Z")
    person.answers.append("centre")
    person.drag((309, 235), (414, 235))
    track_all(person)
    person.press("Shift+H")
    ours, project = person.summary(), person.session.project
    assert project.clip.path
    theirs = mouse_reference(project.clip.path.parent, project.document.choices.zones[0])[1]
    for name, key in (("Distance (px)", "distance_px"), ("Time in centre (s)", "time_in_centre_s")):
        print(f"{name}: {ours[name][0]}, and from idTracker's centres {theirs[key]:,.2f}")
    person.menu("Heat Map…", out / "heat.png")


def main() -> None:
    jobs = {job.__name__: job for job in (pendulum, pucks, squat, mouse)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("lab", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("jobs", nargs="*", help=f"{', '.join(jobs)}; all of them by default")
    options = parser.parse_args()
    options.out.mkdir(parents=True)
    share_processor()
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    with tempfile.TemporaryDirectory() as home:
        os.environ["SPARSETRACK_HOME"] = home
        application = QApplication([])
        for name in options.jobs or jobs:
            person = Person()
            person.open(options.lab.resolve() / f"{name}.mp4")
            try:
                jobs[name](person, options.out.resolve())
                person.press("Ctrl+S", options.out.resolve() / name)
                person.rest(0.5)
            finally:
                person.window.grab().save(str(options.out / f"{name}-window.png"))
                person.leave()
            assert not person.surprises, person.surprises
        application.quit()


if __name__ == "__main__":
    main()
