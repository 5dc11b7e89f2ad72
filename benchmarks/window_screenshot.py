"""Takes the manual's pictures, by working the real window on the two synthetic clips.

python -m benchmarks.window_screenshot [-o FOLDER] [tutorial] [comparison] [animation]
"""

import argparse
import os
import tempfile
from pathlib import Path

from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from tests.gui.person import Person

ROOT = Path(__file__).parents[1]
DEMO_FRAME = 163  # the balloon is coming out from behind the rocket
ANIMATION_SIZE, ANIMATION_STEP, QUALITY = (960, 540), 3, 55


def picture_of(person: Person, rest_s: float = 1.0) -> Image.Image:
    """After a rest, in which the plots are drawn."""
    person.rest(rest_s)
    image = person.window.grab().toImage().convertToFormat(QImage.Format.Format_RGBA8888)
    return Image.frombytes("RGBA", (image.width(), image.height()), image.bits()).convert("RGB")


def tutorial(person: Person, folder: Path) -> None:
    """The steps of docs/tutorial.md."""
    person.window.commands.set_appearance("Light")
    person.open(ROOT / "sequences" / "ball.mp4")
    person.draw((45, 31, 30, 30))
    person.settle()
    picture_of(person).save(folder / "tutorial-box.png", optimize=True)
    person.menu("Track to the End")
    person.settle()
    person.menu("Set Scale")
    person.answers.append("2 m")
    person.drag((60, 340), (460, 340))
    person.go_to(64)
    picture_of(person).save(folder / "tutorial-scale.png", optimize=True)
    person.choose_range(36, 78)
    person.pick(person.card(1).fit, "Parabola")
    picture_of(person).save(folder / "tutorial-fit.png", optimize=True)
    (plot := folder.resolve() / "tutorial-plot.png").unlink(missing_ok=True)
    card = person.card(1)
    person.answers.append(plot)
    card.export.click()


def open_demo(person: Person) -> None:
    person.window.commands.set_appearance("Dark")
    person.menu("Open the Demo")
    person.session.pause()
    person.wait(lambda: not person.session.loading)


def inspect(person: Person, frame: int) -> None:
    person.session.seek(frame)
    person.settle()
    person.wait(lambda: not person.session.awaits_inspection(frame))


def comparison(person: Person, folder: Path) -> None:
    open_demo(person)
    person.menu("Track to the End")
    person.settle()
    inspect(person, DEMO_FRAME)
    picture_of(person).save(folder / "window.png", optimize=True)


def animation(person: Person, folder: Path) -> None:
    """Step through the demo as it is tracked, and play that back at the clip's own speed."""
    open_demo(person)
    pictures = []
    for frame in range(0, person.session.player.length, ANIMATION_STEP):
        inspect(person, frame)
        pictures.append(picture_of(person, 0.3).resize(ANIMATION_SIZE, Image.Resampling.LANCZOS))
    step_ms = round(1000 * ANIMATION_STEP / 30)
    first, *rest = pictures
    first.save(
        folder / "demo.webp", save_all=True, append_images=rest, duration=step_ms, quality=QUALITY
    )


def main() -> None:
    takers = {each.__name__: each for each in (tutorial, comparison, animation)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pictures", nargs="*", default=list(takers), help="default: all")
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "docs" / "images")
    options = parser.parse_args()
    options.output.mkdir(parents=True, exist_ok=True)
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    application = QApplication([])
    for name in options.pictures:
        with tempfile.TemporaryDirectory() as home:
            os.environ["SPARSETRACK_HOME"] = home
            person = Person()
            takers[name](person, options.output)
            person.leave()
    application.quit()


if __name__ == "__main__":
    main()
