"""PCA's recall beside its rivals' at the same bytes: the table, and its plots."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from pcalab.api import Array, Model, Plot, Series, random_stream

from .indexes import FLOAT_BITS, Index, Indexes
from .quantize import most_bits
from .search import Found, Search

BYTES = FLOAT_BITS // 8
MIXED_BITS = (8, 4)  # of each score, where PCA and quantization combine
# In the order in which they win a tie: the simplest first
ARMS = {
    "recall_quantized": "quantization",
    "recall_truncated": "truncation",
    "recall": "PCA",
    "recall_pca_quantized": "PCA and quantization",
    "recall_random": "random projection",
}
Row = dict[str, Any]


def by_scores(search: Search, k: int) -> Found:
    """With the first k of the run's own scores, which may be whitened."""
    model = search.context.model
    return search.through(lambda x: _scores(model, x)[:, :k])


def compare_at(k: int, indexes: Indexes, chooser: Indexes) -> Row:
    """Every arm in the bytes of k scores. `chooser` picks the bits of the combined arm."""
    search = indexes.search
    size = BYTES * k
    ours = by_scores(search, k)
    directions = _random_directions(search)[:, :k]
    random = search.through(lambda x: x @ directions)
    bits = most_bits(indexes.width, size)
    mixes = [Index(True, min(8 * size // depth, chooser.pca.rank), depth) for depth in MIXED_BITS]
    mix = max(mixes, key=chooser.recall)

    row: Row = {"k": k, "bytes": size, "recall": ours.recall, "recall_random": random.recall}
    if not np.isnan(search.precision):
        row["precision"] = ours.precision
        row["precision_random"] = random.precision
        row["precision_raw"] = search.precision
    row["recall_truncated"] = indexes.recall(Index(pca=False, length=k))
    row["recall_quantized"] = indexes.recall(Index(False, indexes.width, bits)) if bits else np.nan
    row["recall_pca_quantized"] = indexes.recall(mix)
    return row | {"bits": bits or None, "pca_bits": mix.bits, "pca_k": mix.length}


def best_arm(row: Row, width: int) -> tuple[str, float]:
    """Its description, and its recall."""
    most = np.nanmax([row[arm] for arm in ARMS])
    arm = next(arm for arm in ARMS if row[arm] == most)
    if arm == "recall_quantized":
        return Index(False, width, row["bits"]).describe(width), most
    if arm == "recall_pca_quantized":
        return Index(True, row["pca_k"], row["pca_bits"]).describe(width), most
    return ARMS[arm], most


def plots(table: Mapping[str, Any]) -> list[Plot]:
    figures = [_plot("Recall", table, ARMS)]
    if "precision" in table:
        names = {
            "precision": "PCA",
            "precision_random": "random projection",
            "precision_raw": "all features",
        }
        figures.append(_plot("Precision by label", table, names))
    return figures


def _plot(title: str, table: Mapping[str, Any], names: Mapping[str, str]) -> Plot:
    series = [
        Series(
            name, table["bytes"], 100 * np.array(table[key]), "dashes" if "raw" in key else "line"
        )
        for key, name in sorted(names.items())
        if not np.isnan(table[key]).all()
    ]
    return Plot(title, "Bytes a row", f"{title} (%)", series)


def _scores(model: Model, x: Array) -> Array:
    scores = model.project(x)
    if model.whiten == "none":
        return scores
    # ZCA's rotation back changes no distance.
    return replace(model.axes, whiten="pca").whitened(scores)


def _random_directions(search: Search) -> Array:
    context = search.context
    shape = search.stored.shape[1], context.model.k
    return np.linalg.qr(random_stream(context.seed, "retrieval").standard_normal(shape))[0]
