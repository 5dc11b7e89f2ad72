"""Redraw the paper's Figs. 1 to 5 and its super-resolution comparison, and print their numbers.

python benchmarks/paper_figures.py DATA/images -o figures
The folder holds train/, girl.bmp and set5/.
"""

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from coding_problems import Recovery, image_patches, timed
from matplotlib.axis import Axis
from numpy.typing import NDArray
from paper_figures_rivals import NeighbourEmbedding, lars, olshausen
from PIL import Image
from restore_scores import luma_scores, shrunk, upscaling_sets
from threadpoolctl import threadpool_limits

from tracker import restore
from tracker.charts.figures import figure_file
from tracker.coding import encode_combined, encode_lasso, encode_omp, learn_dual

RUNS = 100
ALGORITHM_1 = partial(encode_combined, start="zero", workers=1)
LAMS = [0.002, 0.005, 0.01, 0.02, 0.05]
# Each method takes signals, atoms and one setting, which is chosen from its list.
METHODS: dict[str, tuple[Callable[..., Any], list[float]]] = {
    "OMP": (
        lambda y, d, bound: encode_omp(y, d, max_error=bound, order_recursive=False),
        [0.007, 0.008, 0.009, 0.01, 0.011, 0.012],
    ),
    "LARS": (lars, [0.01, 0.02]),
    "Feature sign": (encode_lasso, LAMS),
    "Coordinate descent": (partial(ALGORITHM_1, gamma=1), LAMS),
    "Olshausen": (olshausen, [0.001, 0.004]),
    "Algorithm 1, λ 0.05": (ALGORITHM_1, [0.05]),
    "Algorithm 1": (ALGORITHM_1, LAMS),
    "Firm start and refit": (
        partial(encode_combined, gamma=0.87, start="firm", refit=True),
        [0.005],
    ),
}


def plain_log(axis: Axis) -> None:
    """A logarithmic axis with its ticks as plain numbers."""
    axis.axes.set(**{f"{axis.axis_name}scale": "log"})
    axis.set_major_formatter("{x:g}")


def error(problem: Recovery, method: Callable[..., Any], *settings: float) -> float:
    return problem.error(method(problem.signals, problem.atoms, *settings))


def sweeps(_images: Path, folder: Path) -> None:
    lams, gammas = np.geomspace(0.001, 0.2, 15), np.linspace(0, 1, 21)
    for name, label, values, settings in (
        ("fig1", "λ, with γ = 0.9", lams, [(lam, 0.9) for lam in lams]),
        ("fig2", "γ, with λ = 0.05", gammas, [(0.05, gamma) for gamma in gammas]),
    ):
        with figure_file(folder / f"{name}.png", (4.5, 3)) as figure:
            axes = figure.subplots()
            for nonzeros in (10, 20):
                problem = Recovery.draw(RUNS, nonzeros, seed=1)
                errors = [error(problem, ALGORITHM_1, *setting) for setting in settings]
                axes.plot(values, errors, marker=".", label=f"{nonzeros} non-zeros")
                best = values[np.argmin(errors)]
                print(f"{name}, {nonzeros} non-zeros: {min(errors):.3f} at {label[0]} = {best:.2g}")
            axes.set(xlabel=label, ylabel="Mean ‖x̂ − x‖")
            if values is lams:
                plain_log(axes.xaxis)
            axes.set_ylim(bottom=0)
            axes.legend()


