"""The head that gives the rotated factors' scores for any rows."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from pcalab.api import Array, Batch, Context, Fitted, Head, State, Symbol, numbered

from .extraction import Extraction
from .rotation import RotatedFactors


@dataclass(frozen=True)
class RotatedScores(Head):
    """The standardized scores of the rotated factors, RC1 and so on."""

    name = "rotated_scores"
    gives_scores = True

    def apply(self, batch: Batch, state: State) -> dict[str, Array]:
        scores = batch.scores @ state["rotation"]
        return dict(zip(numbered("RC", scores.shape[1]), scores.T, strict=True))

    def express(self, batch: Batch, state: State) -> Mapping[str, Symbol]:
        scores = batch.scores @ state["rotation"]
        names = numbered("RC", state["rotation"].shape[1])
        return {name: scores.columns([j]) for j, name in enumerate(names)}


def fit_rotated_scores(
    context: Context, used: Array, extraction: Extraction, rotated: RotatedFactors
) -> Fitted[RotatedScores]:
    """Return the head for factors that were extracted from the features at the positions `used`."""
    model = context.final
    count = len(rotated.variances)
    rotation = np.zeros((model.k, count))  # Components without variance get no weight.
    rotation[:count] = extraction.score_scales[:, np.newaxis] * rotated.from_unrotated
    loadings = np.zeros((count, len(model.mean)))
    loadings[:, used] = rotated.pattern.T
    state = {"rotation": rotation, "loadings": loadings, "shares": rotated.variances / len(used)}
    return Fitted(RotatedScores(), state)
