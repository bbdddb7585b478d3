"""Linear discriminant analysis as a method: the axes that part the classes best."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from pcalab.api import Array, Outcomes, Share, State

from ..library import discriminant
from .linear import Linear
from .outcomes import known_classes


@dataclass(frozen=True)
class Lda(Linear):
    """The directions that part the classes of data.label best: at most one fewer than those."""

    name = "lda"
    prefix = "LD"
    phrase = "A linear discriminant analysis (Fisher, 1936; shrinkage = $shrinkage)"
    supervised = True
    ordered = True
    shrinkage: Literal["auto"] | Share = "auto"

    def fit(self, rows: Array, k: int, outcomes: Outcomes) -> State:
        known, classes = known_classes(self.name, outcomes)
        groups = None if outcomes.groups is None else outcomes.groups[known]
        found = discriminant.Lda(self.shrinkage).fit(
            np.asarray(rows[known], float), classes, groups
        )
        return {"mean": found.mean, "components": found.axes[:, :k].T}
