"""Commands that a feature adds to the menus, each from a module of its own."""

from collections.abc import Callable

from gui.actions import Actions
from gui.commands import correcting
from gui.commands.finding import Finding
from gui.commands.measuring import Measuring
from gui.commands.reviewing import Reviewing
from gui.commands.video import VideoEditing

FEATURES: tuple[Callable[[Actions], object], ...] = (
    Finding,
    Reviewing,
    correcting.add_commands,
    Measuring,
    VideoEditing,
)
