"""How far a new row lies from the training rows, and whether that is within the limits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from pcalab.api import Array, Batch, Block, Dataset, Fitted, Head, Model, State, Symbol

from . import drift

DISTANCES = ("t2", "q")


@dataclass(frozen=True)
class Limits(Head):
    """T², Q and whether both are within their limits; and for a whole file, its drift."""

    name = "limits"
    flag = "distances"

    def apply(self, batch: Batch, state: State) -> dict[str, Array]:
        both = zip(DISTANCES, batch.model.distances(batch.prepared), strict=True)
        columns = {name: values for name, values in both if name in state}
        within = np.all([values <= state[name] for name, values in columns.items()], axis=0)
        return {**columns, "within_limits": within}

    def express(self, batch: Batch, state: State) -> Mapping[str, Symbol]:
        found = batch.model.axes.express_distances(batch.prepared, batch.scores)
        columns = {name: x for name, x in zip(DISTANCES, found, strict=True) if name in state}
        passed = [(x > state[name]).where(1, 0) for name, x in columns.items()]
        return {**columns, "within_limits": sum(passed[1:], passed[0]).equals(0)}

    def summarize(self, batch: Batch, columns: Mapping[str, Array], state: State) -> Any:
        return drift.power_sums(batch.model, batch.prepared), np.sum(~columns["within_limits"])

    def conclude(self, model: Model, summaries: Sequence[Any], state: State) -> list[str]:
        sums, outside = (np.sum(each, axis=0) for each in zip(*summaries, strict=True))
        return [
            f"Of these, {outside:,} lie outside the model's limits.",
            drift.verdict(model, state, sums, int(outside)),
        ]


def fit_limits(model: Model, limits: Mapping[str, Any], training: Dataset) -> Fitted[Limits]:
    """With what the head keeps of the training rows, to compare batches with."""
    work = partial(_baseline, model, limits)
    sums, outside = training.rows.reduce(work, step=training.rows.step(dense=True))
    units = len(training) if training.groups is None else len(set(training.groups))
    baseline = {"sums": sums, "outside": outside / len(training), "units": units}
    return Fitted(Limits(), {**limits, **baseline})


def _baseline(model: Model, limits: State, block: Block) -> tuple[Array, int]:
    batch = model.batch(block)
    within = Limits().apply(batch, limits)["within_limits"]
    if model.method.plugin.robust:  # it stands for the clean rows alone
        return drift.power_sums(model, batch.prepared[within]), 0
    return drift.power_sums(model, batch.prepared), int(np.sum(~within))
