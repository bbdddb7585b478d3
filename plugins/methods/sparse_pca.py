"""Components that use few features each."""

from dataclasses import dataclass

import numpy as np

from pcalab.api import Array, Count, Positive, State, Whole

from .linear import Linear, fitted, principal, typical_spread


@dataclass(frozen=True)
class SparsePca(Linear):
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
        return f"A sparse principal component analysis ({sparsity})"

    def fit(self, rows: Array, k: int) -> State:
        mean = rows.mean(axis=0)
        z = (rows - mean) / typical_spread(rows)
        if self.features:
            return {"mean": mean, "components": self._by_count(z, k, self.features)}
        from sklearn.decomposition import SparsePCA

        model = SparsePCA(
            k, alpha=self.alpha, max_iter=self.max_iterations, random_state=self.seed % 2**32
        )
        return {"mean": mean, "components": fitted(self.name, model, z).components_}

    def _by_count(self, z: Array, k: int, count: int) -> Array:
        """Yuan and Zhang's truncated power method, on what the earlier scores leave unexplained."""
        components = np.zeros((k, z.shape[1]))
        for axis in components:
            image, chosen = principal(z, 1)[2][:, 0], np.array([], int)
            for _ in range(self.max_iterations):
                before, chosen = chosen, np.sort(np.argsort(-np.abs(image), kind="stable")[:count])
                if np.array_equal(before, chosen):
                    break
                axis[:] = 0
                axis[chosen] = principal(z[:, chosen], 1)[2][:, 0]
                image = (scores := z @ axis) @ z
            z = z - np.outer(scores, image / (scores @ scores))
        return components
