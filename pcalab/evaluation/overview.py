"""What every run keeps for its figures, whatever its evaluators: scores, loadings and pictures."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..base.resources import fits
from ..base.seeds import seeded_choice
from ..data import blocks
from ..data.blocks import Array
from ..data.dataset import SPLITS, Dataset
from ..fitting.model import Model
from .colouring import columns_of
from .drivers import drivers_of
from .figures import MOST_POINTS, Figure, Pictures, Plot, Series, picture, prominent, scatter
from .ordering import FEW, feature_order, outline
from .space import Circle, Points, Space, Weights

MOST_CELLS = 200_000  # in each table of a space: about a megabyte
MOST_FEATURES, MOST_ADDED, MOST_ARROWS = 20_000, 200, 15
MANY_PIXELS = 1000  # past which single ones mean nothing


@dataclass(frozen=True)
class Subject:
    data: Dataset
    model: Model
    variances: Array | None  # of the preprocessed features, if the model is a centred PCA
    flagged: Array  # positions in the data, the furthest out first
    seed: int
    roles: Mapping[str, str]  # the names of the columns `groups` and `split`, where they have any


def overview(subject: Subject, most_cells: int = MOST_CELLS) -> tuple[Space, list[Figure]]:
    data, model = subject.data, subject.model
    count = min(model.k, most_cells // min(len(data), MOST_POINTS))
    shares = model.explained_variance_ratio[:count]
    titles = [f"PC{j} ({share:.1%})" for j, share in enumerate(shares, 1)]
    drawn, points = _points(subject, count, most_cells)
    weights = _weights(data, model, count, most_cells) if _has_weights(data) else None
    circle = None
    if count > 1 and weights and not data.image_shape:
        circle = _circle(subject, drawn, points, few=weights.total <= FEW and not weights.axis)
    spreads, rows = (
        np.sqrt(model.explained_variance[:count]).tolist(),
        None if data.rowless else points,
    )
    space = Space(titles, spreads, model.k, not model.method, rows, weights, circle)
    figures: list[Figure] = []
    if len(model.mean) == 2 and not model.method and not data.rowless:
        figures.append(_directions(model, drawn))
    if data.image_shape:
        figures.append(_pictures(data, model, data.image_shape))
    return space, figures


def _has_weights(data: Dataset) -> bool:
    return not data.image_shape or data.rows.width <= MANY_PIXELS


def _points(subject: Subject, count: int, most_cells: int) -> tuple[Dataset, Points]:
    """A seeded sample of the rows, and beside it those that the user will look for."""
    data, model = subject.data, subject.model
    sample, added = seeded_choice(len(data), MOST_POINTS, subject.seed), [subject.flagged]
    if data.has("supplementary"):
        added.append(np.flatnonzero(data.split == "supplementary"))
    which = np.unique(np.concatenate([sample, *(x[:MOST_ADDED] for x in added)]))
    drawn = data.take(which) if len(which) < len(data) else data
    if not drawn.rows.sparse and fits(
        16 * drawn.rows.dtype.itemsize * len(drawn) * len(model.mean)
    ):
        drawn = drawn.sample(len(drawn))  # in memory, for the passes that follow
    rows = drawn.rows
    step = rows.step(dense=not rows.sparse or len(model.steps) > 1 or bool(model.method))
    shown = np.arange(0)
    if not data.image_shape:
        numbers = len(data.features) - sum(map(len, data.levels.values()))
        room = most_cells if len(drawn) * numbers <= most_cells else most_cells // 4
        shown = prominent(model.components[:3, :numbers].T, room // len(drawn))
    scores, values = [], []
    for block in rows.stored(step):
        scores.append(model.project(model.prepare(block))[:, :count])
        values.append(blocks.dense(block[:, shown]))

    typical = np.isin(which, sample)
    marks = {"flagged": np.searchsorted(which, subject.flagged[np.isin(subject.flagged, which)])}
    if drawn.split is not None:
        typical &= drawn.split == "train"
        marks |= {split: np.flatnonzero(drawn.split == split) for split in SPLITS[1:]}
    note = ""
    if len(which) < len(data):
        note = f"A seeded sample of {len(sample):,} of the {len(data):,} rows"
        more = len(which) - len(sample)
        note += f", and {more:,} more that are marked." if more else "."
    if model.whiten != "none":
        note = f"{note} The scores are shown before whitening.".strip()
    cells = np.concatenate(values)
    lows = np.nan_to_num(np.fmin.reduce(cells))
    spans = np.nan_to_num(np.fmax.reduce(cells)) - lows
    columns = columns_of(drawn, subject.roles)
    has_role = data.labels is not None or data.targets is not None
    return drawn, Points(
        names=[name[:80] for name in data.row_names(which)],
        scores=np.concatenate(scores),
        total=len(data),
        note=note,
        columns=columns,
        colour=next(iter(columns)) if has_role else "",
        marks={name: x.tolist() for name, x in marks.items() if len(x)},
        typical=typical.tolist(),
        features=[data.features[i] for i in shown.tolist()],
        values=(cells - lows) / np.where(spans, spans, 1),
        lows=lows.tolist(),
        spans=spans.tolist(),
        **drivers_of(rows, model, most_cells, _has_weights(data) and rows.width <= MOST_FEATURES),
    )


def _weights(data: Dataset, model: Model, count: int, most_cells: int) -> Weights:
    kept, order = model.active, feature_order(data, model.components)
    total = len(kept)
    if total > MOST_FEATURES:
        leading = model.components[:8, kept].T
        peaks = outline(np.abs(leading).max(axis=1), MOST_FEATURES) if order else None
        kept = kept[prominent(leading, MOST_FEATURES) if peaks is None else peaks]
    values = model.components[: min(count, max(8, most_cells // len(kept))), kept].T
    weights = Weights([model.features[i][:80] for i in kept], values, total)
    if order:
        return replace(weights, axis=order.title, positions=order.positions[kept].tolist())
    return weights


def _circle(subject: Subject, drawn: Dataset, points: Points, few: bool) -> Circle | None:
    """For few features in no order, or for the sake of supplementary numbers."""
    model, count = subject.model, points.scores.shape[1]
    beside = {name: x for name, x in drawn.supplementary.items() if not x.dtype.hasobject}
    kept, typical, notes = model.active, np.array(points.typical), []
    if not few and not beside:
        return None
    scores, loadings = points.scores[typical], model.components.T
    loadings = loadings[:, :count] * np.sqrt(model.explained_variance[:count])
    if len(kept) > FEW:
        kept = kept[prominent(loadings[kept, :2], MOST_ARROWS)]
        notes.append(f"The {MOST_ARROWS} features that weigh most in PC1 and PC2.")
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
    names = [*(model.features[i] for i in kept), *(f"({name})" for name in beside)]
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
        series.append(Series(f"PC{j}", *ends))
    caption = "After preprocessing. Each line spans two standard deviations either way."
    title = "The data and its principal directions"
    return Plot(title, model.features[0], model.features[1], series, caption, equal=True)


def _pictures(data: Dataset, model: Model, shape: tuple[int, ...]) -> Pictures:
    mean = data.rows.moments.mean
    axes = [picture(x, shape, -np.abs(x).max(), np.abs(x).max()) for x in model.components[:16]]
    strips = {"mean": [picture(mean, shape, mean.min(), mean.max())], f"PC1 to PC{len(axes)}": axes}
    return Pictures("The mean and the components", strips, "Mid-grey is a weight of zero.")
