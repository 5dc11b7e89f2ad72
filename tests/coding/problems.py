"""Small problems, and answers worked out without the solvers."""

import numpy as np
from hypothesis import strategies as st

seeds = st.integers(0, 2**32 - 1)


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def random_problem(seed, count=4, length=12, atom_count=20, lengths=(0.2, 5)):
    random = np.random.default_rng(seed)
    atoms = unit(random.normal(size=(atom_count, length)))
    return random.normal(size=(count, length)), atoms * random.uniform(*lengths, (atom_count, 1))


def planted_problem(seed, count, length, atom_count, nonzeros, noise=0.0):
    """Signals, unit atoms and the codes that made the signals."""
    random = np.random.default_rng(seed)
    atoms = unit(random.normal(size=(atom_count, length)))
    codes = np.zeros((count, atom_count))
    codes[:, :nonzeros] = random.normal(size=(count, nonzeros))
    codes = random.permuted(codes, axis=1)
    return codes @ atoms + noise * random.normal(size=(count, length)), atoms, codes


def share_found(atoms, truth):
    return (np.abs(unit(atoms) @ truth.T).max(axis=0) > 0.98).mean()


def objective(signals, atoms, codes, lam, gamma=1.0):
    codes = codes.toarray() if hasattr(codes, "toarray") else codes
    codes = codes.astype(float)
    penalty = gamma * np.abs(codes).sum(axis=-1) + (1 - gamma) * (codes != 0).sum(axis=-1)
    return 0.5 * ((signals - codes @ atoms) ** 2).sum(axis=-1) + lam * penalty


def best_single_gain(signal, atoms, code, lam, gamma, positive=False):
    """The most that changing one coefficient can lower the objective.

    The objective is a parabola on each side of zero, so zero and the two vertices are all that
    need trying.
    """
    signal, atoms, code = (np.asarray(part, float) for part in (signal, atoms, code))
    trials = [code]
    for j in np.flatnonzero(atoms.any(axis=1)):
        pull = atoms[j] @ (signal - code @ atoms + code[j] * atoms[j])
        for value in (0, pull - lam * gamma, pull + lam * gamma):
            if value >= 0 or not positive:
                trials.append(code.copy())
                trials[-1][j] = value / (atoms[j] @ atoms[j])
    values = objective(signal, atoms, np.array(trials), lam, gamma)
    return values[0] - values.min()
