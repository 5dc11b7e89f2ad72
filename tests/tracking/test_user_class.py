"""What a user's `update` may return."""

import numpy as np
import pytest

from tracker import Estimate, InputError, State
from tracker.tracking.user_class import UserModule

FRAME = np.zeros((40, 40, 3), np.uint8)
FIRST, BOX = (9, 9, 9, 9), (1, 2, 3, 4)


def answer_of(folder, expression):
    (folder / "mine.py").write_text(
        "import numpy as np\nfrom tracker import Estimate\nbox = np.array([1, 2, 3, 4])\n"
        "class Mine:\n    def init(self, frame, box): pass\n"
        f"    def update(self, frame): return {expression}\n"
    )
    model = UserModule.load(folder / "mine.py").create("Mine", {}, 0)
    model.init(FRAME, FIRST)
    return model.update(FRAME)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("box", Estimate(BOX)),
        ("np.True_, box", Estimate(BOX)),
        ("[1, box]", Estimate(BOX)),
        ("Estimate(box, confidence=0.5, state='occluded')", Estimate(BOX, 0, 0.5, State.OCCLUDED)),
        ("False, box", Estimate(FIRST, 0, 0, State.LOST)),
        ("box * np.nan", Estimate(FIRST, 0, 0, State.LOST)),
    ],
)
def test_the_documented_answers(tmp_path, expression, expected):
    found = answer_of(tmp_path, expression)
    assert (found.box, found.confidence) == (expected.box, expected.confidence)
    assert found.state is expected.state


@pytest.mark.parametrize(
    "expression",
    ["box, 0.9", "tuple(box), 0.9", "0.1, box", "[*box, 0.9]", "{'target_bbox': box}", "box, None"],
)
def test_any_other_answer_is_told_of_estimate(tmp_path, expression):
    with pytest.raises(InputError, match=r"^update returned .* tracker\.Estimate\(box, confidence"):
        answer_of(tmp_path, expression)
