"""Unusual rows: far out within the components (Hotelling's T²), or off them (the residual Q).

A model fits its own training rows too well, so both limits come from held-out rows, and from
held-out groups if there are groups. See docs/evaluation.md.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pcalab.api import (
    MOST_POINTS,
    Array,
    Context,
    Count,
    Evaluation,
    Metric,
    Model,
    Plot,
    Series,
    Share,
    Skip,
    dense,
    listing,
    plural,
    progress,
    seeded_choice,
    warn,
)

GROSS = 14  # tail scales beyond the 90th percentile: a clean row lies there once in ten million


@dataclass(frozen=True)
class Outliers:
    """T² and Q for every row, with limits that hold on new rows and are saved with the model."""

    name = "outliers"
    rate: Share = 0.01  # of clean new rows that the two limits flag together
    max_rows: Count = 100_000

    def __post_init__(self) -> None:
        if not 0 < self.rate <= 0.1:
            raise ValueError("rate must be above 0 and at most 0.1.")

    def evaluate(self, context: Context) -> Evaluation:
        context = context.sample(self.max_rows)
        data, model = context.data, context.model
        x = data.rows.load()
        own = np.array(model.distances(model.prepare(x)))
        held_out = np.full_like(own, np.nan)
        for fold in progress(context.folds, "Measuring held-out rows"):
            refit = context.refit(fold, model.k)
            # Fewer rows spread their variance over fewer directions, which would shrink T².
            spreads = np.minimum(refit.explained_variance, model.explained_variance[: refit.k])
            refit = replace(refit, explained_variance=spreads, rank=min(refit.rank, model.rank))
            held_out[:, fold.test] = refit.distances(refit.prepare(x[fold.test]))
        tested = ~np.isnan(held_out[0])
        if tested.sum() < 5:
            raise Skip("limits need at least 5 held-out rows")

        residual = model.total_variance - model.explained_variance[: model.rank].sum()
        has_q = (
            residual > 1e-12 * model.total_variance
            or held_out[1, tested].max() > 1e-12 * model.total_variance
        )
        names = ["t2", "q"] if has_q and model.rank < len(model.mean) else ["t2"]
        units = tested.sum() if data.groups is None else len(set(data.groups))
        limits = self._limits(own[0], held_out[: len(names), tested], units)
        if units < 2 / self.rate:
            count = plural(units, "row" if data.groups is None else "group")
            warn(
                f"With {count}, there are too few to tell whether the outlier limits flag "
                f"{self.rate:.1%} of new rows. Treat them as rough."
            )
        worst = (
            np.fmax(own, held_out)[: len(names)] / np.array(list(limits.values()))[:, np.newaxis]
        )
        flagged = np.flatnonzero(worst.max(axis=0) > 1)
        flagged = flagged[np.argsort(-worst.max(axis=0)[flagged])]
        ids, drivers = data.row_names(np.arange(len(data))), np.full(len(data), "", object)
        for row in flagged:
            drivers[row] = _drivers(model, dense(x[[row]]), by_q=worst[:, row].argmax() == 1)

        table: dict[str, Any] = {"id": ids, **dict(zip(names, own, strict=False))}
        table |= {f"{name}_held_out": held_out[i] for i, name in enumerate(names)}
        table |= {"flagged": drivers != "", "drivers": drivers}
        shown = [f"{ids[row]} ({drivers[row]})" for row in flagged]
        text = " and ".join(
            f"{'T²' if name == 't2' else 'Q'} ≤ {value:.4g}" for name, value in limits.items()
        )
        findings = [
            f"Outside the limits ({text}): {len(flagged):,} of {len(data):,} rows, where chance "
            f"alone gives about {self.rate * len(data):.2g}."
        ]
        if len(names) == 1:
            findings[0] += " There is no Q, as the components leave nothing over."
        if shown:
            findings.append(f"Furthest out: {listing(shown, 3)}.")
        findings += context.sample_note()
        metrics = {"outliers/flagged": float(len(flagged))}
        metrics |= {f"outliers/{name}_limit": limit for name, limit in limits.items()}
        declared = dict.fromkeys(metrics, Metric(column=False))
        declared["outliers/flagged"] = Metric(heading="flagged")
        figure = _plot(worst, flagged, ids, context.seed)
        return Evaluation(metrics, {}, {"outliers": table}, [figure], findings, limits, declared)

    def _limits(self, own_t2: Array, held_out: Array, units: int) -> dict[str, float]:
        rate = self.rate / len(held_out)
        t2 = tail_limit(held_out[0], rate, units)
        # With many components for few rows, training rows lie further out along them than new
        # rows do. They are not outliers, so the limit rises, and Q gets the share that T² frees.
        if (trained := tail_limit(own_t2, rate, len(own_t2))) > 1.1 * t2:
            t2, rate = trained, min(rate, float(np.mean(held_out[0] > trained)))
        if len(held_out) == 1:
            return {"t2": t2}
        return {"t2": t2, "q": tail_limit(held_out[1], self.rate - rate, units)}


def tail_limit(values: Array, rate: float, units: int) -> float:
    """The value that a share `rate` of clean rows exceed, from an exponential fit to the tail.

    This is steadier than the sample's own quantile, and reaches beyond the sample. Gross outliers
    are set aside first, or they would raise the limit and hide each other. The fewer independent
    `units` (rows or groups) the tail holds, the less sure the fit, and the higher the limit.
    """
    middle, upper = np.quantile(values, [0.75, 0.9])
    scale = (upper - middle) / np.log(2.5)
    values = np.sort(values[values <= upper + GROSS * scale] if scale > 0 else values)
    share = min(max(0.04, 3 * rate, 25 / units), 0.5)
    count = max(1, int(share * len(values)))
    threshold = values[-count - 1]
    excess, support = np.mean(values[-count:] - threshold), max(share * units, 2)
    return float(max(threshold + excess * support * ((share / rate) ** (1 / support) - 1), 1e-300))


def _drivers(model: Model, row: Array, by_q: bool) -> str:
    """The features with the largest terms in the row's Q or T², high or low."""
    z = (model.prepare(row) - model.mean)[0]
    axes = model.components[: model.rank]
    scores = axes @ z
    direction = z - scores @ axes if by_q else z
    terms = direction**2 if by_q else z * (scores / model.explained_variance[: model.rank] @ axes)
    top = [i for i in np.argsort(-terms)[:3].tolist() if terms[i] >= 0.3 * terms.max()]
    return "; ".join(f"{'high' if direction[i] > 0 else 'low'} {model.features[i]}" for i in top)


def _plot(worst: Array, flagged: Array, ids: Array, seed: int) -> Plot:
    ordinary = np.setdiff1d(seeded_choice(len(ids), MOST_POINTS, seed), flagged)
    has_q = len(worst) == 2
    y = worst[1] if has_q else np.arange(len(ids)) + 1.0
    series = [
        Series(name, worst[0, rows], y[rows], "points", text=ids[rows])
        for name, rows in (("within the limits", ordinary), ("flagged", flagged[:MOST_POINTS]))
    ]
    if has_q:
        series.append(Series("Q limit", [0, max(1, worst[0].max())], [1, 1], "dashes"))
    y_title = "Q ÷ its limit" if has_q else "Row"
    return Plot("Distances", "T² ÷ its limit", y_title, series, marks={"T² limit": 1})
