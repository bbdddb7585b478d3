"""What every run keeps for its figures, whatever its evaluators: scores, loadings and pictures."""

from dataclasses import replace

import numpy as np

from ..base.threads import one_blas_thread
from ..data import blocks
from ..data.blocks import Array
from ..data.dataset import Dataset
from ..fitting.model import Model
from .figures import MOST_POINTS, Figure, Pictures, Plot, Series, picture, prominent, scatter
from .ordering import FEW, feature_order, outline
from .points import Subject, points_of
from .space import Circle, Points, Space, Weights

MOST_CELLS = 200_000  # in each table of a space: about a megabyte
MOST_FEATURES, MOST_ARROWS = 20_000, 15
MANY_PIXELS = 1000  # past which single ones mean nothing


@one_blas_thread()  # its products are thin
def overview(subject: Subject, most_cells: int = MOST_CELLS) -> tuple[Space, list[Figure]]:
    data, fitted, model = subject.data, subject.model, subject.leading or subject.model
    subject = replace(subject, model=model)
    count = min(model.k, most_cells // min(len(data), MOST_POINTS))
    shares = model.explained_variance_ratio[:count]
    titles = [f"{model.prefix}{j} ({share:.1%})" for j, share in enumerate(shares, 1)]
    principal = model.method.plugin.principal
    weights = None
    if not data.image_shape or data.rows.width <= MANY_PIXELS:
        weights = _weights(subject, fitted.k, count, most_cells)
    all_weights = bool(weights and len(weights.names) == weights.total)
    drawn, points = points_of(subject, count, most_cells, all_weights)
    circle = None
    if count > 1 and weights and not data.image_shape:
        circle = _circle(subject, drawn, points, ordered=bool(weights.axis))
    spreads = np.sqrt(model.explained_variance[:count]).tolist()
    rows = None if data.rowless else points
    space = Space(
        titles=titles,
        spreads=spreads,
        k=fitted.k,
        linear=model.axes.weights is not None,
        points=rows,
        weights=weights,
        circle=circle,
        prefix=model.prefix,
        supervised=model.method.plugin.supervised,
        has_levels=bool(data.levels),
    )
    figures: list[Figure] = []
    if len(model.mean) == 2 and principal and not data.rowless:
        figures.append(_directions(fitted, drawn))
    if data.image_shape:
        figures.append(_pictures(data, fitted, data.image_shape))
    return space, figures


def _weights(subject: Subject, k: int, count: int, most_cells: int) -> Weights:
    data, model = subject.data, subject.model
    loadings = model.components if subject.correlations is None else subject.correlations
    names = model.prepared_features
    order = feature_order(data, model.components[:k], names)
    total = len(names)
    kept = np.arange(total)
    if total > MOST_FEATURES:
        leading = loadings[:8, kept].T
        peaks = outline(np.abs(leading).max(axis=1), MOST_FEATURES) if order else None
        kept = kept[prominent(leading, MOST_FEATURES) if peaks is None else peaks]
    values = loadings[: min(count, max(8, most_cells // len(kept))), kept].T
    weights = Weights([names[i][:80] for i in kept], values, total)
    weights = replace(weights, are_correlations=subject.correlations is not None)
    if order:
        return replace(weights, axis=order.title, positions=order.positions[kept].tolist())
    return weights


def _circle(subject: Subject, drawn: Dataset, points: Points, ordered: bool) -> Circle | None:
    """For few features in no order, or for the sake of supplementary numbers. No level is drawn."""
    model, count = subject.model, points.scores.shape[1]
    beside = {name: x for name, x in drawn.supplementary.items() if not x.dtype.hasobject}
    levels = {f"{column}={level}" for column, known in drawn.levels.items() for level in known}
    kept = np.flatnonzero([name not in levels for name in model.prepared_features])
    typical, notes = np.array(points.typical), []
    few = 0 < len(kept) <= FEW and not ordered
    if not few and not beside:
        return None
    scores, loadings = points.scores[typical], model.components.T
    loadings = loadings[:, :count] * np.sqrt(model.explained_variance[:count])
    if len(kept) > FEW:
        kept = kept[prominent(loadings[kept, :2], MOST_ARROWS)]
        notes.append(f"The {MOST_ARROWS} features that weigh most in the first two axes.")
    if subject.variances is None:
        cells = [blocks.dense(model.prepare(x))[:, kept] for x in drawn.rows.dense_blocks()]
        active = [_correlations(x, scores) for x in np.concatenate(cells)[typical].T]
    else:
        spread = np.sqrt(subject.variances[kept])
        active = list(loadings[kept] / np.where(spread > 0, spread, np.inf)[:, np.newaxis])
    placed = [_correlations(x[typical], scores) for x in beside.values()]
    if beside:
        notes.append("Supplementary numbers are in brackets.")
    if points.total > len(typical) and (beside or subject.variances is None):
        notes.append("Estimated from the rows that are drawn.")
    names = [*(model.prepared_features[i] for i in kept), *(f"({name})" for name in beside)]
    return Circle(names, np.array([*active, *placed]), len(kept), " ".join(notes))


def _correlations(values: Array, scores: Array) -> Array:
    """Over the rows that have a value. They are 0 where nothing varies."""
    known = np.isfinite(values)
    if known.sum() < 3 or not np.ptp(values[known]):
        return np.zeros(scores.shape[1])
    a, b = values[known] - values[known].mean(), scores[known] - scores[known].mean(axis=0)
    lengths = np.linalg.norm(a) * np.linalg.norm(b, axis=0)
    return a @ b / np.where(lengths > 0, lengths, np.inf)


def _directions(model: Model, data: Dataset) -> Plot:
    cells = np.concatenate([blocks.dense(model.prepare(x)) for x in data.rows.dense_blocks()])
    series = scatter(cells, data.row_names(np.arange(len(data))), data.labels)
    for j, step in enumerate(model.components * np.sqrt(model.explained_variance)[:, None], 1):
        ends = np.column_stack([model.mean - 2 * step, model.mean + 2 * step])
        series.append(Series(f"{model.prefix}{j}", *ends))
    caption = "After preprocessing. Each line spans two standard deviations either way."
    title = "The data and its principal directions"
    across, up = model.prepared_features
    return Plot(title, across, up, series, caption, equal=True)


def _pictures(data: Dataset, model: Model, shape: tuple[int, ...]) -> Pictures:
    mean = data.rows.moments.mean
    weights = model.at_inputs(model.components[:16])
    axes = [picture(x, shape, -np.abs(x).max(), np.abs(x).max()) for x in weights]
    span = f"{model.prefix}1 to {model.prefix}{len(axes)}"
    strips = {"mean": [picture(mean, shape, mean.min(), mean.max())], span: axes}
    return Pictures("The mean and the components", strips, "Mid-grey is a weight of zero.")
