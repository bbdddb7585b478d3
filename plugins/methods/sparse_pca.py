"""Components that use few features each."""

from dataclasses import dataclass

import numpy as np

from pcalab.api import Array, Count, Message, Positive, State, Whole

from .linear import LinearMethod, fit_estimator, fit_pca


@dataclass(frozen=True)
class SparsePca(LinearMethod):
    """scikit-learn's SparsePCA with the penalty `alpha`; or exactly `features` a component."""

    name = "sparse_pca"
    prefix = "SPC"
    alpha: Positive = 1.0  # for rows in which a typical feature has a deviation of 1
    features: Count | None = None
    max_iterations: Count = 1000
    seed: Whole = 0

    @property
    def phrase(self) -> str:  # type: ignore[override]
        sparsity = "Mairal et al., 2009; alpha = $alpha"
        if self.features:
            sparsity = "Yuan and Zhang, 2013; features = $features"
        text = "A sparse principal component analysis ({sparsity})"
        return Message("sparse_pca.phrase", text, sparsity=sparsity)

    def fit(self, rows: Array, k: int) -> State:
        mean = rows.mean(axis=0)
        typical_spread = float(np.sqrt(rows.var(axis=0).mean()))
        z = (rows - mean) / typical_spread
        if self.features:
            return {"mean": mean, "components": self._by_count(z, k, self.features)}
        from sklearn.decomposition import SparsePCA

        model = SparsePCA(
            k, alpha=self.alpha, max_iter=self.max_iterations, random_state=self.seed % 2**32
        )
        return {"mean": mean, "components": fit_estimator(self.name, model, z).components_}

    def _by_count(self, z: Array, k: int, count: int) -> Array:
        """Yuan and Zhang's truncated power method, on what the earlier scores leave unexplained."""
        components = np.zeros((k, z.shape[1]))
        for axis in components:
            image = fit_pca(z, 1)[2][:, 0]
            chosen = np.array([], int)
            for _ in range(self.max_iterations):
                before = chosen
                chosen = np.sort(np.argsort(-np.abs(image), kind="stable")[:count])
                if np.array_equal(before, chosen):
                    break
                axis[:] = 0
                axis[chosen] = fit_pca(z[:, chosen], 1)[2][:, 0]
                image = (scores := z @ axis) @ z
            z = z - np.outer(scores, image / (scores @ scores))
        return components
