"""Cross-validation that holds out cells (the eigenvector method of Bro and others, 2008).

A held-out row is always fitted better by more components, because its own values choose its
scores. So each cell of a held-out row is predicted from the row's other cells alone. That is a
leave-one-out regression, whose error is the residual over one minus the column's leverage.
"""

from dataclasses import dataclass

import numpy as np

from pcalab.api import Array, Count, Spectrum, Whole, progress, random_stream, warn

from ..library.rule_assumptions import NumericRule, warn_unsuited
from .sample import centred_rows

FOLDS = 7


@dataclass(frozen=True)
class Holdout(NumericRule):
    """Keep the fewest components that predict held-out cells as well as any."""

    name = "holdout"
    phrase = "by cross-validation of cells (Bro et al., 2008)"
    max_k: Count = 100
    seed: Whole = 0

    def choose(self, spectrum: Spectrum) -> int:
        z = centred_rows(spectrum.matrix, self.name, self.seed)
        n, d = z.shape
        if n < 5 or d < 2:
            warn_unsuited(self.name, "it needs at least 5 rows and 2 varying columns.")
            return 0
        fold = random_stream(self.seed, self.name).permutation(n) % FOLDS
        most = min(self.max_k, d - 1, n - np.bincount(fold).max() - 1)
        errors = np.empty((n, most + 1))
        for held_out in progress([fold == i for i in np.unique(fold)], "Holding out cells"):
            mean = z[~held_out].mean(axis=0) * spectrum.matrix.center
            errors[held_out] = _errors(z[~held_out] - mean, z[held_out] - mean, most)

        best = int(errors.mean(axis=0).argmin())
        if best == self.max_k:
            warn(f"holdout still improves at {best} components; raise holdout.max_k.")
        excess = errors - errors[:, [best]]
        as_good = excess.mean(axis=0) <= 2 * excess.std(axis=0) / np.sqrt(n) + 1e-20
        return int(as_good.argmax())


def _errors(train: Array, test: Array, most: int) -> Array:
    """Each test row's squared prediction error with 0 to `most` components."""
    axes = np.linalg.svd(train, full_matrices=False)[2][:most]
    residual, free = test.copy(), np.ones(test.shape[1])
    errors = [np.square(residual).sum(axis=1)]
    for axis, scores in zip(axes, axes @ test.T, strict=True):
        residual -= np.outer(scores, axis)
        free -= axis**2
        alone = free < 1e-10  # the other cells say nothing of these: the guess is the mean
        errors.append(
            np.square(np.where(alone, test, residual / np.where(alone, 1, free))).sum(axis=1)
        )
    return np.column_stack(errors)
