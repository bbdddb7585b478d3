"""Cross-validate by holding out cells (the eigenvector method of Bro and others, 2008).

A held-out row is always fitted better by more components, because its own values choose its
scores. So each cell of a held-out row is predicted from the row's other cells alone. That is a
leave-one-out regression, whose error is the residual over one minus the column's leverage.
"""

from dataclasses import dataclass

import numpy as np

from pcalab.api import Array, Count, Message, Spectrum, Whole, progress, random_stream, warn

from ..library.rule_assumptions import NumericRule, warn_unsuited
from .sample import centred_rows

FOLDS = 7


@dataclass(frozen=True)
class Holdout(NumericRule):
    """Keep the fewest components that predict held-out cells as well as any."""

    name = "holdout"
    phrase = Message("holdout.phrase", "by cross-validation of cells (Bro et al., 2008)")
    max_k: Count = 100
    seed: Whole = 0

    def choose(self, spectrum: Spectrum) -> int:
        z, design = centred_rows(spectrum, self.name, self.seed)
        z = np.nan_to_num(z)
        n, d = z.shape
        if design.count < 5 or d < 2:
            reason = "it needs at least 5 independent rows and 2 varying columns."
            warn_unsuited(self.name, Message("holdout.too_small", reason))
            return 0
        fold = design.fold_numbers(FOLDS, random_stream(self.seed, self.name))
        most = min(self.max_k, d - 1, n - np.bincount(fold).max() - 1)
        errors = np.empty((n, most + 1))
        for held_out in progress([fold == i for i in np.unique(fold)], "Holding out cells"):
            mean = z[~held_out].mean(axis=0) * spectrum.matrix.center
            errors[held_out] = _errors(z[~held_out] - mean, z[held_out] - mean, most)

        best = int(errors.mean(axis=0).argmin())
        if best == self.max_k:
            template = "holdout still improves at {k} components; raise holdout.max_k."
            warn(Message("holdout.still_improves", template, k=best))
        excess = errors - errors[:, [best]]
        error = excess.std(axis=0) * np.sqrt(design.variance_inflation(excess) / n)
        as_good = excess.mean(axis=0) <= 2 * error + 1e-20
        return int(as_good.argmax())


def _errors(train: Array, test: Array, most: int) -> Array:
    """Return each test row's squared prediction error with 0 to `most` components."""
    axes = np.linalg.svd(train, full_matrices=False)[2][:most]
    residual = test.copy()
    one_minus_leverage = np.ones(test.shape[1])
    errors = [np.square(residual).sum(axis=1)]
    for axis, scores in zip(axes, axes @ test.T, strict=True):
        residual -= np.outer(scores, axis)
        one_minus_leverage -= axis**2
        # The other cells say nothing about a column of leverage 1, so its prediction is the mean.
        is_isolated = one_minus_leverage < 1e-10
        divisors = np.where(is_isolated, 1, one_minus_leverage)
        errors.append(np.square(np.where(is_isolated, test, residual / divisors)).sum(axis=1))
    return np.column_stack(errors)
