"""Run Horn's parallel analysis by permutation (Buja and Eyuboglu, 1992).

Shuffling each column on its own destroys the correlations and keeps everything else. A component
is kept while it beats the component of the same rank in nearly all shuffled copies. The shuffles
follow the run's design. In the data and in the copies alike, a missing cell counts as the mean.

Shuffling also spreads the strong components' variance over all directions, which can hide a
weaker real one. So the test goes on to a later component if that one towers over all that follow.

On large data the shuffles barely differ, so the test stops as soon as its decision is clear.
"""

import math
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
from ..library.threads import side_by_side
from .sample import centred_rows

CLIFF = 2.5  # An eigenvalue stands at a cliff if it is this many times the next eigenvalue.
MANY_CELLS = 200_000  # With more cells, the shuffling may stop early.
FEWEST_SHUFFLES = 6
CLEAR = 4  # A clear win exceeds every shuffle by this many times the shuffles' range.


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
        z = np.asfortranarray(z)  # so that each column is shuffled within the cache
        missing = np.isnan(z)
        z[missing] = 0
        random = random_stream(self.seed, self.name)
        values = _squared_singular_values(z)
        is_large = z.size > MANY_CELLS
        # The shuffles differ by far more than float32 rounds, unless one column outweighs all.
        variances = spectrum.matrix.variances
        single = is_large and variances.max() < 0.9 * variances.sum()

        def null_values(stream: np.random.Generator) -> Array:
            copy = _shuffled(z, missing, design, stream)
            return _squared_singular_values(copy.astype(np.float32) if single else copy)

        streams = random.spawn(self.permutations) if is_large else [random] * self.permutations
        step = 2 if is_large else 1
        shuffled: list[Array] = []
        for first in progress(range(0, self.permutations, step), "Shuffling"):
            shuffled += side_by_side(null_values, streams[first : first + step], max(z.size, 2**21))
            if is_large and (k := self._clear_count(values, np.array(shuffled))) is not None:
                break
        else:
            limits = np.quantile(shuffled, self.quantile, 0, method="weibull")
            k = _leading_count(values > (1 + 1e-9) * limits)
        return k and max(k, _last_cliff(values[values > 1e-12 * values[0]], k))

    def _clear_count(self, values: Array, shuffled: Array) -> int | None:
        """Return the count that all the shuffles would give, if these shuffles already show it."""
        if len(shuffled) < FEWEST_SHUFFLES:
            return None
        k = _leading_count(values > shuffled.max(axis=0) + CLEAR * np.ptp(shuffled, axis=0))
        # The next component has lost once this many shuffles beat it, whatever the rest give.
        enough = math.ceil((1 - self.quantile) * (self.permutations + 1))
        has_lost = k < len(values) and np.sum(shuffled[:, k] >= values[k]) >= enough
        return k if has_lost else None


def _leading_count(flags: Array) -> int:
    return int(np.append(flags, False).argmin())


def _shuffled(z: Array, missing: Array, design: Design, random: np.random.Generator) -> Array:
    """Shuffle each column. Among independent rows, the missing cells stay where they are."""
    if not (missing.any() and design.independent):
        return design.shuffle_columns(z, random)
    shuffled = z.copy(order="F")
    for column, is_observed in zip(shuffled.T, ~missing.T, strict=True):
        column[is_observed] = random.permutation(column[is_observed])
    return shuffled


def _squared_singular_values(z: Array) -> Array:
    return np.linalg.eigvalsh((z.T @ z if len(z) >= z.shape[1] else z @ z.T).astype(float))[::-1]


def _last_cliff(values: Array, k: int) -> int:
    """Count the components before a cliff soon after k, if ten or more level values follow."""
    for j in range(k, min(2 * k, len(values) // 2, len(values) - 10) + 1):
        if values[j - 1] > CLIFF * values[j] and values[j] < CLIFF * np.median(values[j:]):
            return j
    return 0
