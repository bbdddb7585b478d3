"""Unusual rows: far out within the components (Hotelling's T²), or off them (the residual Q)."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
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

from ..heads.limits import fit_limits
from .helpers.outlier_figure import distance_plot
from .helpers.outlier_limits import gross_limit, held_out_distances, set_limits
from .helpers.outlier_screen import Screened, screen


@dataclass(frozen=True)
class Outliers(Evaluator):
    """T² and Q for every row, with limits that hold on new rows and are saved with the model."""

    name = "outliers"
    rate: Share = 0.01  # of clean new rows that the two limits flag together
    max_rows: Count = 100_000  # that set the limits; every row is screened

    def __post_init__(self) -> None:
        if not 0 < self.rate <= 0.1:
            raise ValueError("rate must be above 0 and at most 0.1.")

    def suggestion(self, context: Context) -> str | None:
        return None if context.data.rowless else '"also=[outliers]" finds the unusual rows.'

    def evaluate(self, context: Context) -> Evaluation:
        data, model = context.data, context.final
        sample = context.sample(self.max_rows)
        held_out = held_out_distances(sample)
        limits = set_limits(sample, held_out, self.rate)
        sampled = _positions(sample.data, among=data)
        screened = screen(model, data, limits, sampled, held_out)
        ids = data.row_names(screened.positions)
        flagged = screened.positions[screened.flagged]

        findings = self._findings(screened, limits, ids, len(data))
        if not context.method:
            seen = np.flatnonzero(np.isin(sampled, flagged))
            rows = sample.data.rows.load()
            findings += _second_opinion(model, rows, seen, data.row_names(sampled), context.seed)
        if len(sampled) < len(data):
            findings.append(
                f"Every row was screened, by limits from a seeded sample of {len(sampled):,}."
            )
        if len(ids) < len(data):
            findings.append(
                "To fit in memory, outliers.csv lists that sample and all flagged rows."
            )

        metrics = {"outliers/flagged": float(len(flagged))}
        metrics |= {f"outliers/{name}_limit": limit for name, limit in limits.items()}
        declared = dict.fromkeys(metrics, Metric(column=False))
        declared["outliers/flagged"] = Metric(heading="flagged")
        return Evaluation(
            metrics,
            tables={"outliers": _table(screened, limits, ids)},
            figures=[distance_plot(screened, ids, context.seed)],
            findings=findings,
            heads={"limits": fit_limits(model, limits, context.training.data)},
            declared=declared,
            flagged=data.as_read(flagged),
        )

    def _findings(
        self, screened: Screened, limits: Mapping[str, float], ids: Array, rows: int
    ) -> list[str]:
        flagged = screened.flagged
        text = " and ".join(
            f"{'T²' if name == 't2' else 'Q'} ≤ {value:.4g}" for name, value in limits.items()
        )
        expected = self.rate * rows
        about = f"{expected:.2g}" if expected < 10 else f"{expected:,.0f}"
        findings = [
            f"Outside the limits ({text}): {len(flagged):,} of {rows:,} rows, where chance "
            f"alone gives about {about}."
        ]
        if "q" not in limits:
            findings[0] += " There is no Q, as the components leave nothing over."
        if shown := [f"{ids[row]} ({screened.drivers[row]})" for row in flagged]:
            findings.append(f"Furthest out: {listing(shown, 3)}.")
        return findings


def _positions(sample: Dataset, among: Dataset) -> Array:
    as_read = sample.as_read(np.arange(len(sample)))
    return as_read if among.origin is None else np.searchsorted(among.origin, as_read)


def _table(screened: Screened, limits: Mapping[str, float], ids: Array) -> dict[str, Any]:
    return {
        "id": ids,
        **dict(zip(limits, screened.own, strict=True)),
        **{f"{name}_held_out": x for name, x in zip(limits, screened.held_out, strict=True)},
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
