"""Limits for T² and Q.

A model fits its own training rows too well, so both limits come from held-out rows, and from
held-out groups if there are groups. See docs/evaluation.md.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from pcalab.api import Array, Context, Fold, Model, Skip, plural, progress, warn

GROSS = 14  # tail scales beyond the 90th percentile: a clean row lies there once in ten million


def held_out_distances(context: Context) -> Array:
    """T² and Q of each row (2 × n), by the fold that held it out. NaN if none did."""
    x = context.data.rows.load()
    distances = np.full((2, len(context.data)), np.nan)
    for fold in progress(context.folds, "Measuring held-out rows"):
        refit = context.refit_method(fold) if context.method else _refit(context, fold)
        distances[:, fold.test] = refit.distances(refit.prepare(x[fold.test]))
    return distances


def set_limits(context: Context, held_out: Array, rate: float, normal: Array) -> dict[str, float]:
    """The limit "t2", and "q" unless the components leave nothing over, from the `normal` rows."""
    data, model = context.data, context.final
    tested = ~np.isnan(held_out[0]) & normal
    if tested.sum() < 5:
        raise Skip("limits need at least 5 held-out rows")
    units = tested.sum() if data.groups is None else len(set(data.groups))
    if units < 2 / rate:
        count = plural(units, "row" if data.groups is None else "group")
        warn(
            f"With {count}, there are too few to tell whether the outlier limits flag "
            f"{rate:.1%} of new rows. Treat them as rough."
        )
    own_t2, _ = model.distances(model.prepare(data.rows.load()))
    count_of_limits = 2 if _has_q(model, held_out[1, tested]) else 1
    robust = model.method.plugin.robust
    return _share_rate(own_t2[normal], held_out[:count_of_limits, tested], units, robust, both=rate)


def _has_q(model: Model, held_out_q: Array) -> bool:
    residual = model.total_variance - model.explained_variance[: model.rank].sum()
    leaves_some = max(residual, held_out_q.max()) > 1e-12 * model.total_variance
    curved = not model.axes.inverts
    return leaves_some and (model.rank < len(model.mean) or curved)


def _share_rate(
    own_t2: Array, held_out: Array, units: int, robust: bool, both: float
) -> dict[str, float]:
    """Limits that together flag the share `both` of clean rows."""
    limit = partial(tail_limit, robust=robust)
    rate = both / len(held_out)
    t2 = limit(held_out[0], rate, units)
    # With many components for few rows, training rows lie further out along them than new
    # rows do. They are not outliers, so the limit rises, and Q gets the share that T² frees.
    if (trained := limit(own_t2, rate, len(own_t2))) > 1.1 * t2:
        t2, rate = trained, min(rate, float(np.mean(held_out[0] > trained)))
    if len(held_out) == 1:
        return {"t2": t2}
    return {"t2": t2, "q": limit(held_out[1], both - rate, units)}


def _refit(context: Context, fold: Fold) -> Model:
    model, refit = context.model, context.refit(fold, context.model.k)
    # Fewer rows spread their variance over fewer directions, which would shrink T².
    spreads = np.minimum(refit.explained_variance, model.explained_variance[: refit.k])
    axes = replace(refit.axes, explained_variance=spreads, rank=min(refit.rank, model.rank))
    return replace(refit, axes=axes)


def gross_limit(values: Array, robust: bool) -> float:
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
    values = np.sort(values[values <= gross_limit(values, robust)])
    share = min(max(0.04, 3 * rate, 25 / units), 0.5)
    count = max(1, int(share * len(values)))
    threshold = values[-count - 1]
    excess, support = np.mean(values[-count:] - threshold), max(share * units, 2)
    return float(max(threshold + excess * support * ((share / rate) ** (1 / support) - 1), 1e-300))
