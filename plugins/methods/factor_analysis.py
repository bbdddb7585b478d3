"""Maximum-likelihood factor analysis of the correlations, with regression scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pcalab.api import Array, Count, Message, State, UserError, Whole, plural, warn

from ..library.likelihood import common_factors, degrees_of_freedom, is_heywood
from .linear import LinearMethod, warn_unconverged


@dataclass(frozen=True)
class FactorAnalysis(LinearMethod):
    """k common factors, beside a noise of its own in each feature."""

    name = "factor_analysis"
    prefix = "F"
    phrase = Message("factor_analysis.phrase", "A maximum-likelihood factor analysis")
    common_factors = True
    default_k = "kaiser"
    max_iterations: Count = 1000
    seed: Whole = 0

    def fit(self, rows: Array, k: int) -> State:
        mean = rows.mean(axis=0)
        spread = rows.std(axis=0)
        varies = spread > 1e-14 * np.abs(mean)
        _check_freedom(int(varies.sum()), k)
        root = (rows - mean).compress(varies, axis=1) / (spread[varies] * np.sqrt(len(rows)))
        if len(root) > root.shape[1]:  # fewer rows with the same correlations will do
            root = np.linalg.qr(root, mode="r")
        factors = common_factors(root, k, self.max_iterations, self.seed)
        if not factors.converged:
            warn_unconverged(self.name)
        if count := int(is_heywood(factors.uniqueness).sum()):
            text = (
                "A Heywood case: the factors leave {count:,} feature{count:plural} no unique "
                "variance (see uniquenesses.csv). Lower k, or leave out a feature that repeats "
                "another."
            )
            warn(Message("factor_analysis.heywood", text, count=count))
        weighted = factors.loadings.T / factors.uniqueness
        regression = np.linalg.solve(np.eye(k) + weighted @ factors.loadings, weighted)
        loadings, weights = np.zeros((2, k, len(mean)))
        uniqueness = np.ones(len(mean))
        loadings[:, varies] = factors.loadings.T
        weights[:, varies] = regression / spread[varies]
        uniqueness[varies] = factors.uniqueness
        return {
            "mean": mean,
            "weights": weights.T,
            "components": loadings,
            "uniqueness": uniqueness,
        }

    def tables(self, names: Sequence[str], state: State) -> Mapping[str, Mapping[str, Any]]:
        return {"uniquenesses": {"feature": list(names), "uniqueness": state["uniqueness"]}}


def _check_freedom(d: int, k: int) -> None:
    """A model with more unknowns than there are correlations fits in endless ways."""
    if k < d and degrees_of_freedom(d, k) >= 0:
        return
    most = sum(degrees_of_freedom(d, count) >= 0 for count in range(1, d))
    fix = f"Set k to at most {most}" if most else "Give at least 3 features"
    raise UserError(
        f"There are too few degrees of freedom for {plural(k, 'common factor')} of "
        f"{plural(d, 'varying feature')}. {fix}, or use method=pca."
    )
