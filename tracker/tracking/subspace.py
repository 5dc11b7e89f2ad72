"""Linear algebra on patches. BLAS would start threads at these sizes, which only spin."""

import numpy as np
from numpy.typing import NDArray

from tracker.kernels.jit import kernel
from tracker.tracking.base import Floats

# Directions with less than this share of the energy are rounding noise.
MIN_ENERGY_SHARE = 1e-6


def principal_axes(rows: Floats) -> tuple[Floats, Floats]:
    """The singular values of a few long rows, largest first, and an orthonormal row for each."""
    wide = rows.astype(np.float64)
    energies, mixtures = np.linalg.eigh(np.einsum("ik,jk->ij", wide, wide))
    kept = np.flatnonzero(energies > MIN_ENERGY_SHARE * energies.sum())[::-1]
    lengths = np.sqrt(energies[kept])
    axes = np.einsum("ij,ik->jk", mixtures[:, kept] / lengths, wide)
    return lengths.astype(np.float32), axes.astype(np.float32, order="C")


@kernel
def dot_products(first: Floats, second: Floats) -> Floats:
    """first @ second.T, four rows at a time so that each load of `second` is used four times."""
    products = np.empty((len(first), len(second)), np.float32)
    last = len(first) - 1
    for n0 in range(0, len(first), 4):
        n1, n2, n3 = min(n0 + 1, last), min(n0 + 2, last), min(n0 + 3, last)
        row0, row1, row2, row3 = first[n0], first[n1], first[n2], first[n3]
        for j in range(len(second)):
            other = second[j]
            sum0 = sum1 = sum2 = sum3 = np.float32(0)
            for i in range(len(other)):
                sum0 += row0[i] * other[i]
                sum1 += row1[i] * other[i]
                sum2 += row2[i] * other[i]
                sum3 += row3[i] * other[i]
            products[n0, j], products[n1, j] = sum0, sum1
            products[n2, j], products[n3, j] = sum2, sum3
    return products


@kernel
def squared_residuals(patches: Floats, origin: Floats, axes: Floats) -> Floats:
    """Each patch's squared distance from `origin` plus the span of orthonormal `axes`."""
    residuals = np.empty(len(patches), np.float32)
    block = np.empty((4, len(origin)), np.float32)  # small enough to stay in the fastest cache
    for start in range(0, len(patches), len(block)):
        count = min(len(block), len(patches) - start)
        for n in range(count):
            patch, offset, energy = patches[start + n], block[n], np.float32(0)
            for i in range(len(origin)):
                offset[i] = difference = patch[i] - origin[i]
                energy += difference * difference
            residuals[start + n] = energy
        coordinates = dot_products(block[:count], axes)
        for n in range(count):
            for j in range(len(axes)):
                residuals[start + n] -= coordinates[n, j] * coordinates[n, j]
    return residuals


@kernel
def normalise(patches: Floats) -> NDArray[np.bool_]:
    """Make each patch zero-mean and unit-norm, in place. Returns which are flat, and so zero."""
    flat = np.empty(len(patches), np.bool_)
    for n in range(len(patches)):
        patch = patches[n]
        total = energy = np.float32(0)
        for i in range(len(patch)):
            total += patch[i]
        mean = total / np.float32(len(patch))
        for i in range(len(patch)):
            energy += (patch[i] - mean) * (patch[i] - mean)
        flat[n] = energy < 1e-8
        scale = np.float32(0 if flat[n] else 1 / np.sqrt(energy))
        for i in range(len(patch)):
            patch[i] = (patch[i] - mean) * scale
    return flat
