"""Linear discriminant analysis as a method: the axes that part the classes best."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from pcalab.api import Array, Message, Outcomes, Share, State

from ..library import discriminant
from .linear import LinearMethod
from .outcomes import labelled_rows


@dataclass(frozen=True)
class Lda(LinearMethod):
    """The directions that part the classes of data.label best: at most one fewer than those."""

    name = "lda"
    prefix = "LD"
    phrase = Message(
        "lda.phrase", "A linear discriminant analysis (Fisher, 1936; shrinkage = $shrinkage)"
    )
    supervised = True
    ordered = True
    shrinkage: Literal["auto"] | Share = "auto"

    def fit(self, rows: Array, k: int, outcomes: Outcomes) -> State:
        known, classes = labelled_rows(self.name, outcomes)
        groups = None if outcomes.groups is None else outcomes.groups[known]
        found = discriminant.Lda(self.shrinkage).fit(
            np.asarray(rows[known], float), classes, groups
        )
        return {"mean": found.mean, "components": found.axes[:, :k].T}
