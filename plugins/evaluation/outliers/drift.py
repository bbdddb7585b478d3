"""Has a batch of new rows, as a whole, moved away from the training rows?

Three families of tests share one rate of false alarms: the mean of each feature and component, the
spread of each feature, and the count of rows outside the limits. Each allows for the training rows
being a sample too, and for rows in time order being worth fewer independent ones.
"""

from collections.abc import Mapping

import numpy as np
import scipy

from pcalab.api import Array, Block, Drift, Model, State, dense, listing, plural

LEVELS = {"means": 0.007, "spreads": 0.003, "outside": 0.003}  # correlated tests use less of them
MOST_COMPONENTS, FEWEST_ROWS = 20, 5


def watched(model: Model, prepared: Block) -> Array:
    """The centred features and the leading scores, scaled so that fourth powers stay in range."""
    z = (dense(prepared) - model.mean) / np.sqrt(model.total_variance)
    return np.hstack([z, z @ model.components[: min(model.rank, MOST_COMPONENTS)].T])


def power_sums(model: Model, prepared: Block) -> Array:
    """For each column that is watched, the sums of its powers from 0 to 4."""
    z = watched(model, prepared)
    z2 = z * z
    sums = [np.einsum("ij,ij->j", z2, other) for other in (z, z2)]
    return np.array([np.full(z.shape[1], len(z)), z.sum(axis=0), z2.sum(axis=0), *sums])


def verdict(model: Model, baseline: State, sums: Array, outside: int) -> Drift:
    if (rows := int(sums[0, 0])) < FEWEST_ROWS:
        return Drift(
            False, f"With {plural(rows, 'row')}, the batch is too small to test for drift."
        )
    old, new = _moments(baseline["sums"]), _moments(sums)
    memory = np.broadcast_to(baseline.get("memory", 1), sums.shape[1:])
    # What the rows are worth as independent ones
    old["count"], new["count"] = (1 + (n - 1) / memory for n in (baseline["units"], rows))
    d, floor = len(model.mean), 1e-24 * max(1, np.square(model.mean).max() / model.total_variance)
    names = [*model.prepared_features, *model.axis_names]

    # With long tails, one far row moves the mean, and the batch's own spread then allows for it.
    larger = np.maximum(np.maximum(old["variance"], new["variance"]), floor)
    shift = new["mean"] - old["mean"]
    t = np.abs(shift) / np.sqrt(larger * (1 / old["count"] + 1 / new["count"]))
    # The memory is itself known only from the training rows.
    freedom = np.where(memory > 1, old["count"], old["count"] + new["count"] - 2)
    moved = np.flatnonzero(2 * scipy.special.stdtr(freedom, -t) < LEVELS["means"] / len(t))
    with np.errstate(divide="ignore", invalid="ignore"):
        deviations = shift / np.sqrt(np.where(old["variance"] > floor, old["variance"], 0))
    moved = moved[np.argsort(-t[moved])]
    ratio = np.maximum(new["variance"], floor) / np.maximum(old["variance"], floor)
    changed = np.flatnonzero(_chance_of_spreads(ratio, old, new)[:d] < LEVELS["spreads"] / d)
    if len(changed) or np.any(moved < d):  # components are named only if no feature can be
        moved = moved[moved < d]
    features = {names[i]: float(deviations[i]) for i in moved}
    spreads = {names[i]: float(np.sqrt(ratio[i])) for i in changed}

    slowest, expected = memory.max(), max(float(baseline["outside"]), 0.01)
    counts = round(outside / slowest), round(new["count"].min())
    many = _chance_of_outside(*counts, expected, old["count"].min()) < LEVELS["outside"]
    drifted = bool(features or spreads or many)
    return Drift(drifted, _in_words(drifted, features, spreads), features, spreads)


def _in_words(drifted: bool, features: Mapping[str, float], spreads: Mapping[str, float]) -> str:
    if not drifted:
        return "The batch as a whole shows no drift from the training rows."
    parts = {
        x: f"{far:+.2g} SD" if np.isfinite(far) else "was constant" for x, far in features.items()
    }
    for name, ratio in spreads.items():
        parts.setdefault(name, f"spread × {ratio:.2g}")
    along = listing((f"{name} ({text})" for name, text in parts.items()), 6)
    reason = f"along {along}" if parts else "in how its features go together"
    return f"The batch has drifted from the training rows, {reason}."


def _moments(sums: Array) -> dict[str, Array]:
    count, (mean, m2, m3, m4) = sums[0], sums[1:] / sums[0]
    variance = np.maximum(m2 - mean**2, 0)
    fourth = m4 - 4 * mean * m3 + 6 * mean**2 * m2 - 3 * mean**4
    kurtosis = np.clip(fourth / np.maximum(variance**2, 1e-300), 1, count)
    return {"mean": mean, "variance": variance * count / (count - 1), "kurtosis": kurtosis}


def _chance_of_spreads(ratio: Array, old: Mapping[str, Array], new: Mapping[str, Array]) -> Array:
    """An F test, with fewer degrees of freedom for longer tails (Box and Andersen)."""
    rows, units = new["count"], old["count"]
    tails = np.maximum(np.maximum(old["kurtosis"], new["kurtosis"]), 3) - 1
    below = scipy.special.fdtr(2 * (rows - 1) / tails, 2 * (units - 1) / tails, ratio)
    # A feature with few values is all alike in a small batch now and then.
    below = np.where(ratio < 1e-9, np.exp(-rows / (tails + 3)), below)
    return 2 * np.minimum(below, 1 - below)


def _chance_of_outside(count: int, rows: int, expected: float, units: float) -> float:
    """The limits' own rate is known only as well as the training rows could show it."""
    from scipy.stats import betabinom

    return float(betabinom.sf(count - 1, rows, expected * units + 1, (1 - expected) * units + 1))
