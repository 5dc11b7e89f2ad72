from functools import partial

import numpy as np
import pytest

from tests.coding.problems import planted_problem, share_found, unit
from tracker import InputError
from tracker.coding import encode_omp, learn_ksvd, learn_layered

OMP = partial(encode_omp, n_nonzero=3)


def test_both_planted_layers_are_found_and_beat_one_layer_of_as_many_numbers():
    random = np.random.default_rng(0)
    base = unit(random.normal(size=(20, 40)))
    weights = random.choice([-1, 1], (80, 3)) * random.uniform(0.5, 1.5, (80, 3))
    atoms = unit(random.permuted(np.pad(weights, ((0, 0), (0, 17))), axis=1) @ base)
    codes = planted_problem(1, 3000, 40, 80, 3)[2]
    unseen, signals = np.split(codes @ atoms + random.normal(scale=0.01, size=(3000, 40)), [500])
    layers = learn_layered(signals, 80, OMP, base_atoms=20, parts=3)
    assert share_found(layers.base, base) >= 0.9
    assert share_found(layers.atoms, atoms) >= 0.8
    flat = learn_ksvd(signals, (20 * 40 + 2 * 80 * 3) // 40, OMP, rounds=55)
    ours, theirs = (((unseen - OMP(unseen, a) @ a) ** 2).sum() for a in (layers.atoms, flat))
    assert ours < theirs / 2


@pytest.mark.parametrize("rounds", [1, 6])
@pytest.mark.parametrize("count", [2, 100])
def test_the_layers_keep_their_form_and_precision_and_a_seed_repeats(count, rounds):
    signals = planted_problem(0, count, 8, 10, 2)[0].astype(np.float32)
    layers, again = (
        learn_layered(signals, 12, OMP, base_atoms=6, parts=2, rounds=rounds) for _ in range(2)
    )
    assert (layers.base.shape, layers.mixtures.shape) == ((6, 8), (12, 6))
    assert np.count_nonzero(layers.mixtures.toarray(), axis=1).max() <= 2
    assert layers.atoms.dtype == np.float32
    np.testing.assert_allclose(np.linalg.norm(layers.atoms, axis=1), 1, rtol=1e-5)
    np.testing.assert_array_equal(layers.atoms, again.atoms)


def test_blank_signals_give_finite_layers():
    layers = learn_layered(np.zeros((5, 4)), 6, OMP, base_atoms=3, parts=2, rounds=2)
    assert np.isfinite(layers.atoms).all()


def test_more_parts_than_base_atoms_are_refused():
    with pytest.raises(InputError, match="parts must be a whole number from 1 to 3"):
        learn_layered(np.eye(4), 6, OMP, base_atoms=3, parts=4)
