import pytest

from tracker.release import named_code

CODE = '''"""A module."""


def colour():
    """It is red."""
    return "#ff0000"  # not green
'''


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("not green", 'nor "blue", it\'s said', True),
        ("It is red.", "Red.\n\n    # Very.\n    ", True),
        ("\n\n\ndef", "\n# A remark.\ndef", True),
        ("\n", "\r\n", True),
        ("ff0000", "00ff00", False),
        ("    return", "return", False),
    ],
)
def test_only_the_code_names_a_release(tmp_path, old, new, same):
    (tmp_path / "a.py").write_bytes(CODE.encode())
    before = named_code([tmp_path])
    (tmp_path / "a.py").write_bytes(CODE.replace(old, new).encode())
    assert (named_code([tmp_path]) == before) == same
