"""Which figures a run has, in the order of its report, and what each is called."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..base.errors import unknown
from ..evaluation.figures import Heatmap, Ranking, Series, to_plain
from ..evaluation.ordering import FEW, MOST_CURVES, Order
from ..evaluation.space import Space, Weights
from ..results.record import Record, Section
from .wording import translated

OVERVIEW = "scores and loadings"
TOP_FEATURES = 8
ARROWS = "A feature grows along its arrow; the longest are drawn."
UNIT = "Each component is a unit vector."
CURVED = "A curved method has no weights: these are the features' correlations with its scores."


@dataclass(frozen=True)
class Entry:
    section: str
    figure: dict[str, Any]


def sections_of(record: Record) -> list[Section]:
    space = record.space
    own = [section for section in record.sections if section.figures]
    figures = [*_views(space), *loadings(space)] if space else []
    every = [*own[:1], Section(OVERVIEW, [], [*figures, *record.overview]), *own[1:]]
    return [
        replace(one, figures=[worded(_legible(x), record) for x in one.figures]) for one in every
    ]


def worded(figure: dict[str, Any], record: Record) -> dict[str, Any]:
    """In the run's language, under the name that it has in English."""
    if record.language == "en":
        return figure
    return {"name": _slug(figure["title"]), **translated(figure, record)}


def _legible(figure: dict[str, Any]) -> dict[str, Any]:
    """Without marks that have no place. A heat map of one column, a mere block, becomes bars."""
    if figure["kind"] == "plot":
        placed = {name: at for name, at in figure["marks"].items() if at is not None}
        return figure | {
            "marks": {x: at for x, at in placed.items() if at > 0 or not figure["log_x"]}
        }
    if figure["kind"] == "heatmap" and not (figure["rows"] and figure["columns"]):
        return to_plain(Ranking(figure["title"], "", [], figure["caption"]))
    if figure["kind"] != "heatmap" or len(figure["columns"]) > 1:
        return figure
    values = [row[0] for row in figure["values"]]
    bars = Series(figure["columns"][0], values, (), "bars", text=figure["rows"])
    return to_plain(Ranking(figure["title"], "", [bars], figure["caption"]))


def _views(space: Space) -> list[dict[str, Any]]:
    """Figures that are drawn from the space itself, along whichever components are chosen."""
    points, weights, views = space.points, space.weights, []
    if points:
        views.append(("scores", "Scores", points.note))
    if space.circle:
        views.append(("circle", "Correlation circle", space.circle.note))
    if points and weights and len(space.titles) > 1 and not (weights.axis or space.has_levels):
        views.append(("biplot", "Biplot", f"{ARROWS} {points.note}".strip()))
    if points and space.k > 2:
        views.append(("scores_3d", "Scores in 3-D", points.note))
    return [{"kind": "view", "name": x, "title": title, "caption": y} for x, title, y in views]


def loadings(space: Space, axes: Sequence[int] = ()) -> list[dict[str, Any]]:
    """In the data's own shape, for the first few components or for these, counted from 0."""
    if not (weights := space.weights):
        return []
    figures = []
    measure, note = ("Correlation", CURVED) if weights.are_correlations else ("Weight", UNIT)
    leading = axes or range(min(MOST_CURVES, space.k, weights.values.shape[1]))
    if weights.axis:
        curves = {space.titles[j]: weights.values[:, j] for j in leading}
        order = Order(weights.axis, np.array(weights.positions))
        figures.append(to_plain(order.plot("Loadings", measure, curves, note)))
    elif weights.total > FEW:
        figures.append(to_plain(_top_features(weights, space.titles, leading)))
    if weights.total <= FEW:
        shown = list(axes or range(min(10, space.k, weights.values.shape[1])))
        title = "Loadings by feature" if figures else "Loadings"
        columns = [f"{space.prefix}{j + 1}" if j < space.k else space.titles[j] for j in shown]
        figures.append(
            to_plain(Heatmap(title, weights.names, columns, weights.values[:, shown], note))
        )
    return list(map(_legible, figures))


def _top_features(weights: Weights, titles: Sequence[str], axes: Iterable[int]) -> Ranking:
    series = []
    for j in axes:
        column = weights.values[:, j]
        top = np.argsort(-np.abs(column), kind="stable")[:TOP_FEATURES]
        top = top[np.argsort(-column[top], kind="stable")]
        series.append(
            Series(titles[j], column[top], (), "bars", text=[weights.names[i] for i in top])
        )
    caption = f"Each component's {TOP_FEATURES} heaviest of {weights.total:,} features."
    if weights.are_correlations:
        return Ranking("Loadings", "Correlation", series, f"{CURVED} {caption}")
    return Ranking("Loadings", "Weight", series, caption)


def by_name(sections: Iterable[Section]) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    # The host's figures are named first, so that no evaluator takes `scores` from them.
    for section in sorted(sections, key=lambda section: section.name != OVERVIEW):
        for figure in section.figures:
            name = first = figure.get("name") or _slug(figure["title"]) or "figure"
            count = 1
            while name in entries:
                name = f"{first}_{(count := count + 1)}"
            entries[name] = Entry(section.name, figure)
    return entries


def find(entries: dict[str, Entry], wanted: str) -> str:
    """By its name or title, by its evaluator, or as the shortest name that has these words."""
    slug = _slug(str(wanted))
    found = [name for name, x in entries.items() if slug in (name, _slug(x.figure["title"]))]
    found += [name for name, x in entries.items() if slug == _slug(x.section)]
    found += sorted((name for name in entries if f"_{slug}_" in f"_{name}_"), key=len)
    if not found:
        raise unknown("figure", wanted, entries)
    return found[0]


def _slug(title: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", title.lower().replace("'", "")))
