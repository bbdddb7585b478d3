"""What sets each cluster apart, by the v-tests of FactoMineR's catdes."""

from typing import Any

import numpy as np

from pcalab.api import Array, Dataset, dense, is_sparse, listing, plural

MOST_SAID = 4


def profiles(data: Dataset, clusters: Array, count: int) -> dict[str, Array]:
    """A row for each cluster and feature, the highest v first. A level's mean is its share."""
    numbers = data.rows.width - len(data.levels)
    names = list(data.features[:numbers])
    parts = [_of_numbers(data, numbers, clusters, count)] if numbers else []
    for at, (column, levels) in enumerate(data.levels.items(), numbers):
        codes = data.rows.load()[:, at].astype(int)
        cells = np.bincount((clusters - 1) * len(levels) + codes, minlength=count * len(levels))
        parts.append(_of_levels(cells.reshape(count, len(levels))))
        names += [f"{column}={level}" for level in levels]
    columns = {key: np.hstack([part[key] for part in parts]) for key in parts[0]}
    order = np.argsort(-columns["v_test"], axis=1, kind="stable")
    return {
        "cluster": np.repeat(np.arange(1, count + 1), len(names)),
        "feature": np.array(names, object)[order].ravel(),
        **{key: np.take_along_axis(x, order, axis=1).ravel() for key, x in columns.items()},
    }


def sentence(table: dict[str, Array], number: int, size: int, typical: Array) -> str:
    own = table["cluster"] == number
    features, tests = table["feature"][own], table["v_test"][own]
    marked = table["p"][own] < 0.05
    ends = {"high": features[marked & (tests > 0)], "low": features[marked & (tests < 0)][::-1]}
    said = [f"{end} in {listing(list(x), MOST_SAID)}" for end, x in ends.items() if len(x)]
    who = f"{plural(size, 'row')}{', such as' if size > len(typical) else ':'} {', '.join(typical)}"
    return f"Cluster {number} ({who}) is {'; '.join(said) or 'near the mean in every feature'}."


def _of_numbers(data: Dataset, width: int, clusters: Array, count: int) -> dict[str, Array]:
    """Over the rows that have a value."""
    from scipy.stats import norm

    shift, sizes, sums, squares = _sums(data, width, clusters, count)
    n = sizes.sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        means = sums / sizes
        overall = sums.sum(axis=0) / n
        variance = squares / n - overall**2
        varies = variance > 1e-12 * squares / n
        error = np.sqrt(variance / sizes * (n - sizes) / (n - 1))
        tests = np.where(varies & (error > 0), (means - overall) / error, np.nan)
    return {
        "mean": means + shift,
        "overall_mean": np.tile(overall + shift, (count, 1)),
        "v_test": tests,
        "p": 2 * norm.sf(np.abs(tests)),
    }


def _sums(data: Dataset, width: int, clusters: Array, count: int) -> tuple[Any, ...]:
    """A shift that saves digits; and about it, counts and sums by cluster, and all the squares."""
    sizes, sums = np.zeros((2, count, width))
    shift, squares = np.zeros((2, width))
    start = 0
    for stored in data.rows.stored():
        block: Any = stored[:, :width].astype(float)
        members = np.eye(count)[clusters[start : start + block.shape[0]] - 1].T
        if is_sparse(block) and not np.isnan(block.data).any():
            sizes += members.sum(axis=1, keepdims=True)
            squares += np.ravel(block.multiply(block).sum(axis=0))
        else:
            block = dense(block)
            known = ~np.isnan(block)
            if start == 0 and not data.rows.sparse:
                shift = np.nan_to_num(np.fmin.reduce(block))
            block = np.where(known, block - shift, 0)
            sizes += members @ known
            squares += np.square(block).sum(axis=0)
        sums += members @ block
        start += block.shape[0]
    return shift, sizes, sums, squares


def _of_levels(cells: Array) -> dict[str, Array]:
    """From counts by cluster and level. v is the normal quantile of the hypergeometric mid-p."""
    from scipy.stats import hypergeom, norm

    n = cells.sum()
    sizes = cells.sum(axis=1, keepdims=True)
    totals = cells.sum(axis=0)
    chance = hypergeom(n, totals, sizes)
    tail = np.minimum(chance.cdf(cells - 1), chance.sf(cells)) + chance.pmf(cells) / 2
    share = totals / n
    with np.errstate(divide="ignore", invalid="ignore"):
        means = cells / sizes
        rough = (means - share) / np.sqrt(share * (1 - share) / sizes * (n - sizes) / (n - 1))
        # Where p is too small for a float, the normal approximation stands in.
        tests = np.where(tail > 0, np.sign(means - share) * norm.isf(tail), rough)
    overall = np.tile(share, (len(cells), 1))
    return {"mean": means, "overall_mean": overall, "v_test": tests, "p": np.minimum(2 * tail, 1)}
