"""The motion model, the particles and the likelihood, against plain NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracker.tracking.particles import pose_of
from tracker.tracking.sparse.boxes import refining
from tracker.tracking.sparse.hypotheses import likelihood, motion, particles
from tracker.tracking.sparse.hypotheses.cues import EITHER_WAY, NAMES
from tracker.tracking.sparse.hypotheses.motion import AGILITY, BRANCH, JITTER, VX, WEIGHT
from tracker.tracking.sparse.networks import stored
from tracker.tracking.sparse.parameters import Parameters

POSE, PICTURE = pose_of((480, 480, 40, 40)), (9000.0, 9000.0, 1.0, 0.2)


def at_rest(count, seed=0):
    return motion.at_rest(POSE, np.random.default_rng(seed).random((count, motion.DRAWS)))


@given(st.integers(0, 999))
def test_a_state_is_a_kalman_filter(seed):
    rng, states = np.random.default_rng(seed), at_rest(1, seed)
    shift, push = (40 * states[0, [JITTER, AGILITY]]) ** 2
    move, mean = np.array([[1, 1], [0, 1.0]]), np.array([500, 0.0])
    covariance = np.diag([0, states[0, motion.SPEED_VARIANCE]])
    for _ in range(5):
        mean = move @ mean
        covariance = move @ (covariance + np.diag([shift, push])) @ move.T
        spread, pose = covariance[0, 0] + 2.0**2, POSE.copy()
        pose[0] = mean[0] + rng.uniform(-2, 2) * np.sqrt(spread)
        gain = covariance[0] / spread
        mean, covariance = (
            mean + gain * (pose[0] - mean[0]),
            covariance - np.outer(gain, gain) * spread,
        )
        states = motion.advance(states, 1.0, 1.0)
        motion.correct(states[0], pose, 0.05)
    assert states[0, [0, VX]] == pytest.approx(mean)


@given(st.lists(st.floats(0.005, 1), min_size=1, max_size=4), st.integers(4, 200))
def test_resampling_gives_each_branch_its_weight_however_light(masses, count):
    moved, masses = motion.advance(at_rest(count), 1.0, 1.0), np.divide(masses, sum(masses))
    particles.expect_visibility(moved, moved[:0], PICTURE, False)
    poses = POSE + np.arange(len(masses) - 1)[:, None] * (30.0, 0, 0, 0, 0)
    born = particles.resample(moved, poses, np.full(len(poses), 0.02), masses, PICTURE, 0.5)
    weights = [
        born[born[:, BRANCH] == b, WEIGHT].sum() for b in (*range(len(poses)), motion.HIDDEN)
    ]
    assert len(born) == count
    assert weights == pytest.approx(masses)


@pytest.mark.parametrize(("noise", "acceleration"), [(0.5, 0.0), (0.3, 2.0), (4.0, 0.0)])
def test_the_particles_learn_how_the_target_moves(noise, acceleration):
    """No one filter predicts all three: a steady target, an agile one and a shaken one."""
    rng, states, misses = np.random.default_rng(0), at_rest(96), []
    kicks, errors = rng.normal(size=(2, 150, 2))
    for place in 2000 + np.cumsum(np.cumsum(kicks * acceleration, 0) + 3, 0) + noise * errors:
        states = motion.diversify(
            states, states[:0], 1.0, PICTURE[:2], rng.random((96, motion.DRAWS))
        )
        states, pose = motion.advance(states, 1.0, 1.0), np.r_[place, POSE[2:]]
        particles.expect_visibility(states, states[:0], PICTURE, False)
        misses.append(particles.modes_of(states).strongest.pose[:2] - place)
        given = pose[None], np.array([0.02]), np.array([0.999, 0.001])
        states = particles.resample(states, *given, PICTURE, rng.random())
    assert np.std(misses[50:]) < 1.6 * (noise + acceleration)


@given(
    st.integers(0, 999),
    st.sampled_from([name for name in NAMES if name not in EITHER_WAY]),
    st.floats(0, 2),
    st.sampled_from(["detected", "undetected"]),
)
def test_a_better_match_is_never_less_likely(seed, name, gain, head):
    cues, weights = (
        np.random.default_rng(seed).normal(0, 0.3, len(NAMES)),
        stored.read(Parameters().likelihood),
    )
    better = cues + gain * (np.array(NAMES) == name)
    layers = weights[head + ".hidden"], weights[head + ".output"]
    before, after = (np.log(likelihood._ratios(each, *layers)) for each in (cues, better))
    assert (after >= before - 1e-9).all()


def test_trial_poses_have_exact_moments():
    for pattern in refining._patterns():
        assert pattern.mean(axis=0) == pytest.approx(np.zeros(5), abs=1e-12)
        assert pattern.T @ pattern / len(pattern) == pytest.approx(np.eye(5), abs=1e-9)


def test_the_weights_are_small_and_hold_no_pickle():
    files = Parameters().network, Parameters().likelihood
    assert sum(file.stat().st_size for file in files) < 3_000_000
    for file in files:
        with np.load(file, allow_pickle=False) as arrays:
            assert all(array.dtype.kind in "fiu" for array in arrays.values())
