"""scikit-learn's default logistic regression (L2, C = 1), solved in fewer steps.

It is L-BFGS that starts each step from a guess at the Hessian: the features' own products, times
how unsure the model still is of each class. Correlated features then cost nothing.
"""

from collections import deque
from collections.abc import Callable
from functools import partial

import numpy as np

from pcalab.api import Array, slices

MOST_STEPS = 1000
TOLERANCE = 1e-5  # the share of the loss that one more step might gain
BLOCK = 2**17  # log-odds that are held at once


class Logistic:
    """For centred features. Of two classes, the first has log-odds of zero."""

    def fit(self, x: Array, y: Array) -> "Logistic":
        self.classes, self._y = np.unique(y, return_inverse=True)
        self._binary = len(self.classes) == 2
        self._x = np.empty((x.shape[1] + 1, len(x)), np.float32 if x.size > 1e5 else float)
        self._x[0], self._x[1:] = 1, x.T
        scatter, axes = np.linalg.eigh((self._x[1:] @ self._x[1:].T).astype(float))
        scatter = np.maximum(scatter, 0)

        def guess(gradient: Array, unsure: Array) -> Array:
            slopes = (gradient[:, 1:] @ axes) / (1 + unsure * scatter) @ axes.T
            return np.hstack([gradient[:, :1] / (unsure * len(x)), slopes])

        odds = np.log(np.bincount(self._y))
        weights = np.zeros((len(odds) - self._binary, len(self._x)))
        weights[:, 0] = odds[1] - odds[0] if self._binary else odds - odds.mean()
        loss, gradient, unsure = self._measure(weights)
        history: deque[tuple[Array, Array, float]] = deque(maxlen=20)
        self.converged = False
        for _ in range(MOST_STEPS):
            step = _two_loops(gradient, history, partial(guess, unsure=unsure))
            gain = np.vdot(step, gradient)
            if gain < TOLERANCE * loss:
                self.converged = True
                break
            for _ in range(30):
                new = self._measure(weights - step)
                if new[0] <= loss - 1e-4 * np.vdot(step, gradient):
                    break
                step = step / 3
            if (curvature := np.vdot(step, gradient - new[1])) > 0:
                history.append((step, gradient - new[1], curvature))
            weights, (loss, gradient, unsure) = weights - step, new
        self.weights = weights
        del self._x
        return self

    def decision_function(self, x: Array) -> Array:
        odds = x @ self.weights[:, 1:].T + self.weights[:, 0]
        return odds[:, 0] if self._binary else odds

    def predict_proba(self, x: Array) -> Array:
        odds = self._all_odds(x)
        shares = np.exp(odds - odds.max(axis=1, keepdims=True))
        return shares / shares.sum(axis=1, keepdims=True)

    def predict(self, x: Array) -> Array:
        parts = slices(x, max(64, BLOCK // len(self.classes)))
        return self.classes[np.concatenate([self._all_odds(x).argmax(axis=1) for x in parts])]

    def _all_odds(self, x: Array) -> Array:
        odds = self.decision_function(x)
        return np.column_stack([0 * odds, odds]) if self._binary else odds

    def _measure(self, weights: Array) -> tuple[float, Array, Array]:
        """The loss, its gradient, and each class's mean of p(1 − p)."""
        gradient, unsure = weights.copy(), np.zeros(len(weights))
        gradient[:, 0] = 0
        loss, rough = np.vdot(gradient, gradient) / 2, weights.astype(self._x.dtype)
        size = max(128, BLOCK // max(len(weights), len(self._x) // 2))
        for start in range(0, len(self._y), size):
            x, y = self._x[:, start : start + size], self._y[start : start + size]
            odds, at = rough @ x, (y, np.arange(len(y)))
            if self._binary:
                odds = np.vstack([0 * odds, odds])
            odds -= odds.max(axis=0)
            loss -= odds[at].sum(dtype=float)
            # Shares below the floor count for nothing, and would be slow as subnormal numbers.
            shares = np.exp(np.maximum(odds, -40, out=odds), out=odds)
            totals = shares.sum(axis=0)
            loss += np.log(totals).sum(dtype=float)
            shares /= totals
            free = shares[int(self._binary) :]
            unsure += free.sum(axis=1) - np.einsum("ij,ij->i", free, free)
            shares[at] -= 1
            gradient += free @ x.T
        return float(loss), gradient, np.maximum(unsure, 1e-6)[:, np.newaxis] / len(self._y)


def _two_loops(gradient: Array, history: deque, guess: Callable[[Array], Array]) -> Array:
    """The inverse Hessian times the gradient, by Nocedal's recursion."""
    step, shares = gradient.copy(), []
    for moved, changed, curvature in reversed(history):
        shares.append(np.vdot(moved, step) / curvature)
        step -= shares[-1] * changed
    step = guess(step)
    if history:
        _, changed, curvature = history[-1]
        step *= curvature / np.vdot(changed, guess(changed))
    for (moved, changed, curvature), share in zip(history, reversed(shares), strict=True):
        step += (share - np.vdot(changed, step) / curvature) * moved
    return step
