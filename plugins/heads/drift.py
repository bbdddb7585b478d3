"""Has a batch of new rows, as a whole, moved away from the training rows?

Three families of tests share one rate of false alarms: the mean of each feature and component, the
spread of each feature, and the count of rows outside the limits. Each allows for the training rows
being a sample too.
"""

from collections.abc import Mapping

import numpy as np
from scipy import special

from pcalab.api import Array, Block, Model, State, dense, listing, plural

LEVELS = {"means": 0.007, "spreads": 0.003, "outside": 0.003}  # correlated tests use less of them
MOST_COMPONENTS, FEWEST_ROWS = 20, 5


def power_sums(model: Model, prepared: Block) -> Array:
    """For each centred feature and leading score, the sums of its powers from 0 to 4."""
    z = dense(prepared) - model.mean
    z = np.hstack([z, z @ model.components[: min(model.rank, MOST_COMPONENTS)].T])
    z /= np.sqrt(model.total_variance)  # fourth powers stay in range
    z2 = z * z
    sums = [np.einsum("ij,ij->j", z2, other) for other in (z, z2)]
    return np.array([np.full(z.shape[1], len(z)), z.sum(axis=0), z2.sum(axis=0), *sums])


def verdict(model: Model, baseline: State, sums: Array, outside: int) -> str:
    if "sums" not in baseline:
        return "To test the batch as a whole for drift, refit the model: it has no baseline."
    if (rows := int(sums[0, 0])) < FEWEST_ROWS:
        return f"With {plural(rows, 'row')}, the batch is too small to test for drift."
    old, new, units = _moments(baseline["sums"]), _moments(sums), float(baseline["units"])
    d, floor = len(model.mean), 1e-24 * max(1, np.square(model.mean).max() / model.total_variance)
    names = [*model.prepared_features, *model.axis_names]

    # With long tails, one far row moves the mean, and the batch's own spread then allows for it.
    larger = np.maximum(np.maximum(old["variance"], new["variance"]), floor)
    shift = new["mean"] - old["mean"]
    t = np.abs(shift) / np.sqrt(larger * (1 / units + 1 / rows))
    moved = 2 * special.stdtr(units + rows - 2, -t) < LEVELS["means"] / len(t)
    spread = np.sqrt(old["variance"])
    parts = {
        names[i]: f"{shift[i] / spread[i]:+.2g} SD" if spread[i] ** 2 > floor else "was constant"
        for i in sorted(np.flatnonzero(moved).tolist(), key=lambda i: (i >= d, -t[i]))
    }
    ratio = np.maximum(new["variance"], floor) / np.maximum(old["variance"], floor)
    chance = _chance_of_spreads(ratio, old, new, units, rows)[:d]
    for i in np.flatnonzero(chance < LEVELS["spreads"] / d).tolist():
        parts.setdefault(names[i], f"spread × {np.sqrt(ratio[i]):.2g}")

    expected = max(float(baseline["outside"]), 0.01)
    many = _chance_of_outside(outside, rows, expected, units) < LEVELS["outside"]
    if not (parts or many):
        return "The batch as a whole shows no drift from the training rows."
    features = {name: text for name, text in parts.items() if name in names[:d]} or parts
    along = listing((f"{name} ({text})" for name, text in features.items()), 6)
    reason = f"along {along}" if parts else "in how its features go together"
    return f"The batch has drifted from the training rows, {reason}."


def _moments(sums: Array) -> dict[str, Array]:
    count, (mean, m2, m3, m4) = sums[0], sums[1:] / sums[0]
    variance = np.maximum(m2 - mean**2, 0)
    fourth = m4 - 4 * mean * m3 + 6 * mean**2 * m2 - 3 * mean**4
    kurtosis = np.clip(fourth / np.maximum(variance**2, 1e-300), 1, count)
    return {"mean": mean, "variance": variance * count / (count - 1), "kurtosis": kurtosis}


def _chance_of_spreads(
    ratio: Array, old: Mapping[str, Array], new: Mapping[str, Array], units: float, rows: int
) -> Array:
    """An F test, with fewer degrees of freedom for longer tails (Box and Andersen)."""
    tails = np.maximum(np.maximum(old["kurtosis"], new["kurtosis"]), 3) - 1
    below = special.fdtr(2 * (rows - 1) / tails, 2 * (units - 1) / tails, ratio)
    # A feature with few values is all alike in a small batch now and then.
    below = np.where(ratio < 1e-9, np.exp(-rows / (tails + 3)), below)
    return 2 * np.minimum(below, 1 - below)


def _chance_of_outside(count: int, rows: int, expected: float, units: float) -> float:
    """The limits' own rate is known only as well as the training rows could show it."""
    from scipy.stats import betabinom

    return float(betabinom.sf(count - 1, rows, expected * units + 1, (1 - expected) * units + 1))
