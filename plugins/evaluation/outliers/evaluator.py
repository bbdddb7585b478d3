"""Unusual rows: far out within the components (Hotelling's T²), or off them (the residual Q)."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pcalab.api import (
    Array,
    Block,
    Context,
    Count,
    Dataset,
    Evaluation,
    Evaluator,
    Metric,
    Model,
    Share,
    UserError,
    build,
    dense,
    listing,
    plural,
    seeded_choice,
)

from .control_chart import MEANING, control_chart, time_axis
from .figures import distance_plot
from .head import DISTANCES, fit_limits
from .known_faults import faulty_rows, score_alarms
from .limits import gross_limit, held_out_distances, set_limits
from .screening import Screened, screen


@dataclass(frozen=True)
class Outliers(Evaluator):
    """T² and Q for every row, with limits that hold on new rows and are saved with the model."""

    name = "outliers"
    rate: Share = 0.01  # of clean new rows that the two limits flag together
    max_rows: Count = 100_000  # that set the limits; every row is screened
    truth: str | None = None  # a column that marks the rows known to be faulty

    def __post_init__(self) -> None:
        if not 0 < self.rate <= 0.1:
            raise ValueError("rate must be above 0 and at most 0.1.")

    def claimed_columns(self) -> list[str]:
        return [self.truth] if self.truth else []

    def suggestion(self, context: Context) -> str | None:
        return None if context.data.rowless else '"also=[outliers]" finds the unusual rows.'

    def evaluate(self, context: Context) -> Evaluation:
        data, model = context.data, context.final
        sample = context.sample(self.max_rows)
        sampled = _positions(sample.data, among=data)
        faulty = faulty_rows(data, self.truth) if self.truth else np.zeros(len(data), bool)
        held_out = held_out_distances(sample)
        limits = set_limits(sample, held_out, self.rate, normal=~faulty[sampled])
        screened = screen(model, data, limits, sampled, held_out)
        scored = data.split == context.held_out if context.held_out else np.ones(len(data), bool)
        found = self._report(context, data, screened, limits, faulty, scored)
        flagged = screened.positions[screened.flagged]

        findings = list(found.findings)
        if not context.method:
            seen = np.flatnonzero(np.isin(sampled, flagged))
            rows = sample.data.rows.load()
            findings += _second_opinion(model, rows, seen, data.row_names(sampled), context.seed)
        if len(sampled) < len(data):
            findings.append(
                f"Every row was screened, by limits from a seeded sample of {len(sampled):,}."
            )
        of_limits = {f"outliers/{name}_limit": limit for name, limit in limits.items()}
        return replace(
            found,
            metrics={**found.metrics, **of_limits},
            declared={**found.declared, **dict.fromkeys(of_limits, Metric(column=False))},
            findings=findings,
            methods=(
                "Unusual observations were sought by T² (Hotelling, 1931) and the squared residual "
                f"Q, with limits set to flag {100 * self.rate:g}% of new observations."
            ),
            heads={"limits": fit_limits(context, limits)},
            flagged=data.as_read(flagged),
        )

    def evaluate_test(self, context: Context) -> Evaluation:
        if "limits" not in context.heads:
            return Evaluation()
        state, every = context.heads["limits"].state, context.data
        limits = {name: float(state[name]) for name in DISTANCES if name in state}
        data = every.among("test")
        faulty = faulty_rows(every, self.truth) if self.truth else np.zeros(len(every), bool)
        screened = screen(context.final, data, limits, np.empty(0, int), np.empty((2, 0)))
        scored = np.ones(len(data), bool)
        return self._report(context, data, screened, limits, faulty[every.split == "test"], scored)

    def _report(
        self,
        context: Context,
        data: Dataset,
        screened: Screened,
        limits: Mapping[str, float],
        faulty: Array,
        scored: Array,
    ) -> Evaluation:
        """What is said alike of the training rows and of the test rows."""
        ids = data.row_names(screened.positions)
        figures = [distance_plot(screened, ids, context.seed)]
        findings = self._findings(screened, limits, ids, data, context.final)
        if context.in_time_order or time_axis(data, screened.positions):
            figures.insert(0, control_chart(data, screened.positions, screened.excess))
            findings[1:1] = _alarms_in_time(screened, ids)
        scores = Evaluation()
        if self.truth:
            excess = np.full(len(data), np.nan)
            excess[screened.positions] = screened.excess.max(axis=0)
            alarms = excess > 1
            if len(ids) < len(data):  # the others are listed for being flagged
                excess[screened.positions[np.isnan(screened.held_out[0])]] = np.nan
            scores = score_alarms(
                faulty[scored], alarms[scored], excess[scored], context.in_time_order
            )
        return Evaluation(
            {"outliers/flagged": float(len(screened.flagged)), **scores.metrics},
            tables={"outliers": _table(screened, limits, ids)},
            figures=figures,
            findings=[*scores.findings, *findings],
            declared={"outliers/flagged": Metric(heading="flagged"), **scores.declared},
        )

    def _findings(
        self,
        screened: Screened,
        limits: Mapping[str, float],
        ids: Array,
        data: Dataset,
        model: Model,
    ) -> list[str]:
        flagged, rows = screened.flagged, len(data)
        text = " or ".join(
            f"{'T²' if name == 't2' else 'Q'} > {value:.4g}" for name, value in limits.items()
        )
        expected = self.rate * rows
        about = f"{expected:.2g}" if expected < 10 else f"{expected:,.0f}"
        findings = [
            f"Outside the limits ({text}): {len(flagged):,} of {rows:,} rows, where chance "
            f"alone gives about {about}."
        ]
        if "q" not in limits:
            findings[0] += " There is no Q, as the components leave nothing over."
        if shown := [f"{ids[row]} ({_why(screened, row, data, model)})" for row in flagged[:3]]:
            findings.append(f"Furthest out: {', '.join(shown)}.")
        else:
            furthest = np.argsort(-screened.excess.max(axis=0))[:3]
            findings.append(f"Furthest out, though within the limits: {', '.join(ids[furthest])}.")
        findings.append(MEANING)
        if len(ids) < rows:
            findings.append("To fit in memory, the table lists only sampled and flagged rows.")
        return findings


def _why(screened: Screened, row: int, data: Dataset, model: Model) -> str:
    """The row's drivers. A cell that was missing is neither high nor low."""
    drivers = screened.drivers[row].split("; ")
    if not any(step.plugin.imputer for step in model.steps):
        return "; ".join(drivers)
    cells = dense(data.rows.take(screened.positions[[row]]).load())[0]
    filled = {
        f"{way} {data.features[i]}": f"{data.features[i]}, missing and filled in"
        for i in np.flatnonzero(np.isnan(cells)).tolist()
        for way in ("high", "low")
    }
    return "; ".join(filled.get(driver, driver) for driver in drivers)


