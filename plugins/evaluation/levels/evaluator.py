"""The map of MCA and FAMD: each level of each categorical column, as a point."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from pcalab.api import Array, Context, Evaluation, Evaluator, Model, Plot, Series, listing

MOST_NAMED = 70


@dataclass(frozen=True)
class Levels(Evaluator):
    """Each level's principal coordinates, as a table and a map."""

    name = "levels"
    weighted = True

    def applies(self, context: Context) -> bool:
        return bool(context.data.levels)

    def evaluate(self, context: Context) -> Evaluation:
        data, model = context.training.data, context.final
        if not data.levels:
            return Evaluation(findings=["There are no levels: data.categorical names no column."])
        cells = data.rows.load()
        weights = np.ones(len(data)) if data.weights is None else data.weights
        scores = model.project(model.prepare(cells))[:, : model.rank]
        scores = scores - np.average(scores, axis=0, weights=weights)
        numbers = data.rows.width - len(data.levels)
        caption = "Each level lies at the mean score of its rows."
        if not numbers:
            scores /= np.sqrt(np.average(scores**2, axis=0, weights=weights))
            caption = "Principal coordinates: the mean standardized score of each level's rows."

        found = []
        for at, (column, levels) in enumerate(data.levels.items(), numbers):
            codes = cells[:, at].astype(int)
            sizes = np.bincount(codes, weights)
            sums = np.column_stack([np.bincount(codes, weights * axis) for axis in scores.T])
            for level, size, total in zip(levels, sizes, sums, strict=False):
                if size:
                    found.append((column, level, size, total / size))
        columns, names, counts, places = map(np.array, zip(*found, strict=True))
        axes = model.axis_names[: model.rank]
        table: dict[str, Any] = {"column": columns.tolist(), "level": names.tolist()}
        table["count"] = counts.astype(int) if data.weights is None else counts
        table |= dict(zip(axes, places.T, strict=True))

        full_names = np.array([f"{a}={b}" for a, b in zip(columns, names, strict=True)], object)
        pulls = counts[:, np.newaxis] * places * np.abs(places)  # signed contributions
        findings = [_contrast(axis, full_names, pulls[:, j]) for j, axis in enumerate(axes[:2])]
        figure = _map(model, table, full_names, np.abs(pulls[:, :2]).sum(axis=1), caption)
        return Evaluation(tables={"levels": table}, figures=[figure], findings=findings)


def _contrast(axis: str, names: Array, pulls: Array) -> str:
    order = np.argsort(-np.abs(pulls), kind="stable")
    high, low = (list(names[order[side * pulls[order] > 0][:3]]) for side in (1, -1))
    if not (high and low):
        return f"No level lies apart on {axis}."
    return f"The levels that weigh most on {axis}: {listing(high)} against {listing(low)}."


def _map(
    model: Model, table: dict[str, Any], full_names: Array, importance: Array, caption: str
) -> Plot:
    columns = np.array(table["column"], object)
    uses = Counter(table["level"])
    # A level such as "yes" or "2" says nothing without its column.
    is_telling = [uses[x] == 1 and any(map(str.isalpha, x)) for x in table["level"]]
    names = np.where(is_telling, np.array(table["level"], object), full_names)
    named = np.argsort(np.argsort(-importance, kind="stable")) < MOST_NAMED
    if not named.all():
        caption += f" The {MOST_NAMED} levels that weigh most are named."
    shares = model.explained_variance_ratio
    titles = [f"{axis} ({x:.1%})" for axis, x in zip(model.axis_names, shares, strict=True)]
    is_plane = model.rank > 1
    x = table[model.axis_names[0]]
    y = table[model.axis_names[1]] if is_plane else columns
    series = []
    for column in dict.fromkeys(columns):
        own = columns == column
        series.append(Series(column, x[own], y[own], "points", text=full_names[own]))
    series.append(Series("", x[named], y[named], "names", text=names[named]))
    up = titles[1] if is_plane else "Column"
    return Plot("Map of the levels", titles[0], up, series, caption)
