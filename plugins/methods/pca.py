"""Principal component analysis. In a run, the user's solver finds the axes."""

from dataclasses import dataclass

from pcalab.api import Block, Message, State

from .linear import LinearMethod, fit_pca


@dataclass(frozen=True)
class Pca(LinearMethod):
    """The orthogonal directions with the most variance."""

    name = "pca"
    prefix = "PC"
    phrase = Message("pca.phrase", "A principal component analysis (Hotelling, 1933)")
    principal = True

    def fit(self, rows: Block, k: int) -> State:
        mean, _, axes = fit_pca(rows, k)
        return {"mean": mean, "components": axes.T}
