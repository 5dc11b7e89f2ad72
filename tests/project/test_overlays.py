import numpy as np
import pytest

from tests.project.paths import line, measured, track_of
from tracker.project.measures import Zone
from tracker.project.measures.choices import OVERLAYS
from tracker.project.measures.overlays import OverlayShapes
from tracker.video.shapes import draw_shapes

SIZE = (400, 200)


@pytest.fixture
def overlay_shapes():
    moving = track_of(line((20, 100), (4, 0)), hidden=range(20, 30))
    things = {"links": (("b", "a", "c"), ("b", "c")), "zones": (Zone.parse("nest=300,150,20"),)}
    return OverlayShapes(
        measured(a=moving, b=[(180, 20)] * 60, c=[(240, 100)] * 60, **things), SIZE
    )


def test_a_path_is_drawn_so_far_and_not_across_a_gap(overlay_shapes):
    picture = draw_shapes(np.zeros(SIZE[::-1], np.uint8), overlay_shapes.shapes(40, ["paths"]))
    assert picture[100, [50, 120, 160, 200]].any(axis=1).tolist() == [True, False, True, False]


def test_captions_and_arrows_say_what_was_measured(overlay_shapes):
    captions = [shape.caption for shape in overlay_shapes.shapes(40, OVERLAYS) if shape.caption]
    assert captions == ["90°", "1 m", "1 m", "x", "y", "nest", "1.333 s"]
    np.testing.assert_allclose(
        overlay_shapes.shapes(40, ["velocity"])[0].points[:2], [(180, 100), (210, 100)]
    )


def test_a_frame_past_the_tracks_has_only_what_stands_still(overlay_shapes):
    shapes = overlay_shapes.shapes(500, OVERLAYS)
    assert [shape.caption for shape in shapes if shape.caption] == [
        "1 m",
        "x",
        "y",
        "nest",
        "frame 500",
    ]
    assert draw_shapes(np.zeros((200, 400, 3), np.uint8), shapes)[150, 320].any()
