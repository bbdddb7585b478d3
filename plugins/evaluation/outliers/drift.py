"""Test whether a batch of new rows, as a whole, has moved away from the training rows.

Three families of tests share one rate of false alarms: the mean of each feature and component, the
spread of each feature, and the count of rows outside the limits. Each test allows for the training
rows being a sample too, and for the smaller effective sample size of rows in time order.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import scipy

from pcalab.api import Array, Block, Drift, Message, Model, State, dense, listing

# The significance level of each family. Correlated tests raise fewer false alarms than this.
LEVELS = {"means": 0.007, "spreads": 0.003, "outside": 0.003}
MOST_COMPONENTS = 20
FEWEST_ROWS = 5
MOST_NAMED = 6


class Moments(NamedTuple):
    """Each array has a value for each monitored column."""

    size: Array  # the effective sample size
    mean: Array
    variance: Array
    kurtosis: Array


def monitored_columns(model: Model, prepared: Block) -> Array:
    """Return the centred features and leading scores, scaled to keep fourth powers in range."""
    z = (dense(prepared) - model.mean) / np.sqrt(model.total_variance)
    return np.hstack([z, z @ model.components[: min(model.rank, MOST_COMPONENTS)].T])


def power_sums(model: Model, prepared: Block) -> Array:
    """Sum the powers 0 to 4 of each monitored column."""
    z = monitored_columns(model, prepared)
    z2 = z * z
    sums = [np.einsum("ij,ij->j", z2, other) for other in (z, z2)]
    return np.array([np.full(z.shape[1], len(z)), z.sum(axis=0), z2.sum(axis=0), *sums])


def detect_drift(model: Model, baseline: State, sums: Array, outside: int) -> Drift:
    """Compare a batch with the training rows.

    Args:
        model: The fitted model.
        baseline: The state of the head `limits`, which describes the training rows.
        sums: The batch's `power_sums`.
        outside: The number of the batch's rows that lie outside the limits.
    """
    rows = int(sums[0, 0])
    if rows < FEWEST_ROWS:
        template = "With {rows:,} row{rows:plural}, the batch is too small to test for drift."
        return Drift(False, Message("drift.too_few_rows", template, rows=rows))
    inflation = np.broadcast_to(baseline.get("memory", 1), sums.shape[1:])
    old = _moments(baseline["sums"], baseline["units"], inflation)
    new = _moments(sums, rows, inflation)
    width = len(model.mean)
    names = [*model.prepared_features, *model.axis_names]
    floor = 1e-24 * max(1, np.square(model.mean).max() / model.total_variance)

    moved = _moved_means(old, new, inflation, floor)
    with np.errstate(divide="ignore", invalid="ignore"):
        shifts = (new.mean - old.mean) / np.sqrt(np.where(old.variance > floor, old.variance, 0))
    ratio = np.maximum(new.variance, floor) / np.maximum(old.variance, floor)
    changed = np.flatnonzero(_spread_p_values(ratio, old, new)[:width] < LEVELS["spreads"] / width)
    if len(changed) or np.any(moved < width):  # components are named only if no feature is
        moved = moved[moved < width]
    features = {names[i]: float(shifts[i]) for i in moved}
    spreads = {names[i]: float(np.sqrt(ratio[i])) for i in changed}
    if features or spreads:
        return Drift(True, _name_changes(features, spreads), features, spreads)

    expected = max(float(baseline["outside"]), 0.01)
    if _outside_p_value(round(outside / inflation.max()), expected, old, new) < LEVELS["outside"]:
        text = "The batch has drifted from the training rows, in how its features go together."
        return Drift(True, Message("drift.correlations", text))
    text = "The batch as a whole shows no drift from the training rows."
    return Drift(False, Message("drift.none", text))


def _name_changes(shifts: Mapping[str, float], spreads: Mapping[str, float]) -> Message:
    changes = [_describe_change(name, shifts, spreads) for name in {**shifts, **spreads}]
    template = "The batch has drifted from the training rows, along {along}."
    return Message("drift.along", template, along=listing(changes, MOST_NAMED))


def _describe_change(
    feature: str, shifts: Mapping[str, float], spreads: Mapping[str, float]
) -> Message:
    name = " ".join(feature.splitlines())
    if feature not in shifts:
        template = "{name} (spread × {ratio:.2g})"
        return Message("drift.spread", template, name=name, ratio=spreads[feature])
    if np.isfinite(shifts[feature]):
        return Message("drift.shift", "{name} ({shift:+.2g} SD)", name=name, shift=shifts[feature])
    return Message("drift.was_constant", "{name} (was constant)", name=name)


def _moments(sums: Array, units: int | Array, inflation: Array) -> Moments:
    """Convert power sums to moments. `units` counts the rows, or their groups."""
    count = sums[0]
    mean, m2, m3, m4 = sums[1:] / count
    variance = np.maximum(m2 - mean**2, 0)
    fourth = m4 - 4 * mean * m3 + 6 * mean**2 * m2 - 3 * mean**4
    kurtosis = np.clip(fourth / np.maximum(variance**2, 1e-300), 1, count)
    return Moments(1 + (units - 1) / inflation, mean, variance * count / (count - 1), kurtosis)


def _moved_means(old: Moments, new: Moments, inflation: Array, floor: float) -> Array:
    """Return the columns whose means differ by a t test, with the largest t first."""
    # With long tails, one far row moves the mean, and the batch's own spread then allows for that.
    variance = np.maximum(np.maximum(old.variance, new.variance), floor)
    t = np.abs(new.mean - old.mean) / np.sqrt(variance * (1 / old.size + 1 / new.size))
    # The inflation was estimated from the training rows alone, so they bound the freedom.
    freedom = np.where(inflation > 1, old.size, old.size + new.size - 2)
    moved = np.flatnonzero(2 * scipy.special.stdtr(freedom, -t) < LEVELS["means"] / len(t))
    return moved[np.argsort(-t[moved])]


def _spread_p_values(ratio: Array, old: Moments, new: Moments) -> Array:
    """Run F tests, with fewer degrees of freedom for longer tails (Box and Andersen)."""
    tails = np.maximum(np.maximum(old.kurtosis, new.kurtosis), 3) - 1
    below = scipy.special.fdtr(2 * (new.size - 1) / tails, 2 * (old.size - 1) / tails, ratio)
    # A feature with few distinct values is sometimes constant in a small batch by chance.
    below = np.where(ratio < 1e-9, np.exp(-new.size / (tails + 3)), below)
    return 2 * np.minimum(below, 1 - below)


def _outside_p_value(count: int, expected: float, old: Moments, new: Moments) -> float:
    """Test the count of rows outside the limits against the share that is expected there.

    The test is beta-binomial, because that share is itself an estimate from the training rows.
    """
    from scipy.stats import betabinom

    rows = round(new.size.min())
    units = old.size.min()
    return float(betabinom.sf(count - 1, rows, expected * units + 1, (1 - expected) * units + 1))
