import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracker.tracking.particles import ANGLE, ParticleFilter, X, box_of, pose_of, sides_of

SIGMAS = np.array([4, 2, 0.1, 0.01, 0.0])


def numbered(count):
    particles = ParticleFilter(np.zeros(5), count, np.random.default_rng(0))
    particles.poses[:, X] = np.arange(count)
    return particles


@given(st.tuples(*[st.floats(-1e3, 1e3)] * 2, *[st.floats(0.01, 1e3)] * 2))
def test_a_box_survives_becoming_a_pose(box):
    assert box_of(pose_of(box)) == pytest.approx(box, abs=1e-9)


def test_a_quarter_turn_trades_width_and_height_about_the_centre():
    pose = pose_of((10, 20, 40, 10))
    pose[ANGLE] = math.pi / 2
    assert sides_of(pose) == pytest.approx((40, 10))
    assert box_of(pose) == pytest.approx((25, 5, 10, 40))


def test_moves_have_the_given_spread():
    particles = numbered(5000)
    particles.gather(np.ones(5))
    particles.move(SIGMAS)
    assert particles.poses.std(axis=0) == pytest.approx(SIGMAS, rel=0.05)


def test_weights_survive_huge_and_infinite_log_likelihoods():
    particles = numbered(3)
    particles.weigh(np.array([-1e6, -np.inf, -1e6 + math.log(3)]))
    assert particles.weights == pytest.approx([0.25, 0, 0.75])
    assert particles.best() == 2
    assert particles.mean()[X] == pytest.approx(1.5)


@given(st.lists(st.floats(-30, 0), min_size=1, max_size=40))
def test_resampling_copies_each_particle_within_one_of_its_due(log_likelihoods):
    count = len(log_likelihoods)
    particles = numbered(count)
    particles.weigh(np.array(log_likelihoods))
    due = count * particles.weights
    particles.resample()
    copies = np.bincount(particles.poses[:, X].astype(int), minlength=count)
    assert abs(copies - due).max() < 1 + 1e-9
    assert particles.weights == pytest.approx(np.full(count, 1 / count))
