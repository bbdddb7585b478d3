"""Linear discriminant analysis that chooses its own shrinkage.

Plain LDA overfits when there are nearly as many features as rows; Ledoit-Wolf shrinkage erases
the small directions that separate collinear data such as spectra. Neither is a fair baseline, so
`auto` tries a range by cross-validation inside the training rows. Wide data is first rotated into
the span of its rows, so no d × d matrix is formed. With shrinkage 0 this is R's `MASS::lda`.
"""

import numpy as np
import scipy

from pcalab.api import Array, slices

from .threads import side_by_side

CANDIDATES = (0.0, 1e-4, 1e-3, 0.01, 0.03, 0.1, 0.3, 0.6, 0.9, 1.0)
INNER_FOLDS = 5
BLOCK = 2**17  # the number of log-odds in memory at once
RIDGE = 1e-10  # A direction with no spread inside the classes is then the best, and not an error.


class Lda:
    """An LDA that shrinks the within-class correlation matrix towards the identity."""

    def __init__(self, shrinkage: float | str = "auto"):
        self.shrinkage = shrinkage

    def fit(
        self, x: Array, y: Array, groups: Array | None = None, priors: Array | None = None
    ) -> "Lda":
        """Fit the axes. `priors`, indexed by class number, replace the classes' counts in `y`."""
        self.classes, y = np.unique(y, return_inverse=True)
        self.mean = x.mean(axis=0)
        residual = x - self.mean
        counts = np.bincount(y)
        means = _class_sums(residual, y, len(counts)) / counts[:, np.newaxis]
        for rows, classes in zip(slices(residual, 256), slices(y, 256), strict=True):
            rows -= means[classes]
        within = np.sqrt(np.einsum("ij,ij->j", residual, residual) / len(x))
        total = np.sqrt(within**2 + counts @ np.square(means) / len(x))
        varies = total > 1e-15 * np.abs(self.mean)
        weight = varies / np.where(varies, np.maximum(within, 1e-3 * total), 1)
        residual *= weight
        means = means * weight
        span = None
        if x.shape[1] > len(x):
            span = row_span(residual + means[y])
            residual = residual @ span
            means = means @ span
        folds = _inner_folds(y, groups)
        products = [part.T @ part for part in (residual[held] for held in folds)]
        if isinstance(self.shrinkage, str):
            self.shrinkage = _choose_shrinkage(residual, y, means, folds, products)

        covariance = _WithinCovariance(np.sum(products, axis=0), means, counts)
        if priors is not None:
            covariance.priors = priors[self.classes] / priors[self.classes].sum()
        root = covariance.inverse_variances(self.shrinkage) ** 0.5
        means = covariance.means * root
        between = (means - covariance.priors @ means) * np.sqrt(covariance.priors)[:, np.newaxis]
        rotation = np.linalg.svd(between, full_matrices=False)[2][: len(self.classes) - 1].T
        axes = (covariance.vectors * root) @ rotation
        self.axes = weight[:, np.newaxis] * (axes if span is None else span @ axes)
        self.centres = means @ rotation
        self.priors = covariance.priors
        return self

    def transform(self, x: Array) -> Array:
        """Return the coordinates on the discriminant axes, with the best axis first."""
        return np.concatenate([(rows - self.mean) @ self.axes for rows in slices(x, 256)])

    def predict(self, x: Array) -> Array:
        return self.classify(self.transform(x))

    def predict_proba(self, x: Array) -> Array:
        coordinates = self.transform(x)
        return scipy.special.softmax(
            _log_odds(coordinates, self.centres, self.centres, self.priors), axis=1
        )

    def log_odds(self) -> tuple[Array, Array]:
        """Return the weights, with a column for each class, and the intercepts."""
        weights = self.axes @ self.centres.T
        at_mean = np.log(self.priors) - 0.5 * np.square(self.centres).sum(axis=1)
        return weights, at_mean - self.mean @ weights

    def classify(self, coordinates: Array) -> Array:
        parts = slices(coordinates, max(32, 8 * BLOCK // len(self.classes)))
        odds = (_log_odds(part, self.centres, self.centres, self.priors) for part in parts)
        return self.classes[np.concatenate([part.argmax(axis=1) for part in odds])]


def row_span(z: Array) -> Array:
    """Return orthonormal columns that span the rows of a wide matrix."""
    values, vectors = np.linalg.eigh(z @ z.T)
    keep = values > 1e-13 * values[-1]
    if not keep.any():
        return np.eye(z.shape[1], 1)
    return z.T @ (vectors[:, keep] / np.sqrt(values[keep]))


class _WithinCovariance:
    """The pooled within-class covariance, diagonalised once for every shrinkage."""

    def __init__(self, products: Array, means: Array, counts: Array):
        self.values, self.vectors = np.linalg.eigh(products / max(counts.sum() - len(means), 1))
        self.means = means @ self.vectors
        self.priors = counts / counts.sum()

    def inverse_variances(self, shrinkage: float) -> Array:
        return 1 / ((1 - shrinkage) * np.maximum(self.values, 0) + shrinkage + RIDGE)


def _class_sums(z: Array, y: Array, classes: int) -> Array:
    n = len(y)
    indicators = scipy.sparse.csc_array((np.ones(n), y, np.arange(n + 1)), (classes, n))
    return indicators @ z


def _log_odds(points: Array, means: Array, weighted_means: Array, priors: Array) -> Array:
    odds = points @ weighted_means.T
    odds += np.log(priors) - 0.5 * (means * weighted_means).sum(axis=1)
    return odds


def _inner_folds(y: Array, groups: Array | None) -> list[Array]:
    fold = np.empty(len(y), int)
    fold[np.argsort(y, kind="stable")] = np.arange(len(y)) % INNER_FOLDS
    if groups is not None and len(set(groups)) > 1:
        fold = np.unique(groups, return_inverse=True)[1] % INNER_FOLDS
    return [np.flatnonzero(fold == i) for i in np.unique(fold)]


def _choose_shrinkage(
    residual: Array, y: Array, means: Array, folds: list[Array], products: list[Array]
) -> float:
    """Return the shrinkage with the best Brier score, which is less noisy than accuracy."""
    totals = np.bincount(y)

    def losses_of(i: int) -> Array:
        held = folds[i]
        counts = totals - np.bincount(y[held], minlength=len(totals))
        if np.count_nonzero(present := counts > 0) < 2:
            return np.zeros(len(CANDIDATES))
        points = np.ones((len(held), residual.shape[1] + 1))
        points[:, :-1] = held_residual = residual[held]
        points[:, :-1] += means[y[held]]
        # Each class's residuals sum to zero, so the training rows' sum to minus the others'.
        sums = -_class_sums(held_residual, y[held], len(totals))[present]
        counts = counts[present]
        moves = sums / counts[:, np.newaxis]
        within = sum(products[:i] + products[i + 1 :]) - sums.T @ moves
        covariance = _WithinCovariance(within, means[present] + moves, counts)
        truths = np.where(present, np.cumsum(present) - 1, -1)[y[held]]
        return np.array([_brier(points, truths, covariance, shrinkage) for shrinkage in CANDIDATES])

    size = max(residual.size, min(len(y) * len(totals), 16 * BLOCK))
    losses = np.sum(side_by_side(losses_of, range(len(folds)), size), axis=0)
    # If several candidates tie, the middle candidate is the safest against too much or too little.
    best = np.flatnonzero(losses <= losses.min() + 1e-3)
    return CANDIDATES[best[len(best) // 2]]


def _brier(points: Array, truths: Array, covariance: _WithinCovariance, shrinkage: float) -> float:
    weighted = covariance.means * covariance.inverse_variances(shrinkage)
    base = np.log(covariance.priors) - 0.5 * (covariance.means * weighted).sum(axis=1)
    weighted = np.vstack([covariance.vectors @ weighted.T, base])  # the points end with a 1
    if len(base) > 100 and np.abs(base).max() < 1e3:  # float32 then holds the odds to 1e-4
        weighted = weighted.astype(np.float32)
        points = points.astype(np.float32)
    loss = 0.0
    size = max(32, BLOCK // len(base))
    for block, truth in zip(slices(points, size), slices(truths, size), strict=True):
        odds = block @ weighted
        odds -= odds.max(axis=1, keepdims=True)
        shares = np.exp(np.maximum(odds, -40, out=odds), dtype=np.float32)
        totals = shares.sum(axis=1)
        right = shares[np.arange(len(truth)), truth] / totals
        loss += np.sum(np.einsum("ij,ij->i", shares, shares) / totals**2, dtype=float)
        loss += np.sum(1 - 2 * right[truth >= 0], dtype=float)
    return loss