def _alarms_in_time(screened: Screened, ids: Array) -> list[str]:
    """What the control chart shows."""
    if not len(alarms := np.sort(screened.flagged)):
        return []
    breaks = np.flatnonzero(np.diff(screened.positions[alarms]) > 1) + 1
    run = max(np.split(alarms, breaks), key=len)
    longest = "no two alarms follow each other"
    if len(run) > 1:
        longest = f"the longest run has {len(run):,} rows, from {ids[run[0]]} to {ids[run[-1]]}"
    return [f"The first alarm is at row {ids[alarms[0]]}; {longest}."]


def _positions(sample: Dataset, among: Dataset) -> Array:
    as_read = sample.as_read(np.arange(len(sample)))
    return as_read if among.origin is None else np.searchsorted(among.origin, as_read)


def _table(screened: Screened, limits: Mapping[str, float], ids: Array) -> dict[str, Any]:
    held_out = dict(zip(limits, screened.held_out, strict=True))
    return {
        "id": ids,
        **dict(zip(limits, screened.own, strict=True)),
        **{f"{name}_held_out": x for name, x in held_out.items() if not np.isnan(x).all()},
        "flagged": screened.excess.max(axis=0) > 1,
        "drivers": screened.drivers,
    }


def _second_opinion(model: Model, x: Block, flagged: Array, ids: Array, seed: int) -> list[str]:
    """Outliers that pull the axes toward themselves hide each other. A robust fit sees them."""
    which = seeded_choice(len(ids), min(2000, max(20, 2 * 10**6 // x.shape[1])), seed)
    rows, method = dense(model.prepare(x[which])), build("robust_pca", seed=seed)
    if len(rows) < max(12, 2 * model.rank):
        return []
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they are about a fit that the user did not ask for
            t2, q = method.distances(rows, method.fit(rows, model.rank))
    except UserError:
        return []
    far = t2 > max(gross_limit(t2, True), 10 * np.median(t2))
    far |= q > max(gross_limit(q, True), 10 * np.median(q), 1e-9 * model.total_variance)
    if len(hidden := np.setdiff1d(which[far], flagged)) < max(2, len(rows) / 50):
        return []
    return [
        f"A robust fit disagrees: it finds {plural(len(hidden), 'more row')} far out "
        f"({listing(ids[hidden], 6)}). They may be pulling the axes; see method=robust_pca."
    ]
