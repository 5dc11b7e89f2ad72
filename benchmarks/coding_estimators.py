"""The estimators against scikit-learn's own, in processor time on one thread.

python benchmarks/coding_estimators.py DATA/images/train
"""

import argparse
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from coding_problems import Recovery, image_patches, objective, timed, unit_rows
from numpy.typing import NDArray
from sklearn.datasets import load_digits
from sklearn.decomposition import MiniBatchDictionaryLearning, SparseCoder
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from tracker.coding.estimators import DictionaryLearner, LassoCoder, OmpCoder

LAM = 0.15


def compare_coders(name: str, signals: NDArray, atoms: NDArray, nonzeros: int, lam: float) -> None:
    """Both return dense codes. The peer's lasso is the quicker of its two."""
    peer = partial(SparseCoder, atoms, transform_n_nonzero_coefs=nonzeros, transform_alpha=lam)
    omp = OmpCoder(atoms, n_nonzero=nonzeros, order_recursive=False, workers=1)
    races = {
        "OMP": (0, omp, ["omp"]),
        "lasso": (lam, LassoCoder(atoms, lam=lam, workers=1), ["lasso_cd", "lasso_lars"]),
    }
    for coder, (weight, model, algorithms) in races.items():
        models = [model, *(peer(transform_algorithm=algorithm) for algorithm in algorithms)]
        repeats = 3 if len(signals) > 100 else 10
        (codes, ours), *runs = (
            timed(partial(each.fit(signals).transform, signals), repeats) for each in models
        )
        peer_codes, theirs = min(runs, key=lambda run: run[1])
        results = (f"{objective(signals, atoms, c, weight):.7f}" for c in (codes, peer_codes))
        print(
            f"| {coder} | {len(signals)} {name} | {1000 * ours:.1f} | {1000 * theirs:.1f} "
            f"| {theirs / ours:.1f}× | {' / '.join(results)} |"
        )


def compare_learning(name: str, signals: NDArray, size: int, passes: int) -> None:
    """The time to reach the held-out objective of each of the peer's two solvers."""
    held_out, training = np.split(signals, [len(signals) // 5])
    coder = LassoCoder(lam=LAM, workers=1)

    def score(atoms: NDArray) -> float:
        codes = LassoCoder(atoms, lam=LAM).fit_transform(held_out)
        return objective(held_out, atoms, codes, LAM)

    for algorithm in ("cd", "lars"):
        peer = MiniBatchDictionaryLearning(
            size, alpha=LAM, max_iter=passes, fit_algorithm=algorithm, random_state=0
        )
        theirs = timed(partial(peer.fit, training))[1]
        goal = score(peer.components_)
        for rounds in range(1, 100):
            model = DictionaryLearner(size, coder, rounds=rounds, batch_size=peer.batch_size)
            ours = timed(partial(model.fit, training), 2)[1]
            if score(model.components_) <= goal or ours > theirs:
                break
        print(
            f"| {len(training)} {name} | {algorithm}, {peer.n_iter_:.0f} | {ours:.3f} "
            f"| {theirs:.2f} | {theirs / ours:.1f}× | {score(model.components_):.5f} / {goal:.5f} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path, help="a folder of photographs")
    parser.add_argument("--only", choices=["coders", "learning"])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)  # the objectives are printed
    patches = image_patches(arguments.images, 25_000, 8, seed=0)
    made = Recovery.draw(25_000, 10, seed=0)
    if arguments.only != "learning":
        atoms = DictionaryLearner(256, LassoCoder(lam=LAM), rounds=2).fit(patches[5000:])
        print("| Coder | Signals | Ours, ms | Theirs | Ratio | Objective, ours / theirs |")
        for count in (1, 100, 2000):
            compare_coders("64×256", patches[:count], atoms.components_, 8, LAM)
            compare_coders("100×400", made.signals[:count], made.atoms, 10, 0.05)
    if arguments.only != "coders":
        print("| Signals | Their solver, passes | Ours, s | Theirs | Ratio | Held out |")
        digits = np.random.default_rng(0).permutation(unit_rows(load_digits().data))
        compare_learning("digits, 64×100", digits, 100, passes=10)
        compare_learning("64×256", patches, 256, passes=2)
        compare_learning("100×400", unit_rows(made.signals), 400, passes=2)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
