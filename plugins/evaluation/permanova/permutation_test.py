"""The permutation test of a design's label, with rows that may come in groups."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from pcalab.api import Array, Skip, random_stream

from .design import Design, means_by, varies_within

BATCH_CELLS = 2_000_000
FEW_MIXED = 0.1  # with a smaller share of rows in groups of several labels, those are strays
TIE = 1e-7  # rounding must not part arrangements that mirror each other


@dataclass(frozen=True)
class Outcome:
    observed: float
    shuffled: Array  # F of each arrangement, the observed one among them
    exact: bool  # these are all the arrangements

    def _share_from(self, f: float) -> float:
        return float(np.mean(self.shuffled >= f - TIE * max(f, 1)))

    @property
    def p(self) -> float:
        return self._share_from(self.observed)

    @property
    def least_p(self) -> float:
        """That of the best arrangement."""
        return self._share_from(self.shuffled.max())


@dataclass(frozen=True)
class PermutationTest:
    design: Design
    scheme: Literal["rows", "whole groups", "inside groups"] = "rows"
    units: Array | None = None  # each row's, if whole groups are shuffled

    @classmethod
    def of(cls, design: Design, groups: Array | None, points: Array) -> "PermutationTest":
        if groups is None or groups.max() + 1 == len(groups):
            return cls(design)
        mixed = varies_within(groups, design.tested)
        inside = (points - means_by(groups, points)[groups])[mixed]
        are_copies = np.vdot(inside, inside) <= 1e-12 * np.vdot(points, points)
        if mixed.mean() >= FEW_MIXED and not are_copies:
            return cls(replace(design, factors=[*design.factors, groups]), "inside groups")
        return cls(design.of_means(groups), "whole groups", groups)

    def run(self, values: Array, permutations: int, seed: int) -> Outcome:
        design = self.design
        if min(design.degrees) < 1:
            raise Skip("each label needs several independent groups of data.groups")
        units = values if self.units is None else means_by(self.units, values)
        adjusted = design.adjusted(units)
        if np.vdot(adjusted, adjusted) <= 1e-20 * np.vdot(values, values):
            return Outcome(0.0, np.zeros(1), exact=True)  # nothing is left but rounding
        observed = design.f_ratios(adjusted, np.arange(len(units))[np.newaxis])
        columns = design.effect.shape[1] + design.nuisance.shape[1]
        step = max(1, BATCH_CELLS // (len(units) * columns))
        if (orders := design.every_order(permutations)) is not None:
            batches = np.split(orders, range(step, len(orders), step))
            found = [design.f_ratios(adjusted, batch) for batch in batches]
            return Outcome(observed.item(), np.concatenate(found), exact=True)
        random = random_stream(seed, "permanova")
        sizes = [min(step, permutations - done) for done in range(0, permutations, step)]
        found = [design.f_ratios(adjusted, design.random_orders(size, random)) for size in sizes]
        return Outcome(observed.item(), np.concatenate([observed, *found]), exact=False)
