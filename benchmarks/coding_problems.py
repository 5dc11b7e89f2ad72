"""The synthetic problems and image patches that the sparse-coding benchmarks share."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Result = TypeVar("Result")
NOISE = 0.01


@dataclass(frozen=True)
class Recovery:
    """The paper's test: noisy signals made from a few of 400 Gaussian atoms with 100 entries."""

    signals: NDArray[np.float64]
    atoms: NDArray[np.float64]
    truth: NDArray[np.float64]

    @classmethod
    def draw(cls, count: int, nonzeros: int, seed: int) -> "Recovery":
        random = np.random.default_rng([seed, nonzeros])
        atoms = unit_rows(random.normal(size=(400, 100)))
        truth = np.zeros((count, 400))
        truth[:, :nonzeros] = random.normal(size=(count, nonzeros))
        truth = random.permuted(truth, axis=1)
        return cls(truth @ atoms + random.normal(scale=NOISE, size=(count, 100)), atoms, truth)

    def error(self, codes: NDArray) -> float:
        return float(np.linalg.norm(codes - self.truth, axis=1).mean())


def unit_rows(rows: NDArray) -> NDArray:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def image_patches(folder: Path, count: int, size: int, seed: int) -> NDArray[np.float64]:
    """Grey patches from all over the folder's images, of mean 0 and length 1."""
    random, paths, found = np.random.default_rng(seed), sorted(folder.iterdir()), []
    for path in paths:
        windows = np.lib.stride_tricks.sliding_window_view(
            np.asarray(Image.open(path).convert("L")), (size, size)
        )
        rows, columns = random.integers(windows.shape[:2], size=(2 * count // len(paths) + 1, 2)).T
        found.append(windows[rows, columns].reshape(-1, size * size))
    patches = random.permutation(np.concatenate(found)).astype(float)
    patches -= patches.mean(axis=1, keepdims=True)
    return unit_rows(patches[patches.any(axis=1)][:count])


def objective(signals: NDArray, atoms: NDArray, codes: Any, lam: float) -> float:
    codes = codes.astype(float)
    misfit = signals - codes @ atoms.astype(float)
    return float((0.5 * np.vdot(misfit, misfit) + lam * abs(codes).sum()) / len(signals))


def timed(work: Callable[[], Result], repeats: int = 1) -> tuple[Result, float]:
    """The result and the least processor time, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return result, min(times)
