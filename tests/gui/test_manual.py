"""The manual names the window's real keys and menu items."""

import re

from PySide6.QtGui import QAction, QKeySequence

from tests.test_docs import PAGES, ROOT, prose


def test_each_key_is_listed_once(arrive):
    section = prose(ROOT / "docs/window.md").partition("## Keys")[2].partition("\n## ")[0]
    listed = [QKeySequence(key).toString() for key in re.findall("`([^`]+)`", section)]
    actions = arrive().window.findChildren(QAction)
    assert sorted(listed) == sorted(filter(None, (each.shortcut().toString() for each in actions)))


def test_the_menu_items_that_the_pages_name_exist(arrive):
    menus = arrive().window.commands.menus
    paths = tuple(path for name, menu in menus.items() for path in paths_in(menu, name))
    for page in PAGES:
        text = " ".join(prose(page).split())
        for found in re.finditer(rf"\b({'|'.join(menus)}) > ", text):
            assert text.startswith(paths, found.start()), (page.name, text[found.start() :][:50])


def paths_in(menu, above):
    for action in filter(QAction.text, menu.actions()):
        path = f"{above} > {action.text().replace('&', '').removesuffix('…')}"
        if within := action.menu():
            yield from (f"{path} has", *paths_in(within, path))  # as in "File > Export has"
        else:
            yield path
