"""Non-negative factorisation: scikit-learn finds the parts, and each row is solved exactly."""

from dataclasses import dataclass

import numpy as np

from pcalab.api import Array, Count, Message, Method, State, Symbol, Whole

from .linear import fit_estimator


@dataclass(frozen=True)
class Nmf(Method):
    """Rows as sums of k non-negative parts. It does not centre."""

    name = "nmf"
    prefix = "NMF"
    phrase = Message("nmf.phrase", "A non-negative matrix factorisation (Lee and Seung, 1999)")
    nonnegative = True
    max_iterations: Count = 1000
    seed: Whole = 0

    def fit(self, rows: Array, k: int) -> State:
        from sklearn.decomposition import NMF

        model = NMF(k, init="nndsvda", max_iter=self.max_iterations, random_state=self.seed % 2**32)
        parts = fit_estimator(self.name, model, rows / rows.mean()).components_
        return {"components": parts / np.maximum(np.linalg.norm(parts, axis=1)[:, None], 1e-300)}

    def transform(self, rows: Array, state: State) -> Array:
        from scipy.optimize import nnls

        span, basis = np.linalg.qr(state["components"].T)
        return np.array([nnls(basis, row, maxiter=50 * len(basis))[0] for row in rows @ span])

    def invert(self, scores: Array, state: State) -> Array:
        return scores @ state["components"]

    def express(self, x: Symbol, state: State, width: int) -> Symbol:
        span, basis = np.linalg.qr(state["components"].T)
        return (x @ span).nonnegative(basis)
