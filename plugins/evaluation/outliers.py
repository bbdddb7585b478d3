"""Unusual rows: far out within the components (Hotelling's T²), or off them (the residual Q).

A model fits its own training rows too well, so both limits come from held-out rows, and from
held-out groups if there are groups. See docs/evaluation.md.
"""

import warnings
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from pcalab.api import (
    MOST_POINTS,
    Array,
    Block,
    Context,
    Count,
    Evaluation,
    Evaluator,
    Fold,
    Metric,
    Model,
    Plot,
    Series,
    Share,
    Skip,
    UserError,
    dense,
    listing,
    plural,
    progress,
    seeded_choice,
    warn,
)

from ..heads.limits import fit_limits
from ..methods.robust_pca import RobustPca

GROSS = 14  # tail scales beyond the 90th percentile: a clean row lies there once in ten million
MOST_NAMED = 10


@dataclass(frozen=True)
class Outliers(Evaluator):
    """T² and Q for every row, with limits that hold on new rows and are saved with the model."""

    name = "outliers"
    rate: Share = 0.01  # of clean new rows that the two limits flag together
    max_rows: Count = 100_000

    def __post_init__(self) -> None:
        if not 0 < self.rate <= 0.1:
            raise ValueError("rate must be above 0 and at most 0.1.")

    def suggestion(self, context: Context) -> str | None:
        return None if context.data.rowless else '"also=[outliers]" finds the unusual rows.'

    def evaluate(self, context: Context) -> Evaluation:
        training = context.training.data
        context = context.sample(self.max_rows)
        data, model = context.data, context.final
        robust = model.method.plugin.robust
        x = data.rows.load()
        own = np.array(model.distances(model.prepare(x)))
        held_out = np.full_like(own, np.nan)
        for fold in progress(context.folds, "Measuring held-out rows"):
            refit = context.refit_method(fold) if context.method else _refit(context, fold)
            held_out[:, fold.test] = refit.distances(refit.prepare(x[fold.test]))
        tested = ~np.isnan(held_out[0])
        if tested.sum() < 5:
            raise Skip("limits need at least 5 held-out rows")

        residual = model.total_variance - model.explained_variance[: model.rank].sum()
        has_q = (
            residual > 1e-12 * model.total_variance
            or held_out[1, tested].max() > 1e-12 * model.total_variance
        )
        curved = not model.axes.inverts
        names = ["t2", "q"] if has_q and (model.rank < len(model.mean) or curved) else ["t2"]
        units = tested.sum() if data.groups is None else len(set(data.groups))
        limits = self._limits(own[0], held_out[: len(names), tested], units, robust)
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
        if not context.method:
            findings += _second_opinion(model, x, flagged, ids, context.seed)
        findings += context.sample_note()
        metrics = {"outliers/flagged": float(len(flagged))}
        metrics |= {f"outliers/{name}_limit": limit for name, limit in limits.items()}
        declared = dict.fromkeys(metrics, Metric(column=False))
        declared["outliers/flagged"] = Metric(heading="flagged")
        figure = _plot(worst, flagged, ids, context.seed)
        return Evaluation(
            metrics,
            tables={"outliers": table},
            figures=[figure],
            findings=findings,
            heads={"limits": fit_limits(model, limits, training)},
            declared=declared,
            flagged=data.as_read(flagged),
        )

    def _limits(self, own_t2: Array, held_out: Array, units: int, robust: bool) -> dict[str, float]:
        limit = partial(tail_limit, robust=robust)
        rate = self.rate / len(held_out)
        t2 = limit(held_out[0], rate, units)
        # With many components for few rows, training rows lie further out along them than new
        # rows do. They are not outliers, so the limit rises, and Q gets the share that T² frees.
        if (trained := limit(own_t2, rate, len(own_t2))) > 1.1 * t2:
            t2, rate = trained, min(rate, float(np.mean(held_out[0] > trained)))
        if len(held_out) == 1:
            return {"t2": t2}
        return {"t2": t2, "q": limit(held_out[1], self.rate - rate, units)}


def _refit(context: Context, fold: Fold) -> Model:
    model, refit = context.model, context.refit(fold, context.model.k)
    # Fewer rows spread their variance over fewer directions, which would shrink T².
    spreads = np.minimum(refit.explained_variance, model.explained_variance[: refit.k])
    axes = replace(refit.axes, explained_variance=spreads, rank=min(refit.rank, model.rank))
    return replace(refit, axes=axes)


