"""Draw the map of MCA and FAMD, in which each level of a categorical column is a point."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from pcalab.api import (
    Array,
    Context,
    Dataset,
    Evaluation,
    Evaluator,
    Message,
    Model,
    Plot,
    Series,
    join_messages,
    listing,
)

MOST_NAMED = 70


@dataclass(frozen=True)
class Levels(Evaluator):
    """Each level's principal coordinates, as a table and a map."""

    name = "levels"
    weighted = True

    def applies(self, context: Context) -> bool:
        return bool(context.data.levels)

    def evaluate(self, context: Context) -> Evaluation:
        data = context.training.data
        model = context.final
        if not data.levels:
            text = "There are no levels: data.categorical names no column."
            return Evaluation(findings=[Message("levels.none", text)])
        cells = data.rows.load()
        weights = np.ones(len(data)) if data.weights is None else data.weights
        scores = model.project(model.prepare(cells))[:, : model.rank]
        scores = scores - np.average(scores, axis=0, weights=weights)
        caption = Message("levels.mean_scores", "Each level lies at the mean score of its rows.")
        if len(data.levels) == data.rows.width:
            scores /= np.sqrt(np.average(scores**2, axis=0, weights=weights))
            text = "Principal coordinates: the mean standardized score of each level's rows."
            caption = Message("levels.principal_coordinates", text)

        columns, names, counts, means = _level_means(data, cells, weights, scores)
        axes = model.axis_names[: model.rank]
        table: dict[str, Any] = {
            "column": columns.tolist(),
            "level": names.tolist(),
            "count": counts.astype(int) if data.weights is None else counts,
            **dict(zip(axes, means.T, strict=True)),
        }
        pairs = zip(columns, names, strict=True)
        full_names = np.array([f"{column}={level}" for column, level in pairs], object)
        contributions = (counts[:, np.newaxis] * means * np.abs(means))[:, :2]  # They keep a sign.
        findings = [
            _contrast(axis, full_names, contributions[:, j]) for j, axis in enumerate(axes[:2])
        ]
        figure = _map(model, table, full_names, np.abs(contributions).sum(axis=1), caption)
        return Evaluation(tables={"levels": table}, figures=[figure], findings=findings)


def _level_means(data: Dataset, cells: Array, weights: Array, scores: Array) -> list[Array]:
    """Return the column, the name, the count and the mean scores of each level that has rows."""
    first_categorical = data.rows.width - len(data.levels)
    records = []
    for position, (column, levels) in enumerate(data.levels.items(), first_categorical):
        codes = cells[:, position].astype(int)
        counts = np.bincount(codes, weights)
        sums = np.column_stack([np.bincount(codes, weights * axis) for axis in scores.T])
        for level, count, total in zip(levels, counts, sums, strict=False):
            if count:
                records.append((column, level, count, total / count))
    return [np.array(field) for field in zip(*records, strict=True)]


def _contrast(axis: str, names: Array, contributions: Array) -> str:
    order = np.argsort(-np.abs(contributions), kind="stable")
    high = listing(names[order[contributions[order] > 0][:3]])
    low = listing(names[order[contributions[order] < 0][:3]])
    if not (high and low):
        return Message("levels.no_contrast", "No level lies apart on {axis}.", axis=axis)
    template = "The levels that weigh most on {axis}: {high} against {low}."
    return Message("levels.contrast", template, axis=axis, high=high, low=low)


def _map(
    model: Model, table: dict[str, Any], full_names: Array, importance: Array, caption: str
) -> Plot:
    columns = np.array(table["column"], object)
    uses = Counter(table["level"])
    # A level such as "yes" or "2" says nothing without its column.
    is_clear_alone = [uses[name] == 1 and any(map(str.isalpha, name)) for name in table["level"]]
    names = np.where(is_clear_alone, np.array(table["level"], object), full_names)
    is_named = np.argsort(np.argsort(-importance, kind="stable")) < MOST_NAMED
    if not is_named.all():
        template = "The {count} levels that weigh most are named."
        caption = join_messages([caption, Message("levels.named", template, count=MOST_NAMED)])
    shares = zip(model.axis_names, model.explained_variance_ratio, strict=True)
    titles = [f"{axis} ({share:.1%})" for axis, share in shares]
    x = table[model.axis_names[0]]
    y = table[model.axis_names[1]] if model.rank > 1 else columns
    y_title = titles[1] if model.rank > 1 else Message("levels.column", "Column")
    series = []
    for column in dict.fromkeys(columns):
        rows = columns == column
        series.append(Series(column, x[rows], y[rows], "points", text=full_names[rows]))
    series.append(Series("", x[is_named], y[is_named], "names", text=names[is_named]))
    title = Message("levels.map", "Map of the levels")
    return Plot(title, titles[0], y_title, series, caption, id="map_of_the_levels")
