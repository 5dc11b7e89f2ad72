"""The likelihood's fitting runs from rendered episodes to weights that the tracker can use."""

import numpy as np
import pytest

from tests.tracking.sparse.stage import badge, landscape, paste
from tracker.tracking.settings import SparseSettings
from tracker.tracking.sparse.hypotheses.cues import LOOKS, NAMES
from tracker.tracking.sparse.hypotheses.drift import SIGNS
from tracker.tracking.sparse.parameters import Parameters
from tracker.tracking.sparse.tracker import SparseTracker
from training import fit_likelihood
from training.episodes import Episode, behind_wall
from training.trials import play
from training.variants import VARIANTS, likelihood_of


def walled(seed):
    shots = [paste(landscape(seed=seed), badge(seed), 120 + 2 * n, 160) for n in range(60)]
    pictures, boxes = zip(*shots, strict=True)
    return behind_wall(Episode(list(pictures), np.array(boxes)), 20, 35, landscape(seed=50 + seed))


def with_weights(path, weights):
    parameters = Parameters(likelihood=fit_likelihood.save(path, weights))
    return SparseTracker(SparseSettings(), 0, parameters)


def test_fitted_weights_follow_a_new_target_and_admit_a_wall(tmp_path):
    guessing = with_weights(tmp_path / "guess.npz", fit_likelihood.first_guess())
    recorded = [fit_likelihood.record(guessing, walled(seed)) for seed in range(5)]
    weights = fit_likelihood.fit(recorded, fit_likelihood.first_guess()["typical"])
    trial = play(with_weights(tmp_path / "fitted.npz", weights), walled(9))
    assert trial.tracking[:20].all()
    assert trial.tracking[20:35].mean() < 0.2
    assert trial.tracking[45:].all()
    assert trial.overlaps[45:].min() > 0.6


@pytest.mark.parametrize("variant", VARIANTS)
def test_each_stored_likelihood_has_a_weight_for_every_cue(variant):
    weights = np.load(Parameters().likelihood if variant == "whole" else likelihood_of(variant))
    assert {weights[f"{head}.hidden"].shape[1] for head in fit_likelihood.HEADS} == {len(NAMES) + 1}
    assert (len(weights["typical"]), len(weights["drift"])) == (len(LOOKS), SIGNS + 1)
