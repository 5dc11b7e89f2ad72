"""The manual's examples run as they stand, it names the real options, and its links resolve."""

import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
import typer

from tracker.cli.app import app
from tracker.tracking.settings import SparseSettings

ROOT = Path(__file__).resolve().parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("sequences/*.md")])
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def examples(page):
    """Each is padded to its place on the page, so that a traceback gives the page's line."""
    text = page.read_text(encoding="utf-8")
    blocks = (block for block in FENCED.finditer(text) if block[1] == "python")
    return ["\n" * text.count("\n", 0, block.start(2)) + block[2] for block in blocks]


def commands(page):
    """The arguments of each `sparsetrack` command that needs only the shipped clips."""
    blocks = FENCED.findall(page.read_text(encoding="utf-8"))
    script = "".join(text for language, text in blocks if language == "sh").replace("\\\n", "")
    lines = re.findall(r"^sparsetrack (\w+ sequences/.*)$", script, re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def options_of(command):
    parameters = typer.main.get_command(app).commands[command].params
    return [name for each in parameters for name in each.opts if name.startswith("--")]


def run(arguments, folder):
    shutil.copytree(ROOT / "sequences", folder / "sequences", dirs_exist_ok=True)
    command = [sys.executable, ROOT / "main.py", *arguments]
    result = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr
    return result.stdout + result.stderr


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    parts = urlsplit(link)
    if parts.scheme:
        return True
    target = page.parent / unquote(parts.path) if parts.path else page
    return target.exists() and (not parts.fragment or parts.fragment in anchors(target))


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=name_of)
def test_examples_run_in_order_in_an_empty_folder(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for example in examples(page):
        exec(compile(example, page, "exec"), names)


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=name_of)
def test_commands_on_the_shipped_clips_run(page, tmp_path):
    for arguments in commands(page):
        run(arguments, tmp_path)


def test_the_tutorial_measures_gravity(tmp_path):
    (arguments,) = commands(ROOT / "docs/tutorial.md")
    found = re.search(r"acceleration = (\S+)", run(arguments, tmp_path))
    assert float(found[1]) == pytest.approx(-9.81, abs=0.05)


@pytest.mark.parametrize(("command", "page"), [("track", "command-line"), ("eval", "evaluation")])
def test_each_option_has_one_row_in_its_reference(command, page):
    text = prose(ROOT / f"docs/{page}.md")
    rows = re.findall(r"^\| (?:`-\w`, )?`(--[\w-]+)", text, re.MULTILINE)
    assert sorted(rows) == sorted(options_of(command))


def test_the_reference_gives_the_default_settings():
    text = prose(ROOT / "docs/python.md")
    for name, default in asdict(SparseSettings()).items():
        assert f"| `{name}` | {default:g} |" in text


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_relative_links_resolve(page):
    links = re.findall(r"\]\(([^)\s]+)\)", prose(page))
    assert [link for link in links if not leads_somewhere(page, link)] == []
