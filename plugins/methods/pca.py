"""Principal component analysis. In a run, the user's solver finds the axes."""

from dataclasses import dataclass

from pcalab.api import Array, State

from .linear import Linear, principal


@dataclass(frozen=True)
class Pca(Linear):
    """The orthogonal directions with the most variance."""

    name = "pca"
    prefix = "PC"
    phrase = "A principal component analysis (Hotelling, 1933)"
    principal = True

    def fit(self, rows: Array, k: int) -> State:
        mean, _, axes = principal(rows, k)
        return {"mean": mean, "components": axes.T}
