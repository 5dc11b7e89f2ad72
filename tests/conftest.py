import os
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

# These have no wheels for the newest Python on some platforms.
NEEDS = {"gui": "pytestqt", "restore": "skimage"}
collect_ignore = [folder for folder, package in NEEDS.items() if not find_spec(package)]


def pytest_report_header():
    return [f"leaving out tests/{folder}, which needs {NEEDS[folder]}" for folder in collect_ignore]


@pytest.fixture(scope="session")
def real_data():
    """The folder of real sequences, which are not part of the project."""
    beside = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("SPARSETRACK_DATA", beside))
    if not folder.is_dir():
        pytest.skip("needs real sequences: set SPARSETRACK_DATA (see sequences/README.md)")
    return folder
