"""Linear discriminant analysis that chooses its own shrinkage.

Plain LDA overfits when there are nearly as many features as rows; Ledoit-Wolf shrinkage erases
the small directions that separate collinear data such as spectra. Neither is a fair baseline, so
`auto` tries a range by cross-validation inside the training rows. Wide data is first rotated into
the span of its rows, so no d × d matrix is formed. With shrinkage 0 this is R's `MASS::lda`.
"""

import numpy as np
from scipy.special import softmax

from pcalab.api import Array

CANDIDATES = (0.0, 1e-4, 1e-3, 0.01, 0.03, 0.1, 0.3, 0.6, 0.9, 1.0)
INNER_FOLDS = 5
RIDGE = 1e-10  # lets a direction with no spread inside the classes be the best, not an error


class Lda:
    """Shrinks the within-class correlation matrix towards the identity."""

    def __init__(self, shrinkage: float | str = "auto"):
        self.shrinkage = shrinkage

    def fit(self, x: Array, y: Array, groups: Array | None = None) -> "Lda":
        self.classes, y = np.unique(y, return_inverse=True)
        self.mean = x.mean(axis=0)
        z = x - self.mean
        total = z.std(axis=0)
        within = (z - _class_means(z, y)[y]).std(axis=0)
        varies = total > 1e-15 * np.abs(self.mean)
        weight = varies / np.where(varies, np.maximum(within, 1e-3 * total), 1)
        z *= weight
        span = row_span(z) if z.shape[1] > len(z) else None
        z = z if span is None else z @ span
        if isinstance(self.shrinkage, str):
            self.shrinkage = _choose(z, y, groups)

        fitted = _Scatter(z, y)
        root = fitted.inverse_variances(self.shrinkage) ** 0.5
        means = fitted.means * root
        between = (means - fitted.priors @ means) * np.sqrt(fitted.priors)[:, np.newaxis]
        rotation = np.linalg.svd(between, full_matrices=False)[2][: len(self.classes) - 1].T
        axes = (fitted.vectors * root) @ rotation
        self.axes = weight[:, np.newaxis] * (axes if span is None else span @ axes)
        self.centres, self.priors = means @ rotation, fitted.priors
        return self

    def transform(self, x: Array) -> Array:
        """Coordinates on the discriminant axes, best first."""
        return (x - self.mean) @ self.axes

    def predict(self, x: Array) -> Array:
        return self.classify(self.transform(x))

    def predict_proba(self, x: Array) -> Array:
        return self.probabilities(self.transform(x))

    def probabilities(self, coordinates: Array) -> Array:
        return softmax(_log_odds(coordinates, self.centres, self.centres, self.priors), axis=1)

    def classify(self, coordinates: Array) -> Array:
        scores = _log_odds(coordinates, self.centres, self.centres, self.priors)
        return self.classes[scores.argmax(axis=1)]


def row_span(z: Array) -> Array:
    """Orthonormal columns that span the rows of a wide matrix."""
    values, vectors = np.linalg.eigh(z @ z.T)
    keep = values > 1e-13 * values[-1]
    if not keep.any():
        return np.eye(z.shape[1], 1)
    return z.T @ (vectors[:, keep] / np.sqrt(values[keep]))


class _Scatter:
    """The pooled within-class covariance, diagonalised once for every shrinkage."""

    def __init__(self, z: Array, y: Array):
        means = _class_means(z, y)
        residual = z - means[y]
        covariance = residual.T @ residual / max(len(z) - len(means), 1)
        self.values, self.vectors = np.linalg.eigh(covariance)
        self.means, self.priors = means @ self.vectors, np.bincount(y) / len(y)

    def inverse_variances(self, shrinkage: float) -> Array:
        return 1 / ((1 - shrinkage) * np.maximum(self.values, 0) + shrinkage + RIDGE)


def _class_means(z: Array, y: Array) -> Array:
    members = y == np.arange(y.max() + 1)[:, np.newaxis]
    return members @ z / members.sum(axis=1, keepdims=True)


def _log_odds(points: Array, means: Array, weighted_means: Array, priors: Array) -> Array:
    return points @ weighted_means.T - 0.5 * (means * weighted_means).sum(axis=1) + np.log(priors)


def _choose(z: Array, y: Array, groups: Array | None) -> float:
    """The candidate with the best Brier score, which is less noisy than accuracy."""
    fold = np.empty(len(y), int)
    fold[np.argsort(y, kind="stable")] = np.arange(len(y)) % INNER_FOLDS
    if groups is not None and len(set(groups)) > 1:
        fold = np.unique(groups, return_inverse=True)[1] % INNER_FOLDS
    losses = np.zeros(len(CANDIDATES))
    for held_out in (fold == i for i in np.unique(fold)):
        classes, inner = np.unique(y[~held_out], return_inverse=True)
        if len(classes) < 2:
            continue
        fitted = _Scatter(z[~held_out], inner)
        points, truth = z[held_out] @ fitted.vectors, y[held_out, np.newaxis] == classes
        for i, shrinkage in enumerate(CANDIDATES):
            weighted = fitted.means * fitted.inverse_variances(shrinkage)
            odds = _log_odds(points, fitted.means, weighted, fitted.priors)
            losses[i] += np.square(softmax(odds, axis=1) - truth).sum()
    # Where several classify perfectly, the middle one is the furthest from either failure.
    best = np.flatnonzero(losses <= losses.min() + 1e-3)
    return CANDIDATES[best[len(best) // 2]]
