"""Guards on real video, with a margin for the noise of seeds and processors."""

from dataclasses import replace

import numpy as np
import pytest

import tracker
from tests.tracking.scenes import boxes_of
from tracker.boxes import centre_errors, overlaps
from tracker.evaluation.datasets import find_sequences
from tracker.pipeline import follow
from tracker.video import open_source


def estimates_on(frames, box, seed=0):
    return [step.estimates[0] for step in follow(frames, [(tracker.create(seed=seed), box)])]


@pytest.mark.parametrize(
    ("name", "least_overlap"),
    [
        ("otb/David", 0.75),
        ("otb/Deer", 0.72),
        ("otb/Surfer", 0.68),
        ("otb/Suv", 0.76),
        ("footage/everyday/horsejump-high.mp4", 0.6),
        ("footage/everyday/scooter-black.mp4", 0.74),
        ("footage/everyday/airplane-thermal.mp4", 0.66),
        ("footage/aerial/car16_2.mp4", 0.68),
        ("footage/aerial/person12_1.mp4", 0.72),
        ("footage/aerial/truck4_2.mp4", 0.68),
        ("footage/sky/IR_BIRD_041.mp4", 0.65),
        ("footage/sky/V_AIRPLANE_031.mp4", 0.6),
    ],
)
def test_accuracy_holds(real_data, name, least_overlap):
    """With most of three seeds, as one frame can decide whether a run keeps its target."""
    (sequence,), means = find_sequences(real_data / name), []
    for seed in range(3):
        with sequence.open() as source:
            estimates = estimates_on(source.frames(), sequence.truth[0], seed)
        means.append(np.nanmean(overlaps(boxes_of(estimates), sequence.truth)))
    assert np.median(means) > least_overlap


@pytest.mark.parametrize("blind", [(), (47, 48, 49)], ids=["throughout", "after a loss at speed"])
def test_a_bob_in_plain_view_is_not_doubted_as_its_background_changes(real_data, blind):
    with open_source(real_data / "lab" / "pendulum.mp4") as source:
        scenery = source.frame(0).image.copy()  # with the bob far from where it vanishes
        scenery[550:620, 425:495] = scenery[550:620, 355:425]
        frames = (replace(f, image=scenery) if f.index in blind else f for f in source.frames())
        estimates = estimates_on(frames, (441, 564, 37, 40))
    assert np.mean([estimate.state == "tracking" for estimate in estimates]) >= (
        0.85 if blind else 0.95
    )


@pytest.mark.parametrize("direction", [1, -1])
def test_the_tossed_ball(real_data, direction):
    video = real_data / "videos" / "BallTossOut.mov"
    truth = np.loadtxt(f"{video}.truth.csv", delimiter=",", skiprows=1)[::direction, 2:]
    with open_source(video) as source:
        estimates = estimates_on(source.frames(*(10, 29)[::direction]), truth[0])
    assert (centre_errors(boxes_of(estimates), truth) <= 3).sum() >= 19


def test_a_van_that_shrinks_fast(real_data):
    with open_source(real_data / "videos" / "car.avi") as source:
        estimates = estimates_on(source.frames(0, 20), (221, 303, 144, 106))
    # Model-labelled widths, read off the frames.
    assert [estimates[n].box[2] for n in (10, 20)] == pytest.approx([70, 45], rel=0.25)
