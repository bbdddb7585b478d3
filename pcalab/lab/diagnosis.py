"""Check a data set before it is used, and warn of what would make its PCA mislead."""

from typing import Any, NamedTuple

import numpy as np

from ..base.errors import Failure, UserError, listing, plural, warn
from ..base.identity import digest
from ..data import blocks
from ..data.dataset import Dataset
from ..data.matrix import Matrix
from ..fitting.model import Model

MOST_COMPARED = 1000  # columns that are checked, pair by pair, for being copies


class Gaps(NamedTuple):
    counts: str
    first: str
    complete: blocks.Array  # which rows have none


def count_gaps(data: Dataset) -> Gaps | None:
    """The missing cells, if there are any. Infinite ones are refused."""
    moments, n = data.rows.moments, len(data)
    if not np.isfinite(moments.scatter).all() and (cell := data.rows.find(np.isinf)):
        raise UserError(
            f"{_place(data, cell)} is infinite. Correct the cell, empty it, or leave the column "
            "out with data.drop."
        )
    lacking = n - moments.count
    if not lacking.any():
        return None
    complete = np.concatenate([complete_rows(block) for block in data.rows.stored()])
    worst = [f"{data.features[i]}: {lacking[i]:,}" for i in np.argsort(-lacking) if lacking[i]]
    counts = (
        f"{plural(int(lacking.sum()), 'missing cell')} in {n - complete.sum():,} of {n:,} rows "
        f"({listing(worst, 4)})"
    )
    return Gaps(counts, _place(data, data.rows.find(np.isnan) or (0, 0)), complete)


def settle_gaps(data: Dataset, missing: str) -> Dataset:
    """Say how many cells are missing, and drop their rows if `missing` says so."""
    if not (gaps := count_gaps(data)):
        return data
    counts, first, complete = gaps
    training = data.among("train") if data.has("train") else data
    if empty := np.array(data.features)[training.rows.moments.count == 0].tolist():
        row = "row" if training is data else "training row"
        raise UserError(
            f"No {row} has a value for {listing(empty)}. Leave that out with data.drop."
        )
    if missing == "error":
        raise UserError(f"{counts}. {first} is the first. Set missing=mean, iterative or drop.")
    if missing != "drop":
        other = (
            "iterative keeps correlations better" if missing == "mean" else "drop is another way"
        )
        warn(f"{counts}: filled by missing={missing}; missing={other}.")
        return data
    if complete.sum() < 2:
        raise UserError(f"{counts}, so missing=drop leaves too few. Try missing=iterative.")
    warn(f"{counts}. Those rows were dropped, which leaves {complete.sum():,}.")
    if data.split is not None and (lost := set(data.split) - set(data.split[complete])):
        raise UserError(f"Every {lost.pop()} row has a gap. Set missing=mean or iterative.")
    return data.take(np.flatnonzero(complete))


def let_warn(plugin: Any, data: Dataset) -> None:
    if hasattr(plugin, "warn_of_data"):
        plugin.warn_of_data(data)


def first_rows(data: Dataset) -> str | None:
    """A digest of the first streamed rows. A file source watches all of its files besides."""
    return None if data.rows.array is not None else digest(blocks.dense(data.rows.head(64)))


def check_unchanged(data: Dataset, before: str | None) -> None:
    if first_rows(data) != before:
        raise Failure(f"{data.name} changed during the run: each pass must give the same rows.")


def complete_rows(block: blocks.Block) -> blocks.Array:
    return np.bincount(blocks.gaps(block)[0], minlength=block.shape[0]) == 0


def warn_of_columns(data: Dataset) -> None:
    """Constant columns, and columns that repeat another in other units."""
    constant = data.rows.moments.constant
    if constant.all():
        return  # an error follows
    if constant.any() and not data.image_shape:  # blank margins are no mistake
        names = listing(np.array(data.features)[constant], 5)
        warn(
            f"{plural(int(constant.sum()), 'column')} with a constant value: {names}. Such "
            "columns add nothing and are never scaled; data.drop leaves them out."
        )
    if data.shared_scale or data.levels or data.rows.width > MOST_COMPARED or len(data) < 8:
        return
    sample = blocks.dense(data.rows.head(2000))
    sample = sample[complete_rows(sample)]
    if len(sample) < 8:
        return
    sample = sample - sample.mean(axis=0)
    sample /= np.where(constant, np.inf, np.abs(sample).max(axis=0) + 1e-300)
    sample /= np.linalg.norm(sample, axis=0) + 1e-300
    copies = np.argwhere(np.triu(np.abs(sample.T @ sample) > 0.999, 1)).tolist()
    # In spectra and time series, most columns resemble a neighbour, and that is no mistake.
    in_a_run = len(copies) > 10 and np.median([j - i for i, j in copies]) <= 2
    if 0 < len(copies) <= max(6, data.rows.width // 4) and not in_a_run:
        pairs = [f"{data.features[i]} and {data.features[j]}" for i, j in copies]
        warn(
            f"Nearly duplicate columns (correlation above 0.999): {listing(pairs, 3)}. What they "
            "measure counts twice; leave one of each pair out with data.drop."
        )


def warn_of_units(data: Dataset, model: Model, matrix: Matrix) -> None:
    """One column that owns PC1 because its numbers are larger."""
    owner = int(np.argmax(np.abs(model.components[0])))
    others = np.delete(matrix.variances, owner)
    others = others[others > 0]
    if len(others) and model.components[0, owner] ** 2 > 0.9:
        times = np.sqrt(matrix.variances[owner] / np.median(others))
        if times > 5 and (not data.shared_scale or times > 30):
            warn(
                f"PC1 is little more than the column {data.features[owner]}, whose spread is "
                f"{times:,.0f} times a typical column's. If its units differ from the others', "
                "use preprocess=standardize."
            )


def _place(data: Dataset, cell: tuple[int, int]) -> str:
    name = "" if data.ids is None else f" ({data.ids[cell[0]]})"
    return f"Row {cell[0] + 1:,}{name}, column {data.features[cell[1]]!r},"
