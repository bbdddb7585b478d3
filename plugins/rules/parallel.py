"""Run Horn's parallel analysis by permutation (Buja and Eyuboglu, 1992).

Shuffling each column on its own destroys the correlations and keeps everything else. A component
is kept while it beats the component of the same rank in nearly all shuffled copies. The shuffles
follow the run's design. In the data and in the copies alike, a missing cell counts as the mean.

Shuffling also spreads the strong components' variance over all directions, which can hide a
weaker real one. So the test goes on to a later component if that one towers over all that follow.
"""

from dataclasses import dataclass

import numpy as np

from pcalab.api import (
    Array,
    Count,
    Design,
    Message,
    Share,
    Spectrum,
    Whole,
    progress,
    random_stream,
)

from ..library.rule_assumptions import NumericRule
from .sample import centred_rows

CLIFF = 2.5  # An eigenvalue stands at a cliff if it is this many times the next eigenvalue.


@dataclass(frozen=True)
class Parallel(NumericRule):
    """Keep components that beat those of column-shuffled data."""

    name = "parallel"
    phrase = Message(
        "parallel.phrase", "by parallel analysis (Horn, 1965; Buja and Eyuboglu, 1992)"
    )
    permutations: Count = 40
    quantile: Share = 0.95
    seed: Whole = 0

    def choose(self, spectrum: Spectrum) -> int:
        z, design = centred_rows(spectrum, self.name, self.seed)
        missing = np.isnan(z)
        z[missing] = 0
        random = random_stream(self.seed, self.name)
        values = _squared_singular_values(z)
        shuffled = [
            _squared_singular_values(_shuffled(z, missing, design, random))
            for _ in progress(range(self.permutations), "Shuffling")
        ]
        beats = values > (1 + 1e-9) * np.quantile(shuffled, self.quantile, 0, method="weibull")
        k = int(np.append(beats, False).argmin())
        return k and max(k, _last_cliff(values[values > 1e-12 * values[0]], k))


def _shuffled(z: Array, missing: Array, design: Design, random: np.random.Generator) -> Array:
    """Shuffle each column. Among independent rows, the missing cells stay where they are."""
    if not (missing.any() and design.independent):
        return design.shuffle_columns(z, random)
    places = np.argsort(missing, axis=0, kind="stable")
    donors = np.argsort(missing + random.random(z.shape) / 2, axis=0)
    shuffled = np.empty_like(z)
    np.put_along_axis(shuffled, places, np.take_along_axis(z, donors, axis=0), axis=0)
    return shuffled


def _squared_singular_values(z: Array) -> Array:
    return np.linalg.eigvalsh(z.T @ z if len(z) >= z.shape[1] else z @ z.T)[::-1]


def _last_cliff(values: Array, k: int) -> int:
    """Count the components before a cliff soon after k, if ten or more level values follow."""
    for j in range(k, min(2 * k, len(values) // 2, len(values) - 10) + 1):
        if values[j - 1] > CLIFF * values[j] and values[j] < CLIFF * np.median(values[j:]):
            return j
    return 0
