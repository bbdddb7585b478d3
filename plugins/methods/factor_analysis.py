"""Maximum-likelihood factor analysis, by scikit-learn, on columns that are first standardized.

The model does not depend on units, but scikit-learn's start does, and can end in another optimum.
"""

from dataclasses import dataclass

import numpy as np

from pcalab.api import Array, Count, State, Whole

from .helpers.linear import Linear, fitted


@dataclass(frozen=True)
class FactorAnalysis(Linear):
    """k common factors, beside a noise of its own in each feature."""

    name = "factor_analysis"
    prefix = "F"
    phrase = "A maximum-likelihood factor analysis"
    max_iterations: Count = 1000
    seed: Whole = 0

    def fit(self, rows: Array, k: int) -> State:
        from sklearn import decomposition

        mean, spread = rows.mean(axis=0), rows.std(axis=0)
        varies = spread > 1e-14 * np.abs(mean)
        z = (rows - mean).compress(varies, axis=1) / spread[varies]
        if len(z) > 2 * z.shape[1]:  # fewer rows with the same covariance will do
            root = np.linalg.qr(z, mode="r") * np.sqrt(z.shape[1] / len(z))
            z = np.vstack([root, -root])
        model = decomposition.FactorAnalysis(
            k,
            tol=0.01 * len(z) / len(rows),  # scikit-learn's, which is for the sum over the rows
            max_iter=self.max_iterations,
            svd_method="lapack" if varies.sum() < 3 * (k + 10) else "randomized",
            random_state=self.seed % 2**32,
        )
        fitted(self.name, model, z)
        loadings, weights = np.zeros((2, k, len(mean)))
        weighted = model.components_ / model.noise_variance_
        regression = np.linalg.solve(np.eye(k) + weighted @ model.components_.T, weighted)
        loadings[:, varies], weights[:, varies] = model.components_, regression / spread[varies]
        return {"mean": mean, "weights": weights.T, "components": loadings}
