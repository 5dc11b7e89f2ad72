"""The recipes of docs/recipes.md, done with the mouse and keys in the real window.

    xvfb-run -s "-screen 0 1366x768x24" python -m benchmarks.window_jobs DATA/lab FOLDER [JOB]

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


def bounce(person: Person, out: Path) -> None:
    person.go_to(6)
    person.draw((467, 13.5, 49.5, 50.5))
    person.rename("ball")
    set_scale(person, (30, 530), (655, 530), "1 m")
    person.menu("Mass…", "45 g")
    person.menu("Time Zero Here")
    track_all(person)
    person.menu("New Quantity…", "energy = 0.5*m*speed^2 + m*g*y")
    person.choose_range(18, 31)
    person.pick(person.card(1).fit, "Parabola")
    print(person.card(1).notes.text())
    person.pick(person.card(1).fit, "Keep Fits on Their Frames")
    person.choose_range(6, 66)
    export_plot(person, 0, out / "energy.png")
    export_plot(person, 1, out / "height.png")
    person.window.grab().save(str(out / "bounce-plots.png"))
    person.views.results.summary.kind.setCurrentText("Peaks and impacts")
    print("Restitutions:", *(each for each in person.summary()["Restitution"] if each != "–"))


def beads(person: Person, out: Path) -> None:
    person.menu("Find Moving Things", "Follow All")
    person.menu("Set Pixel Size…", f"{100 / 285:.5f} µm")
    track_all(person)
    person.pick(person.card(0).quantity, "Mean squared displacement")
    person.pick(person.card(1).quantity, "Speed")
    person.pick(person.card(1).lines, "Mean Across Targets")
    print(person.card(0).notes.text())
    export_plot(person, 0, out / "msd.png")
    export_plot(person, 1, out / "speeds.png")
    person.window.grab().save(str(out / "beads-plots.png"))
    print("Mean speed (µm/s):", person.summary()["Mean speed (µm/s)"][0])
    person.answers.append(out / "beads.xlsx")
    person.views.results.summary.export.click()


def cups(person: Person, out: Path) -> None:
    person.go_to(2)
    person.draw((248.8, 53.1, 9, 6.4))
    set_scale(person, (20, 20), (20, 193.94), "2 m")
    track_all(person)
    person.pick(person.card(0).quantity, "y velocity")
    person.pick(person.card(0).fit, "Exponential")
    print(person.card(0).notes.text())
    export_plot(person, 0, out / "fall.png")


def loop(person: Person, out: Path) -> None:
    person.draw((535.48, 511.77, 239.11, 63))
    person.menu("Set Pixel Size…", f"{1000 / 5763:.5f} mm")
    person.enter(person.views.results.setup.fps, 240)
    track_all(person)
    person.pick(person.card(0).quantity, "Rotation")
    person.pick(person.card(1).quantity, "Speed")
    person.pick(person.card(1).against, "y")
    print(
        "Rotation (now, mean, least, greatest, change, gaps):",
        *person.card().figures.texts()[0][1:],
    )
    export_plot(person, 0, out / "turn.png")
    export_plot(person, 1, out / "speed.png")


def main() -> None:
    jobs = {job.__name__: job for job in (pendulum, pucks, squat, mouse, bounce, beads, cups, loop)}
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
            person.window.setGeometry(person.window.screen().availableGeometry())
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
