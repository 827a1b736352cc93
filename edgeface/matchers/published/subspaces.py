"""Kernel PCA and the regularised discriminant."""

import numpy as np

from edgeface.matchers.published.layers import Labels, PowerKernel, Project, Rows


def kernel_pca(x: Rows, power: float, whitening: float = 0.0) -> tuple[PowerKernel, Project]:
    """A fractional power is no true kernel, so only its positive eigenvalues are kept."""
    kernel = PowerKernel(x, power)
    gram = kernel(x).astype(np.float64)
    centring = np.eye(len(x)) - 1 / len(x)
    values, vectors = np.linalg.eigh(centring @ gram @ centring)
    positive = values > values.max() * 1e-3
    kept = values[positive]
    axes = centring @ vectors[:, positive] / (kept**0.5 * (kept + kept.mean() * 0.1) ** whitening)
    return kernel, Project(gram.mean(0), axes)


def discriminant(x: Rows, labels: Labels, shrinkage: float, most_axes: int = 200) -> Project:
    """Damps the directions in which one person's photos vary.

    It keeps more axes than it has people, so that someone enrolled after the fit has room too.
    """
    mean = x.mean(0)
    _, sizes, axes = np.linalg.svd(x - mean, full_matrices=False)
    axes = axes[sizes > sizes[0] * 1e-5][:most_axes].T
    reduced = (x - mean) @ axes
    centres = np.array([reduced[labels == person].mean(0) for person in range(labels.max() + 1)])
    within = (reduced - centres[labels]).T @ (reduced - centres[labels]) / len(x)
    values, vectors = np.linalg.eigh(within)
    return Project(mean, axes @ vectors / np.sqrt(values + shrinkage * reduced.var(0).mean()))
