"""Independent component analysis, by scikit-learn's FastICA."""

from dataclasses import dataclass

import numpy as np

from pcalab.api import Array, Count, Message, State, Whole

from .linear import LinearMethod, fit_estimator, fit_pca


@dataclass(frozen=True)
class Ica(LinearMethod):
    """PCA's subspace, turned so that the scores are as independent as can be."""

    name = "ica"
    prefix = "IC"
    phrase = Message("ica.phrase", "An independent component analysis (FastICA; Hyvärinen, 1999)")
    max_iterations: Count = 1000
    seed: Whole = 0

    def fit(self, rows: Array, k: int) -> State:
        from sklearn.decomposition import FastICA

        mean, variances, axes = fit_pca(rows, k)
        whitening = axes / np.sqrt(variances)
        ica = FastICA(whiten=False, max_iter=self.max_iterations, random_state=self.seed % 2**32)
        turn = fit_estimator(self.name, ica, (rows - mean) @ whitening).components_
        patterns = turn @ (axes * np.sqrt(variances)).T
        return {"mean": mean, "weights": whitening @ turn.T, "components": patterns}
