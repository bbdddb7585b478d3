"""The head that measures how far new rows lie from the training rows."""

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
    Message,
    Model,
    Plot,
    State,
    Symbol,
)

from .drift import detect_drift, monitored_columns, power_sums
from .drivers import drivers_column, express_drivers, find_drivers
from .effective_size import variance_inflation
from .figures import charted_rows, control_chart

DISTANCES = ("t2", "q")


class Summary(NamedTuple):
    """What the drift test and the control chart need from one block of rows."""

    sums: Array  # from `power_sums`
    outside: int  # the number of rows outside the limits
    positions: Array  # the rows that a chart would show
    excess: Array  # those rows' distances, divided by the limits


@dataclass(frozen=True)
class Limits(Head):
    """T², Q, whether both are within their limits, and if not, why; for a whole file, its drift."""

    name = "limits"
    flag = "distances"

    def apply(self, batch: Batch, state: State) -> dict[str, Array]:
        columns = _distances(batch, state)
        within = _excess(columns, state).max(axis=0) <= 1
        codes = find_drivers(batch.model, state, batch.prepared, ~within)
        drivers = drivers_column(batch.model, codes).astype(str)
        return {**columns, "within_limits": within, "drivers": drivers}

    def express(self, batch: Batch, state: State) -> Mapping[str, Symbol]:
        both = batch.model.axes.express_distances(batch.prepared, batch.scores)
        columns = {name: x for name, x in zip(DISTANCES, both, strict=True) if name in state}
        exceeded = [(x > state[name]).where(1, 0) for name, x in columns.items()]
        within = sum(exceeded[1:], exceeded[0]).equals(0)
        drivers = express_drivers(batch.model, state, batch.prepared, batch.scores, within)
        return {**columns, "within_limits": within, "drivers": drivers}

    def summarize(self, batch: Batch, columns: Mapping[str, Array], state: State) -> Summary:
        excess = _excess(_distances(batch, state), state)
        shown = charted_rows(excess)
        sums = power_sums(batch.model, batch.prepared)
        outside = int(np.sum(excess.max(axis=0) > 1))
        return Summary(sums, outside, batch.positions[shown], excess[:, shown])

    def conclude(self, model: Model, summaries: Sequence[Summary], state: State) -> Conclusion:
        sums = np.sum([summary.sums for summary in summaries], axis=0)
        outside = sum(summary.outside for summary in summaries)
        template = "Of these, {count:,} {verb} outside the model's limits."
        verb = "lies" if outside == 1 else "lie"
        finding = Message("outliers.new_rows_outside", template, count=outside, verb=verb)
        if "sums" not in state:
            text = "To test the batch as a whole for drift, refit the model: it has no baseline."
            return Conclusion([finding, Message("drift.no_baseline", text)])
        return Conclusion([finding], detect_drift(model, state, sums, outside))

    def chart(self, data: Dataset, summaries: Sequence[Summary]) -> Plot:
        positions = np.concatenate([summary.positions for summary in summaries])
        return control_chart(data, positions, np.hstack([summary.excess for summary in summaries]))


def _distances(batch: Batch, limits: State) -> dict[str, Array]:
    both = zip(DISTANCES, batch.model.distances(batch.prepared), strict=True)
    return {name: values for name, values in both if name in limits}


def _excess(distances: Mapping[str, Array], limits: State) -> Array:
    return np.array([values / limits[name] for name, values in distances.items()])


def fit_limits(context: Context, limits: Mapping[str, Any]) -> Fitted[Limits]:
    """Make the head, with the limits and a baseline of the training rows for the drift test."""
    model = context.final
    training = context.training.data
    step = training.rows.step(dense=True)
    sums, outside = training.rows.reduce(partial(_baseline, model, limits), step=step)
    units = len(training) if training.groups is None else len(set(training.groups))
    baseline = {"sums": sums, "outside": outside / len(training), "units": units}
    if context.in_time_order:
        stretch = next(iter(training.rows.stored(step)))
        baseline["memory"] = variance_inflation(monitored_columns(model, model.prepare(stretch)))
    return Fitted(Limits(), {**limits, **baseline})


def _baseline(model: Model, limits: State, block: Block) -> tuple[Array, int]:
    batch = model.batch(block)
    within = _excess(_distances(batch, limits), limits).max(axis=0) <= 1
    if model.method.plugin.robust:  # a robust model describes only the clean rows
        return power_sums(model, batch.prepared[within]), 0
    return power_sums(model, batch.prepared), int(np.sum(~within))
