"""The optimal hard threshold for singular values (Gavish and Donoho, 2014).

It takes the median singular value for the level of the noise, so it assumes that the noise is
equal in every column and that fewer than half of the components are signal.
"""

from dataclasses import dataclass

import numpy as np

from pcalab.api import Array, Spectrum

from ..library.rule_assumptions import NumericRule, warn_unsuited
from .sample import centred_rows


@dataclass(frozen=True)
class GavishDonoho(NumericRule):
    """Keep singular values above the optimal threshold for equal noise of unknown level."""

    name = "gavish_donoho"
    phrase = "by the optimal hard threshold (Gavish and Donoho, 2014)"

    def choose(self, spectrum: Spectrum) -> int:
        z = centred_rows(spectrum.matrix, self.name, 0)
        left, singular, right = np.linalg.svd(z, full_matrices=False)
        singular = singular[singular > 1e-12 * singular[0]]
        if len(singular) < (full := min(len(z) - spectrum.matrix.center, z.shape[1])) / 2:
            return len(singular)  # exactly of low rank: there is no noise
        aspect = min(full, len(singular)) / max(z.shape)
        k = int(np.sum(singular > threshold_factor(aspect) * np.median(singular)))
        if full < 8:
            warn_unsuited(self.name, "it needs at least 8 rows and columns to estimate the noise.")
        elif (spread := _noise_spread(z, left[:, :k] * singular[:k], right[:k])) > 1:
            warn_unsuited(
                self.name,
                "it assumes equal noise in every column, but here the noisier columns "
                f"have {spread:.1f} times the deviation of the quieter ones, so its k is not to be "
                "trusted. Prefer k=parallel or k=holdout.",
            )
        return k


def threshold_factor(aspect: float) -> float:
    """The threshold over the median singular value, for a matrix of this aspect ratio."""
    known = np.sqrt(
        2 * (aspect + 1) + 8 * aspect / (aspect + 1 + np.sqrt(aspect**2 + 14 * aspect + 1))
    )
    # The median of the Marchenko-Pastur law, integrated over an angle to tame its edges.
    angles = (np.arange(4000) + 0.5) * np.pi / 4000
    points = 1 + aspect - 2 * np.sqrt(aspect) * np.cos(angles)
    weights = np.sin(angles) ** 2 / points
    mass = np.cumsum(weights) - weights / 2
    return float(known / np.sqrt(np.interp(weights.sum() / 2, mass, points)))


def _noise_spread(z: Array, scores: Array, axes: Array) -> float:
    """The ratio of the noisy columns' deviation to the quiet ones', or 0 if chance explains it."""
    free = 1 - np.square(axes).sum(axis=0)  # the share of a column's noise that is left over
    noise = np.square(z - scores @ axes).sum(axis=0) / np.maximum(free, 1e-12)
    quiet, noisy = np.quantile(noise, [0.05, 0.95])
    chance = np.exp(3.3 * np.sqrt(2 / max(len(z) - len(axes), 1)))
    # A column that is a component of its own has noise so large that it was taken for signal.
    uneven = noisy > 2 * chance * quiet or free.min() < 0.05 < 0.5 < free.mean()
    return max(float(np.sqrt(noisy / max(quiet, 1e-300))), 1.1) if uneven else 0.0