def recovery(_images: Path, folder: Path) -> None:
    """Settings are tuned for each number of non-zeros, on other problems than those scored."""
    counts, results = (10, 20, 30, 40), np.empty((len(METHODS), 4, 2))
    for row, (name, (method, settings)) in zip(results, METHODS.items(), strict=True):
        for cell, nonzeros in zip(row, counts, strict=True):
            tuning = Recovery.draw(8 if method in (lars, olshausen) else RUNS, nonzeros, seed=2)
            best = min(settings, key=partial(error, tuning, method))
            test = Recovery.draw(RUNS, nonzeros, seed=3)
            cell[:] = timed(partial(error, test, method, best))
        row[:, 1] *= 1000 / RUNS
        print(f"| {name} | " + " | ".join(f"{e:.3f} ({ms:.2g} ms)" for e, ms in row) + " |")
    for name, label, column in (("fig3", "Mean ‖x̂ − x‖", 0), ("fig4", "ms for each signal", 1)):
        with figure_file(folder / f"{name}.png", (6.4, 3.2)) as figure:
            axes = figure.subplots()
            for method_name, row, marker in zip(METHODS, results, "osxv^dP*", strict=True):
                axes.plot(counts, row[:, column], marker=marker, label=method_name)
            axes.set(xlabel="Non-zeros", ylabel=label, xticks=counts)
            plain_log(axes.yaxis)
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def sparsity(images: Path, folder: Path) -> None:
    """Error against sparsity on 3×3 patches, each penalty with 256 atoms learned under it."""
    training, test = np.split(image_patches(images / "train", 12_000, 3, seed=0), [10_000])
    with figure_file(folder / "fig5.png", (4.5, 3)) as figure:
        axes = figure.subplots()
        for name, coder, own, lams in (
            ("Lasso", encode_lasso, 0.1, [1e-4, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 0.7]),
            ("Combined, γ = 0.9", ALGORITHM_1, 0.3, [1e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3]),
        ):
            atoms, points = learn_dual(training, 256, partial(coder, lam=own)), []
            for lam in lams:
                codes = coder(test, atoms, lam)
                points.append((codes.nnz / len(test), ((test - codes @ atoms) ** 2).sum(1).mean()))
                print(
                    f"fig5, {name}, λ {lam}: {points[-1][0]:.2f} atoms, error {points[-1][1]:.2g}"
                )
            axes.plot(*np.transpose(points), marker=".", label=name)
        axes.set(xlabel="Atoms for each patch", ylabel="Mean ‖y − Dx‖²")
        plain_log(axes.yaxis)
        axes.legend()


def _enlargers(training: Sequence[NDArray]) -> dict[str, Callable[[NDArray], NDArray]]:
    """The paper's four, with its 100,000 pairs and 1024 atoms, then the other coders."""

    def bicubic(small: NDArray) -> NDArray:
        size = 3 * small.shape[1], 3 * small.shape[0]
        return np.array(Image.fromarray(small).resize(size, Image.Resampling.BICUBIC))

    found = {"Bicubic": bicubic, "LLE": NeighbourEmbedding(training, 3, 100_000)}
    for name, coder in (
        ("Lasso, λ 0.2", restore.Coder("lasso", 0.2)),
        ("Combined, λ 0.3, γ 0.9", restore.Coder("combined", 0.3, 0.9)),
        ("Combined, λ 0.2, γ 0.99", restore.Coder("combined", 0.2, 0.99)),
        ("OMP, 3 atoms", restore.Coder("omp")),
    ):
        model = restore.train_upscaler(training, 3, samples=100_000, coder=coder)
        found[name] = partial(restore.upscale, model=model, back_projections=0)
    return found | {"Shipped model": partial(restore.upscale, scale=3, back_projections=0)}


def _back_projected(large: NDArray, small: NDArray) -> NDArray:
    channels = list(np.moveaxis(large, 2, 0).astype(np.float32))
    for channel, target in zip(channels, np.moveaxis(small, 2, 0), strict=True):
        restore.upscaling.back_project(channel, target, restore.upscaling.BACK_PROJECTIONS)
    return np.rint(np.dstack(channels)).clip(0, 255)


def super_resolution(images: Path, folder: Path) -> None:
    enlargers = _enlargers([restore.read_picture(p).pixels for p in sorted(images.glob("train/*"))])
    print("| Method | girl | with back-projection | Set5 | with back-projection |")
    for name, enlarge in enlargers.items():
        cells = []
        for paths, shave in upscaling_sets(images, 3).values():
            scores = []
            for truth, small in (shrunk(path, 3) for path in paths):
                large = enlarge(small)
                scores.append(
                    [luma_scores(truth, i, shave) for i in (large, _back_projected(large, small))]
                )
            cells += [f"{db:.2f} / {ssim:.4f}" for db, ssim in np.mean(scores, axis=0)]
        print(f"| {name} | {' | '.join(cells)} |")
    truth, small = shrunk(images / "girl.bmp", 3)
    panels = {"Original": truth} | {name: enlarge(small) for name, enlarge in enlargers.items()}
    with figure_file(folder / "super-resolution.png", (8, 4.8)) as figure:
        for axes, (name, pixels) in zip(figure.subplots(2, 4).flat, panels.items(), strict=True):
            axes.imshow(pixels[60:190, 100:230], interpolation="nearest")
            score = "" if pixels is truth else f"{luma_scores(truth, pixels, 0)[0]:.2f} dB"
            axes.set_title(f"{name}\n{score}")
            axes.set_axis_off()


def main() -> None:
    parts = {part.__name__: part for part in (sweeps, recovery, sparsity, super_resolution)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True, help="a folder for the figures")
    parser.add_argument("--only", choices=list(parts))
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    for name, part in parts.items():
        if arguments.only in (None, name):
            part(arguments.images, arguments.output)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