def _second_opinion(model: Model, x: Block, flagged: Array, ids: Array, seed: int) -> list[str]:
    """Outliers that pull the axes toward themselves hide each other. A robust fit sees them."""
    which = seeded_choice(len(ids), min(2000, max(20, 2 * 10**6 // x.shape[1])), seed)
    rows, method = dense(model.prepare(x[which])), RobustPca(seed=seed)
    if len(rows) < max(12, 2 * model.rank):
        return []
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they are about a fit that the user did not ask for
            t2, q = method.distances(rows, method.fit(rows, model.rank))
    except UserError:
        return []
    far = t2 > max(_gross(t2, True), 10 * np.median(t2))
    far |= q > max(_gross(q, True), 10 * np.median(q), 1e-9 * model.total_variance)
    if len(hidden := np.setdiff1d(which[far], flagged)) < max(2, len(rows) / 50):
        return []
    return [
        f"A robust fit disagrees: it finds {plural(len(hidden), 'more row')} far out "
        f"({listing(ids[hidden], 6)}). They may be pulling the axes; see method=robust_pca."
    ]


def _gross(values: Array, robust: bool) -> float:
    """Beyond this, no clean row lies. A robust fit leaves up to a quarter of the rows far out."""
    shares = np.array([0.5, 0.7] if robust else [0.75, 0.9])
    middle, upper = np.quantile(values, shares)
    scale = (upper - middle) / np.log((1 - shares[0]) / (1 - shares[1]))
    return upper + GROSS * scale if scale > 0 else np.inf


def tail_limit(values: Array, rate: float, units: int, robust: bool = False) -> float:
    """The value that a share `rate` of clean rows exceed, from an exponential fit to the tail.

    This is steadier than the sample's own quantile, and reaches beyond the sample. Gross outliers
    are set aside first, or they would raise the limit and hide each other. The fewer independent
    `units` (rows or groups) the tail holds, the less sure the fit, and the higher the limit.
    """
    values = np.sort(values[values <= _gross(values, robust)])
    share = min(max(0.04, 3 * rate, 25 / units), 0.5)
    count = max(1, int(share * len(values)))
    threshold = values[-count - 1]
    excess, support = np.mean(values[-count:] - threshold), max(share * units, 2)
    return float(max(threshold + excess * support * ((share / rate) ** (1 / support) - 1), 1e-300))


def _drivers(model: Model, row: Array, by_q: bool) -> str:
    """The features with the largest terms in the row's Q or T², high or low."""
    z = (model.prepare(row) - model.mean)[0]
    if not model.method.plugin.principal:
        rebuilt = model.axes.rebuilt(model.scores(row))[0] - model.mean
        direction = z - rebuilt if by_q and model.axes.inverts else z
        terms = direction**2
    else:
        axes = model.components[: model.rank]
        scores = axes @ z
        direction = z - scores @ axes if by_q else z
        weights = scores / model.explained_variance[: model.rank] @ axes
        terms = direction**2 if by_q else z * weights
    top = [i for i in np.argsort(-terms)[:3].tolist() if terms[i] >= 0.3 * terms.max()]
    return "; ".join(
        f"{'high' if direction[i] > 0 else 'low'} {model.prepared_features[i]}" for i in top
    )


def _plot(worst: Array, flagged: Array, ids: Array, seed: int) -> Plot:
    ordinary = np.setdiff1d(seeded_choice(len(ids), MOST_POINTS, seed), flagged)
    has_q = len(worst) == 2
    y = worst[1] if has_q else np.arange(len(ids)) + 1.0
    series = [
        Series(name, worst[0, rows], y[rows], "points", text=ids[rows])
        for name, rows in (("within the limits", ordinary), ("flagged", flagged[:MOST_POINTS]))
    ]
    worst_few = flagged[:MOST_NAMED]
    series.append(Series("", worst[0, worst_few], y[worst_few], "names", text=ids[worst_few]))
    if has_q:
        series.append(Series("Q limit", [0, max(1, worst[0].max())], [1, 1], "dashes"))
    y_title = "Q ÷ its limit" if has_q else "Row"
    return Plot("Distances", "T² ÷ its limit", y_title, series, marks={"T² limit": 1})
