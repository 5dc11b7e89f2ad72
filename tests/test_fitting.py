"""The likelihood's fitting runs from rendered episodes to weights that the tracker can use."""

import numpy as np

from tests.tracking.sparse.stage import badge, landscape, paste
from tracker.tracking.settings import SparseSettings
from tracker.tracking.sparse.parameters import Parameters
from tracker.tracking.sparse.tracker import SparseTracker
from training import fit_likelihood
from training.episodes import Episode, behind_wall
from training.trials import play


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
