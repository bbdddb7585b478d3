"""The figures that every run has, whatever its evaluators: scores, loadings and pictures."""

import numpy as np

from ..base.seeds import seeded_choice
from ..data import blocks
from ..data.blocks import Array
from ..data.dataset import Dataset
from ..fitting.model import Model
from .figures import MOST_POINTS, Figure, Heatmap, Pictures, Plot, Series, picture, scatter

MOST_ARROWS = 10


def overview(data: Dataset, model: Model, seed: int) -> list[Figure]:
    which = seeded_choice(len(data), MOST_POINTS, seed)
    rows = data.rows.take(which) if len(which) < len(data) else data.rows
    step = rows.step(dense=not rows.sparse or len(model.steps) > 1 or bool(model.method))
    scores = np.concatenate([model.project(model.prepare(x))[:, :3] for x in rows.stored(step)])
    names, labels = data.row_names(which), None if data.labels is None else data.labels[which]
    if data.has("supplementary"):
        labels = np.where(
            data.split[which] == "supplementary",
            "supplementary rows",
            "active" if labels is None else labels,
        )
    titles = [f"PC{j} ({share:.1%})" for j, share in enumerate(model.explained_variance_ratio, 1)]
    caption = ""
    if len(which) < len(data):
        caption = f"A seeded sample of {len(which):,} of the {len(data):,} rows."
    loadings = model.components[:2].T * np.sqrt(model.explained_variance[:2])

    figures: list[Figure] = []
    if model.k == 1:
        series = scatter(np.column_stack([scores, which + 1]), names, labels)
        figures.append(Plot("Scores", titles[0], "Row", series, caption))
    else:
        series = scatter(scores[:, :2], names, labels)
        figures.append(Plot("Scores", titles[0], titles[1], series, caption))
    if model.k > 2:
        series = scatter(scores, names, labels)
        figures.append(
            Plot("Scores in 3-D", titles[0], titles[1], series, "Drag to rotate.", titles[2])
        )
    if len(model.mean) == 2 and not model.method:
        points = blocks.dense(model.prepare(rows.load()))
        figures.append(_directions(model, scatter(points, names, labels), loadings))
    if data.image_shape:
        figures.append(_pictures(data, model, data.image_shape))
    if model.k > 1 and not (data.image_shape and len(model.mean) > 1000):
        figures.append(_biplot(model, scores[:, :2], names, loadings[:, :2], titles))
    if not (data.image_shape and len(model.mean) > 1000):  # single pixels mean nothing
        caption = "Each column is a unit vector."
        active = [model.features[i] for i in model.active]
        values = model.components[:10, model.active].T
        figures.append(Heatmap.of_largest("Loadings", active, "PC", values, caption))
    return figures[-1:] if data.rowless else figures


def _biplot(model: Model, scores: Array, names: Array, loadings: Array, titles: list[str]) -> Plot:
    lengths = np.linalg.norm(loadings, axis=1)
    longest = np.argsort(-lengths)[:MOST_ARROWS]
    x, y = (loadings[longest] * np.quantile(np.linalg.norm(scores, axis=1), 0.98) / lengths.max()).T
    series = [
        Series("rows", scores[:500, 0], scores[:500, 1], "points", text=names[:500]),
        Series("features", x, y, "arrows", text=[model.features[i] for i in longest]),
    ]
    caption = "A feature grows along its arrow."
    if len(lengths) > MOST_ARROWS:
        caption += f" These are the {MOST_ARROWS} longest."
    return Plot("Biplot", titles[0], titles[1], series, caption, equal=True)


def _directions(model: Model, points: list[Series], loadings: Array) -> Plot:
    lines = [
        Series(f"PC{j}", *np.column_stack([model.mean - 2 * step, model.mean + 2 * step]))
        for j, step in enumerate(loadings.T, 1)
    ]
    caption = "After preprocessing. Each line spans two standard deviations either way."
    title = "The data and its principal directions"
    return Plot(title, model.features[0], model.features[1], [*points, *lines], caption, equal=True)


def _pictures(data: Dataset, model: Model, shape: tuple[int, ...]) -> Pictures:
    mean = data.rows.moments.mean
    axes = [picture(x, shape, -np.abs(x).max(), np.abs(x).max()) for x in model.components[:16]]
    strips = {"mean": [picture(mean, shape, mean.min(), mean.max())], f"PC1 to PC{len(axes)}": axes}
    return Pictures("The mean and the components", strips, "Mid-grey is a weight of zero.")
