"""Fit a method beside PCA. Variance, order and signs are settled here, for all methods alike."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..base.errors import Failure, UserError, listing, warn
from ..base.resources import fits, require
from ..data import blocks
from ..data.blocks import Array, Block
from ..data.rows import Rows
from .contracts import State
from .embedding import Embedding, raw_scores
from .model import Model
from .solving import signs_of


def fit_method(
    plugin: Any, rows: Rows, pca: Model, k: int, center: bool, ddof: int, seed: int
) -> Model:
    """`rows` are prepared, and `pca` was fitted on them."""
    (n, d), divisor = rows.shape, len(rows) - ddof
    k = min(k, n - 1 if getattr(plugin, "unbounded", False) else pca.rank)
    held = rows.load() if fits(64 * n * d) else rows.sample(seed, f"method={plugin.name}")
    require(32 * held.shape[0] * d, f"method={plugin.name}")
    state = {key: np.asarray(x) for key, x in plugin.fit(blocks.dense(held), k).items()}
    if any(x.dtype.kind not in "fiub" for x in state.values()):
        raise Failure(f"Method {plugin.name} must keep its state in numeric arrays.")

    shift = raw_scores(plugin, state, held[:64]).mean(axis=0) * center
    work = partial(_products, plugin=plugin, state=state, shift=shift, mean=pca.mean)
    sums, products, cross = rows.reduce(work, step=rows.step(dense=True))
    rest = sums / n if center else 0 * sums
    covariance, cross = (products - n * np.outer(rest, rest)) / divisor, cross / divisor
    spread = np.sqrt(np.maximum(covariance.diagonal(), 0))
    alive = spread > 1e-10 * np.maximum(spread.max(), np.abs(shift))
    if not alive.any():
        raise UserError(f"All the scores of method={plugin.name} are constant. Check its options.")
    sphering = _sphering(covariance, np.where(alive, spread, np.inf))
    # Correlated scores share the variance that they recover together (Johnson's relative weights).
    sphered = sphering.T @ cross
    variances = np.square(sphered).sum(axis=1)

    axes = np.asarray(state.get("components", cross), float)
    axes = axes / np.maximum(np.linalg.norm(axes, axis=1, keepdims=True), 1e-300) * alive[:, None]
    signs = np.ones(len(axes)) if getattr(plugin, "nonnegative", False) else signs_of(axes)
    order = np.lexsort((-variances, ~alive))
    turn = np.diag(np.where(signs, signs, 1))[:, order]
    if not alive.all():
        names = listing(f"PC{j + 1}" for j in range(int(alive.sum()), len(alive)))
        warn(f"method={plugin.name} leaves {names} all zero. Lower k, or change its options.")
    fitted = Embedding(
        plugin, state, turn, (shift + rest) @ turn, turn.T @ sphering, turn.T @ sphering @ sphered
    )
    return replace(
        pca,
        components=turn.T @ axes,
        explained_variance=variances[order],
        rank=int(alive.sum()),
        method=fitted,
    )


def _products(block: Block, plugin: Any, state: State, shift: Array, mean: Array) -> tuple:
    scores = raw_scores(plugin, state, block) - shift
    return scores.sum(axis=0), scores.T @ scores, scores.T @ (blocks.dense(block) - mean)


def _sphering(covariance: Array, spread: Array) -> Array:
    """To the uncorrelated scores that are nearest to the standardized ones."""
    values, vectors = np.linalg.eigh(covariance / np.outer(spread, spread))
    real = values > 1e-10 * values[-1]
    return (vectors[:, real] / np.sqrt(values[real])) @ vectors[:, real].T / spread[:, np.newaxis]
