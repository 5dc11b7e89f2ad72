"""The Track menu: refining, fixing frames, marking stretches and exchanging targets."""

from functools import partial

from gui.actions import Actions
from gui.picture.tools import BoxTool, PointTool


def add_commands(actions: Actions) -> None:
    current, menu, picture = actions.current, actions.menus["Track"], actions.views.picture
    add = partial(actions.add, menu, test=actions.has_target_on_file)

    def has_several() -> bool:
        return actions.on_file() and len(current.session.document.targets) > 1

    fix = BoxTool(
        "Drag the box for this frame alone", lambda *drawn: current.editor.fix_box(*drawn)
    )
    centres = PointTool(
        "Click the target's centre on each frame; Esc stops",
        lambda frame, points: current.editor.click_centre(frame, points[0]),
        repeats=True,
    )
    actions.tick(
        menu,
        "&Refine Between Corrections",
        "R",
        lambda on: current.editor.set_refined(on),
        lambda: current.session.document.refined,
        actions.has_target_on_file,
        "Refine",
    )
    add("E&xchange Targets From Here", "Q", lambda: current.editor.exchange(), test=has_several)
    menu.addSeparator()
    add("&Fix This Frame Only", "F", partial(picture.use, fix))
    add("Click &Centres", "C", partial(picture.use, centres), test=actions.on_file)
    menu.addSeparator()
    add("&Start a Stretch Here", "J", lambda: current.editor.start_stretch())
    add("&Mark as Right", "Y", lambda: current.editor.mark_right())
    add("Mark as &Hidden", "V", lambda: current.editor.mark_hidden())
    add("&Unmark", "U", lambda: current.editor.unmark())
