"""How far a new row lies from the training rows, and whether that is within the limits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pcalab.api import (
    Array,
    Batch,
    Block,
    Conclusion,
    Context,
    Dataset,
    Fitted,
    Head,
    Model,
    Plot,
    State,
    Symbol,
    dense,
)

from . import drift
from .control_chart import control_chart, peaks
from .drivers import drivers_of, express_drivers
from .effective_size import memory_of

DISTANCES = ("t2", "q")


class Summary(NamedTuple):
    sums: Array
    outside: int
    positions: Array  # of the rows that a chart would show
    excess: Array  # their distances over the limits


@dataclass(frozen=True)
class Limits(Head):
    """T², Q, whether both are within their limits, and if not, why; for a whole file, its drift."""

    name = "limits"
    flag = "distances"

    def apply(self, batch: Batch, state: State) -> dict[str, Array]:
        columns = _distances(batch, state)
        within = _excess(columns, state).max(axis=0) <= 1
        drivers = np.full(len(within), "", object)
        if not within.all():
            drivers[~within] = drivers_of(batch.model, state, dense(batch.prepared[~within]))
        return {**columns, "within_limits": within, "drivers": drivers.astype(str)}

    def express(self, batch: Batch, state: State) -> Mapping[str, Symbol]:
        found = batch.model.axes.express_distances(batch.prepared, batch.scores)
        columns = {name: x for name, x in zip(DISTANCES, found, strict=True) if name in state}
        passed = [(x > state[name]).where(1, 0) for name, x in columns.items()]
        within = sum(passed[1:], passed[0]).equals(0)
        drivers = express_drivers(batch.model, state, batch.prepared, batch.scores, within)
        return {**columns, "within_limits": within, "drivers": drivers}

    def summarize(self, batch: Batch, columns: Mapping[str, Array], state: State) -> Summary:
        excess = _excess(_distances(batch, state), state)
        shown = peaks(excess)
        sums = drift.power_sums(batch.model, batch.prepared)
        outside = int(np.sum(excess.max(axis=0) > 1))
        return Summary(sums, outside, batch.positions[shown], excess[:, shown])

    def conclude(self, model: Model, summaries: Sequence[Summary], state: State) -> Conclusion:
        sums = np.sum([one.sums for one in summaries], axis=0)
        outside = sum(one.outside for one in summaries)
        verb = "lies" if outside == 1 else "lie"
        finding = f"Of these, {outside:,} {verb} outside the model's limits."
        if "sums" not in state:
            refit = "To test the batch as a whole for drift, refit the model: it has no baseline."
            return Conclusion([finding, refit])
        return Conclusion([finding], drift.verdict(model, state, sums, outside))

    def chart(self, data: Dataset, summaries: Sequence[Summary]) -> Plot:
        positions = np.concatenate([one.positions for one in summaries])
        return control_chart(data, positions, np.hstack([one.excess for one in summaries]))


def _distances(batch: Batch, limits: State) -> dict[str, Array]:
    both = zip(DISTANCES, batch.model.distances(batch.prepared), strict=True)
    return {name: values for name, values in both if name in limits}


def _excess(distances: Mapping[str, Array], limits: State) -> Array:
    return np.array([values / limits[name] for name, values in distances.items()])


def fit_limits(context: Context, limits: Mapping[str, Any]) -> Fitted[Limits]:
    """With what the head keeps of the training rows, to compare batches with."""
    model, training = context.final, context.training.data
    step = training.rows.step(dense=True)
    sums, outside = training.rows.reduce(partial(_baseline, model, limits), step=step)
    units = len(training) if training.groups is None else len(set(training.groups))
    baseline = {"sums": sums, "outside": outside / len(training), "units": units}
    if context.in_time_order:
        stretch = next(iter(training.rows.stored(step)))
        baseline["memory"] = memory_of(drift.watched(model, model.prepare(stretch)))
    return Fitted(Limits(), {**limits, **baseline})


def _baseline(model: Model, limits: State, block: Block) -> tuple[Array, int]:
    batch = model.batch(block)
    within = _excess(_distances(batch, limits), limits).max(axis=0) <= 1
    if model.method.plugin.robust:  # it stands for the clean rows alone
        return drift.power_sums(model, batch.prepared[within]), 0
    return drift.power_sums(model, batch.prepared), int(np.sum(~within))
