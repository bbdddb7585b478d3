"""Linear discriminant analysis as a method: the axes that part the classes best."""

from dataclasses import dataclass
from typing import Literal

from pcalab.api import Block, Message, Outcomes, Share, State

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

    def fit(self, rows: Block, k: int, outcomes: Outcomes) -> State:
        known, classes = labelled_rows(self.name, outcomes)
        groups = None if outcomes.groups is None else outcomes.groups[known]
        rows = rows if known.all() else rows[known]
        found = discriminant.Lda(self.shrinkage).fit(rows, classes, groups)
        return {"mean": found.mean, "components": found.axes[:, :k].T}
