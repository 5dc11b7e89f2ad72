import os
import subprocess
import sys
from pathlib import Path

import pytest

from tracker import InputError
from tracker.files import check_outputs, replacing


def test_a_failure_leaves_the_earlier_file_and_no_draft(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("earlier")
    with pytest.raises(KeyboardInterrupt), replacing(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [entry.read_text() for entry in tmp_path.iterdir()] == ["earlier"]


def test_links_permissions_and_devices_stay_what_they_are(tmp_path):
    real, link = tmp_path / "real.txt", tmp_path / "link.txt"
    real.touch(0o600)
    link.symlink_to(real)
    with replacing(link) as draft:
        draft.write_text("new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )
    os.mkfifo(tmp_path / "pipe")
    with replacing(tmp_path / "pipe") as draft:
        assert draft.is_fifo()


def test_an_input_is_recognised_under_any_name(tmp_path):
    clip = tmp_path / "clip.mp4"
    clip.touch()
    (tmp_path / "soft").symlink_to(clip)
    (tmp_path / "hard").hardlink_to(clip)
    for name in ("clip.mp4", "soft", "hard", f"../{tmp_path.name}/clip.mp4"):
        with pytest.raises(InputError, match="would replace an input"):
            check_outputs([tmp_path / name], [clip])
    check_outputs([tmp_path / "other.csv"], [clip])


@pytest.mark.parametrize(
    ("names", "complaint"),
    [(["a", "a"], "two outputs"), (["."], "a folder"), (["x/a"], "no folder")],
)
def test_outputs_that_cannot_work_are_refused(tmp_path, names, complaint):
    with pytest.raises(InputError, match=complaint):
        check_outputs([tmp_path / Path(name) for name in names], [])


def test_a_killed_programs_draft_is_cleared_but_not_a_running_ones(tmp_path):
    write = "import sys, pathlib, tracker.files as f\nwith f.replacing(pathlib.Path('b')): pass"
    stale = tmp_path / ".draft-0123456789ab.csv"
    with replacing(tmp_path / "a") as running:
        for draft in (stale, running):
            draft.write_text("half")
            os.utime(draft, (0, 0))
        subprocess.run([sys.executable, "-c", write], cwd=tmp_path, check=True)
        assert (stale.exists(), running.exists()) == (False, True)
