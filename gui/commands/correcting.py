"""The Track menu: refining, fixing frames, marking stretches and exchanging targets."""

from functools import partial

from gui.actions import Actions
from gui.picture.tools import BoxTool, PointTool
from tracker.session.marker import Marker


def add_commands(actions: Actions) -> None:
    current, menu, picture = actions.current, actions.menus["Track"], actions.views.picture
    add = partial(actions.add, menu, test=actions.has_target_on_file)

    def marker() -> Marker:
        return Marker(current.session)

    def has_several() -> bool:
        return actions.on_file() and len(current.session.document.targets) > 1

    fix = BoxTool("Drag the box for this frame alone", lambda *drawn: marker().fix_box(*drawn))
    centres = PointTool(
        "Click the target's centre on each frame; Esc stops",
        lambda frame, points: marker().click_centre(frame, points[0]),
        repeats=True,
    )
    refine = add(
        "&Refine Between Corrections",
        "R",
        lambda: marker().set_refined(not current.session.document.refined),
        short="Refine",
    )
    refine.setCheckable(True)
    current.edited.connect(lambda: refine.setChecked(current.session.document.refined))
    add("E&xchange Targets From Here", "Q", lambda: marker().exchange(), test=has_several)
    menu.addSeparator()
    add("&Fix This Frame Only", "F", partial(picture.use, fix))
    add("Click &Centres", "C", partial(picture.use, centres), test=actions.on_file)
    menu.addSeparator()
    add("&Start a Stretch Here", "J", lambda: marker().start_stretch())
    add("&Mark as Right", "Y", lambda: marker().mark_right())
    add("Mark as &Hidden", "V", lambda: marker().mark_hidden())
    add("&Unmark", "U", lambda: marker().unmark())
