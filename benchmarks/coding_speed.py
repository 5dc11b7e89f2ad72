"""The coders and online learning against SPAMS, per processor second on one thread.

python benchmarks/coding_speed.py DATA/images/train

Times include the input checks and the Gram matrix. 64×256 is coded with 8 non-zeros or λ = 0.15,
and 100×400 with 10 non-zeros or λ = 0.05. The mean objectives agree with SPAMS's to 7 decimals,
except for OMP on float32 patches, where near-ties fall differently and change the error by 0.003%.
Learning takes batches of 512 signals of length 1, with λ = 0.15.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import spams
from coding_problems import Recovery, image_patches, objective, timed
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from tracker.coding import encode_combined, encode_lasso, encode_omp, learn_online

SIGNALS = 20_000
BATCH = 512


def compare_coders(signals: NDArray, atoms: NDArray, nonzeros: int, lam: float) -> None:
    name = f"{atoms.shape[1]}×{len(atoms)} {signals.dtype}"
    peer = {"X": signals.T, "D": atoms.T, "numThreads": 1}
    # Without eps, SPAMS's float32 OMP returns zeros.
    races: dict[str, tuple[float, Callable[[], Any], Callable[[], Any]]] = {
        "OMP": (
            0,
            partial(encode_omp, signals, atoms, nonzeros, workers=1),
            lambda: spams.omp(**peer, L=nonzeros, eps=0.0).T,
        ),
        "lasso": (
            lam,
            partial(encode_lasso, signals, atoms, lam, workers=1),
            lambda: spams.lasso(**peer, lambda1=lam, mode=2).T,
        ),
    }
    for coder, (weight, *runners) in races.items():
        runs = [[timed(run) for run in runners] for _ in range(4)]  # interleaved, for fairness
        ours, theirs = (SIGNALS / min(run[side][1] for run in runs) / 1000 for side in (0, 1))
        results = " / ".join(f"{objective(signals, atoms, c, weight):.7f}" for c, _ in runs[0])
        print(
            f"| {coder} | {name} | {ours:.0f} | {theirs:.0f} | {ours / theirs:.1f}× | {results} |"
        )
    for start in ("zero", "continuation"):
        run = partial(encode_combined, signals, atoms, lam, start=start, workers=1)
        print(f"| combined, {start} | {name} | {SIGNALS / timed(run, 2)[1] / 1000:.0f} | | | |")


def compare_learning(signals: NDArray, atom_count: int, lam: float) -> None:
    """The time to reach what SPAMS reaches in a short run and in a long one."""
    held_out, training = signals[:5000], signals[5000:]
    coder = partial(encode_lasso, lam=lam, workers=1)

    def score(atoms: NDArray) -> float:
        return objective(held_out, atoms, coder(held_out, atoms), lam)

    def learn(batches: int) -> NDArray:
        random = np.random.default_rng(0)
        stream = (training[random.integers(len(training), size=BATCH)] for _ in range(batches))
        return learn_online(stream, atom_count, coder, batch_size=BATCH)

    learn(2)
    batches = 8
    for peer_batches in (50, 300):
        settings = {"K": atom_count, "lambda1": lam, "batchsize": BATCH, "iter": peer_batches}
        run = partial(spams.trainDL, training.T, **settings, numThreads=1, verbose=False)
        peer_atoms, theirs = timed(run)
        goal = score(peer_atoms.T)
        while True:
            atoms, ours = timed(partial(learn, batches))
            if score(atoms) <= goal or ours > theirs:
                break
            batches = round(batches * 1.25)
        print(
            f"| {signals.shape[1]}×{atom_count} {signals.dtype} | {peer_batches} | {ours:.2f} "
            f"| {theirs:.2f} | {theirs / ours:.1f}× | {score(atoms):.5f} / {goal:.5f} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path, help="a folder of photographs")
    parser.add_argument("--only", choices=["coders", "learning"])
    arguments = parser.parse_args()
    patches = image_patches(arguments.images, 105_000, 8, seed=0)
    made = Recovery.draw(105_000, 10, seed=0)
    if arguments.only != "learning":
        atoms = learn_online(patches[SIGNALS:], 256, partial(encode_lasso, lam=0.15))
        print("| Coder | Problem | Ours, 1000/s | SPAMS | Ratio | Objective, ours / SPAMS |")
        for real in (np.float64, np.float32):
            compare_coders(patches[:SIGNALS].astype(real), atoms.astype(real), 8, 0.15)
            compare_coders(made.signals[:SIGNALS].astype(real), made.atoms.astype(real), 10, 0.05)
    if arguments.only != "coders":
        print("| Problem | SPAMS's batches | Ours, s | SPAMS | Ratio | Held out, ours / SPAMS |")
        unit_signals = made.signals / np.linalg.norm(made.signals, axis=1, keepdims=True)
        for real in (np.float64, np.float32):
            compare_learning(patches.astype(real), 256, 0.15)
            compare_learning(unit_signals.astype(real), 400, 0.15)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
