"""The Video menu: blurring and following targets in the exported video, and its preview."""

from functools import partial

from gui.actions import Actions
from gui.widgets import ask_value
from tracker.project.exports.cropping import parse_crop
from tracker.project.exports.dispatch import Export


class VideoEditing:
    def __init__(self, actions: Actions) -> None:
        self._actions, self._current, self._views = actions, actions.current, actions.views
        menu, picture, can = actions.menus["Video"], self._views.picture, actions.has_target_on_file
        for text, key, field in (("&Blur", "Ctrl+B", "blurred"), ("&Follow", "Ctrl+L", "followed")):
            turn, is_on = partial(self._set, f"{text[1:]} Target", field), partial(self._has, field)
            self._views.targets.addAction(
                actions.tick(menu, f"{text} Target", key, turn, is_on, can)
            )
        actions.add(menu, "&Crop Size…", "", self._ask_crop, self._follows)
        menu.addSeparator()
        actions.tick(menu, "&Preview", "Ctrl+P", picture.preview, lambda: picture.previewing, can)
        export = partial(actions.files.export, Export.VIDEO)
        actions.add(menu, "&Export Video…", "Ctrl+Shift+E", export, can)

    def _has(self, field: str) -> bool:
        return bool(getattr(self._current.session.target, field, False))

    def _follows(self) -> bool:
        return any(target.followed for target in self._current.session.document.targets)

    def _set(self, label: str, field: str, on: bool) -> None:
        self._current.editor.change_targets(label, self._views.targets.chosen(), **{field: on})
        if on:
            self._views.picture.preview(True)

    def _ask_crop(self) -> None:
        session = self._current.session
        crop, (width, height) = session.document.crop, session.project.size
        ask_value(
            self._actions.main_window,
            "Crop Size",
            f"How large is the crop, in pixels? The picture is {width}x{height}. "
            "Leave it empty to suit the target.",
            lambda text: self._current.editor.set_crop(parse_crop(text) if text.strip() else None),
            f"{crop[0]}x{crop[1]}" if crop else "",
        )
