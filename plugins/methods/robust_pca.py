"""ROBPCA (Hubert, Rousseeuw and Vanden Branden, 2005): axes that outliers cannot pull.

The least outlying rows, by projection pursuit, give a first subspace. All rows near it give a
second. Within that, the rows near the robust centre give the axes.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from pcalab.api import (
    Array,
    Message,
    Share,
    State,
    Symbol,
    UserError,
    Whole,
    listing,
    random_stream,
    warn,
)

from .linear import LinearMethod, fit_pca

DIRECTIONS, LEVEL = 250, 0.975


@dataclass(frozen=True)
class RobustPca(LinearMethod):
    """PCA of the rows that agree. It withstands outliers in up to 1 − `trusted` of the rows."""

    name = "robust_pca"
    prefix = "RPC"
    phrase = Message(
        "robust_pca.phrase",
        "A robust principal component analysis (ROBPCA; Hubert et al., 2005; α = $trusted)",
    )
    robust = True
    trusted: Share = 0.75
    seed: Whole = 0

    def __post_init__(self) -> None:
        if self.trusted < 0.5:
            raise ValueError("trusted must be at least 0.5.")

    def fit(self, rows: Array, k: int) -> State:
        count = min(len(rows), max(int(np.ceil(self.trusted * len(rows))), k + 2))
        calm = np.argsort(self._outlyingness(rows), kind="stable")[:count]
        if not np.ptp(rows[calm], axis=0).any():
            raise UserError("Most rows are identical, so robust_pca has nothing to fit. Use pca.")
        mean, _, axes = fit_pca(rows[calm], k)
        near = _near(_residuals(rows - mean, axes), calm)
        mean, _, axes = fit_pca(rows[near], k)

        scores = (rows - mean) @ axes
        kept = calm
        for _ in range(3):
            centre, variances, turn = fit_pca(scores[kept], k)
            variances = np.maximum(variances, 1e-12 * variances[0])
            t2 = np.square((scores - centre) @ turn) @ (1 / variances)
            # Cut rows make the rest look tighter than normal rows are; the median undoes that.
            factor = max(np.median(t2[near]) / scipy.special.chdtri(len(variances), 0.5), 1e-12)
            kept = np.union1d(
                calm, near[t2[near] / factor <= scipy.special.chdtri(len(variances), 1 - LEVEL)]
            )
        _warn_of_collapse(rows, kept)
        return {
            "mean": mean + axes @ centre,
            "components": (axes @ turn).T,
            "variances": factor * variances,
        }

    def invert(self, scores: Array, state: State) -> Array:
        return scores @ state["components"] + state["mean"]

    def distances(self, rows: Array, state: State) -> tuple[Array, Array]:
        t2 = np.square(self.transform(rows, state)) @ (1 / state["variances"])
        return t2, _residuals(rows - state["mean"], state["components"].T)

    def express_distances(self, x: Symbol, state: State) -> tuple[Symbol, Symbol]:
        scores = self.transform(x, state)
        residual = x - state["mean"] - scores @ state["components"]
        return (scores * scores / state["variances"]).sum(), (residual * residual).sum()

    def _outlyingness(self, rows: Array) -> Array:
        """Return each row's largest robust z-score on lines through two rows (Stahel-Donoho)."""
        z, random = rows - np.median(rows, axis=0), random_stream(self.seed, self.name)
        ends, worst = random.integers(len(z), size=(2, DIRECTIONS)), np.zeros(len(z))
        for pairs in np.split(ends, 10, axis=1):
            along = (z[pairs[0]] - z[pairs[1]]) @ z.T
            apart = np.abs(along - np.median(along, axis=1, keepdims=True))
            spread = np.median(apart, axis=1, keepdims=True)
            usable = spread > 1e-9 * apart.mean(axis=1, keepdims=True)  # else most rows tie
            worst = np.maximum(worst, (apart / np.where(usable, spread, np.inf)).max(axis=0))
        return worst


def _residuals(z: Array, axes: Array) -> Array:
    return np.square(z - z @ axes @ axes.T).sum(axis=1)


def _near(residuals: Array, calm: Array) -> Array:
    """The cube root of a squared distance is about normal (Wilson and Hilferty)."""
    roots = np.cbrt(residuals)
    middle = np.median(roots)
    limit = middle + scipy.special.ndtri(LEVEL) * 1.4826 * np.median(np.abs(roots - middle))
    return np.union1d(np.flatnonzero(roots <= limit), calm[roots[calm] <= 2 * limit])


def _warn_of_collapse(rows: Array, kept: Array) -> None:
    common = rows == np.median(rows, axis=0)
    rare = np.count_nonzero(~common, axis=0)
    lost = (rare >= len(rows) / 10) & (np.count_nonzero(~common[kept], axis=0) < rare / 4)
    if lost.any():
        text = (
            "robust_pca took the rarer values of feature {features} for outliers. If they are a "
            "class, leave that column out, or raise robust_pca.trusted."
        )
        features = listing(np.flatnonzero(lost) + 1, 5)
        warn(Message("robust_pca.rare_values", text, features=features))
