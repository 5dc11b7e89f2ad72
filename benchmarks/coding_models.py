"""Label-consistent and layered dictionaries against plain ones, and total variation.

python benchmarks/coding_models.py DATA/images/train
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from coding_problems import image_patches, timed, unit_rows
from numpy.typing import NDArray
from skimage.data import camera
from skimage.restoration import denoise_tv_chambolle
from sklearn.datasets import load_digits
from sklearn.model_selection import StratifiedKFold, StratifiedShuffleSplit
from threadpoolctl import threadpool_limits

from tracker.coding import (
    differences,
    encode_lasso,
    encode_omp,
    fit_classifier,
    learn_ksvd,
    learn_label_consistent,
    learn_layered,
    learn_online,
    recover_analysis,
)

Learner = Callable[..., NDArray]  # from signals, labels, a number of atoms and a coder, to atoms
PLAIN: list[Learner] = [
    lambda signals, _, size, coder: learn_ksvd(signals, size, coder, rounds=20),
    lambda signals, _, size, coder: learn_online(signals, size, coder, rounds=20),
]
LABELLED: list[Learner] = [
    lambda *problem: learn_label_consistent(*problem, consistency=0.1).atoms,
    lambda *problem: learn_label_consistent(*problem, consistency=1).atoms,
]


def tuned_accuracy(
    signals: NDArray, labels: NDArray, split: tuple, size: int, learners: list[Learner]
) -> float:
    """Test accuracy at the settings that cross-validate best on the training part."""

    def accuracies(train: NDArray, test: NDArray, learn: Learner, lam: float) -> Iterator[tuple]:
        coder = partial(encode_lasso, lam=lam, positive=True, workers=1)
        atoms = learn(signals[train], labels[train], size, coder)
        for ridge in (0.01, 0.1, 1):
            model = fit_classifier(signals[train], labels[train], atoms, coder, ridge=ridge)
            yield (learn, lam, ridge), (model.predict(signals[test]) == labels[test]).mean()

    training, totals = split[0], defaultdict(float)
    for inner, held in StratifiedKFold(3).split(training, labels[training]):
        for learn in learners:
            for lam in (0.03, 0.1, 0.3):
                for settings, accuracy in accuracies(training[inner], training[held], learn, lam):
                    totals[settings] += accuracy
    best = max(totals, key=totals.get)
    return dict(accuracies(*split, *best[:2]))[best]


def compare_labels() -> None:
    images, labels = load_digits(return_X_y=True)
    signals = unit_rows(images)
    splits = list(StratifiedShuffleSplit(10, test_size=0.3, random_state=1).split(signals, labels))
    print("| Atoms | Label-consistent, % | Plain | Lead ± standard error | Splits won / lost |")
    for size in (30, 100, 200):
        ours, plain = (
            100 * np.array([tuned_accuracy(signals, labels, s, size, learners) for s in splits])
            for learners in (LABELLED, PLAIN)
        )
        lead = ours - plain
        print(
            f"| {size} | {ours.mean():.2f} | {plain.mean():.2f} | {lead.mean():.2f} ± "
            f"{lead.std(ddof=1) / len(lead) ** 0.5:.2f} | {(lead > 0).sum()} / {(lead < 0).sum()} |"
        )


def planted_layers(count: int, seed: int) -> tuple[NDArray, NDArray, NDArray]:
    """Noisy signals of 3 atoms from 128, each of 3 base atoms from 32; the atoms; the base."""
    random = np.random.default_rng([17, seed])

    def scattered(values: NDArray, width: int) -> NDArray:
        return random.permuted(np.pad(values, ((0, 0), (0, width - values.shape[1]))), axis=1)

    base = unit_rows(random.normal(size=(32, 64)))
    weights = random.choice([-1, 1], (128, 3)) * random.uniform(0.5, 1.5, (128, 3))
    atoms = unit_rows(scattered(weights, 32) @ base)
    signals = scattered(random.normal(size=(count, 3)), 128) @ atoms
    return signals + random.normal(scale=0.02, size=signals.shape), atoms, base


def layer_figures(signals: NDArray, base_atoms: int, parts: int, *truth: NDArray) -> list[float]:
    """Held-out errors, layered and with as many numbers and atoms; then the shares recovered."""
    held_out, training = signals[:2000], signals[2000:]
    coder = partial(encode_omp, n_nonzero=3, workers=1)
    layers = learn_layered(training, 128, coder, base_atoms=base_atoms, parts=parts)
    numbers = layers.base.size + 2 * layers.mixtures.nnz  # a part is a weight and an index
    small, full = (
        learn_ksvd(training, size, coder, rounds=55)  # as often as the layers code the signals
        for size in (-(-numbers // signals.shape[1]), 128)
    )
    errors = [
        ((held_out - coder(held_out, atoms) @ atoms) ** 2).sum() / (held_out**2).sum()
        for atoms in (layers.atoms, small, full)
    ]
    pairs = zip((layers.atoms, layers.base), truth, strict=False)
    return errors + [(abs(found @ true.T).max(axis=0) > 0.98).mean() for found, true in pairs]


def compare_layers(images: Path) -> None:
    print("| Signals | Error, %: layered | As many numbers | As many atoms | Atoms found | Base |")
    for count in (1000, 10_000):
        planted = (planted_layers(count + 2000, seed) for seed in range(5))
        patches = (image_patches(images, count + 2000, 8, seed) for seed in range(5))
        runs = {
            "planted": [layer_figures(signals, 32, 3, *truth) for signals, *truth in planted],
            "patches": [layer_figures(signals, 32, 3) for signals in patches],
        }
        for name, figures in runs.items():
            means = " | ".join(f"{100 * mean:.1f}" for mean in np.mean(figures, axis=0))
            print(f"| {count} {name} | {means} |")


def compare_variation(lam: float = 0.1) -> None:
    """Our time to the objective that scikit-image has by default, and after many more steps."""
    noisy = camera() / 255 + np.random.default_rng(0).normal(scale=0.1, size=camera().shape)

    def objective(image: NDArray) -> float:
        down, across = (np.diff(image, axis=a, append=image.take([-1], a)) for a in (0, 1))
        return ((image - noisy) ** 2).sum() / 2 + lam * np.hypot(down, across).sum()

    def denoise(tolerance: float) -> NDArray:
        problem = noisy.reshape(1, -1), differences(noisy.shape), lam
        return recover_analysis(*problem, group=2, tolerance=tolerance).reshape(noisy.shape)

    print("| scikit-image's steps | Ours, s | Theirs | Ratio | Objectives | Largest difference |")
    tolerance = 0.1
    for name, settings in {"default": {}, "1000": {"eps": 0, "max_num_iter": 1000}}.items():
        peer, theirs = timed(partial(denoise_tv_chambolle, noisy, lam, **settings), 2)
        while objective(denoise(tolerance)) > objective(peer):
            tolerance /= 2
        image, ours = timed(partial(denoise, tolerance), 2)
        print(
            f"| {name} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f}× "
            f"| {objective(image):.2f} / {objective(peer):.2f} | {abs(image - peer).max():.4f} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path, help="a folder of photographs")
    parser.add_argument("--only", choices=["labels", "layers", "variation"])
    arguments = parser.parse_args()
    if arguments.only in (None, "labels"):
        compare_labels()
    if arguments.only in (None, "layers"):
        compare_layers(arguments.images)
    if arguments.only in (None, "variation"):
        compare_variation()


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
