"""Commands that a feature adds to the menus, each from a module of its own."""

from collections.abc import Callable

from gui.actions import Actions
from gui.commands import correcting

FEATURES: tuple[Callable[[Actions], object], ...] = (correcting.add_commands,)
