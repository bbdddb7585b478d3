"""Which figures a run has, in the order of its report, and what each is called."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pcalab.api import Heatmap, Message, Series, join_messages, unknown
from pcalab.api.outputs import (
    FEW,
    MOST_CURVES,
    Order,
    Ranking,
    Record,
    Section,
    Space,
    Weights,
    slug,
    to_plain,
    translate,
)

OVERVIEW = "scores and loadings"
TOP_FEATURES = 8
ARROWS = Message("gallery.arrows", "A feature grows along its arrow; the longest are drawn.")
UNIT = Message("gallery.unit_vectors", "Each component is a unit vector.")
CURVED = Message(
    "gallery.no_weights",
    "A curved method has no weights: these are the features' correlations with its scores.",
)
LOADINGS = Message("gallery.loadings", "Loadings")
BY_FEATURE = Message("gallery.loadings_by_feature", "Loadings by feature")
WEIGHT = Message("gallery.weight", "Weight")
CORRELATION = Message("gallery.correlation", "Correlation")
NOT_KEPT = Message("gallery.not_kept", "not kept")


@dataclass(frozen=True)
class Entry:
    section: str
    figure: dict[str, Any]


def sections_of(record: Record) -> list[Section]:
    """Return the run's figures by section. The scores and loadings follow the first evaluator."""
    space = record.space
    language = record.language
    evaluators = [section for section in record.sections if section.figures]
    figures = [*_views(space, language), *loadings(space, language)] if space else []
    overview = Section(OVERVIEW, [], [*figures, *record.overview])
    sections = [*evaluators[:1], overview, *evaluators[1:]]
    return [replace(section, figures=list(map(_legible, section.figures))) for section in sections]


def titled(space: Space, language: str) -> Space:
    """Return the space with a mark in the titles of the components past k."""
    mark = translate(NOT_KEPT, language)
    further = [f"{title.removesuffix(')')}, {mark})" for title in space.titles[space.k :]]
    return replace(space, titles=[*space.titles[: space.k], *further])


def _legible(figure: dict[str, Any]) -> dict[str, Any]:
    """Without marks that have no place. A heat map of one column, a mere block, becomes bars."""
    if figure["kind"] == "plot":
        placed = {name: at for name, at in figure["marks"].items() if at is not None}
        return figure | {
            "marks": {x: at for x, at in placed.items() if at > 0 or not figure["log_x"]}
        }
    if figure["kind"] == "heatmap" and not (figure["rows"] and figure["columns"]):
        return to_plain(Ranking(figure["title"], "", [], figure["caption"], figure["id"]))
    if figure["kind"] != "heatmap" or len(figure["columns"]) > 1:
        return figure
    values = [row[0] for row in figure["values"]]
    bars = Series(figure["columns"][0], values, (), "bars", text=figure["rows"])
    return to_plain(Ranking(figure["title"], "", [bars], figure["caption"], figure["id"]))


def _views(space: Space, language: str) -> list[dict[str, Any]]:
    """List the figures that are drawn from the space, along the components that the user picks."""
    points = space.points
    weights = space.weights
    views = {}
    if points:
        views["scores"] = Message("gallery.scores", "Scores"), points.note
    if space.circle:
        views["circle"] = Message("gallery.circle", "Correlation circle"), space.circle.note
    if points and weights and len(space.titles) > 1 and not (weights.axis or space.has_levels):
        views["biplot"] = Message("gallery.biplot", "Biplot"), join_messages([ARROWS, points.note])
    if points and space.k > 2:
        views["scores_3d"] = Message("gallery.scores_3d", "Scores in 3-D"), points.note
    return [
        to_plain({"kind": "view", "id": id, "title": title, "caption": caption}, language)
        for id, (title, caption) in views.items()
    ]


def loadings(space: Space, language: str, axes: Sequence[int] = ()) -> list[dict[str, Any]]:
    """Return the figures of the loadings of `axes`, counted from 0, or of the first components."""
    if not (weights := space.weights):
        return []
    figures: list[Any] = []
    measure, note = (CORRELATION, CURVED) if weights.are_correlations else (WEIGHT, UNIT)
    leading = axes or range(min(MOST_CURVES, space.k, weights.values.shape[1]))
    if weights.axis:
        curves = {space.titles[j]: weights.values[:, j] for j in leading}
        order = Order(weights.axis, np.array(weights.positions))
        figures.append(order.plot(LOADINGS, measure, curves, note, id="loadings"))
    elif weights.total > FEW:
        figures.append(_top_features(weights, space.titles, leading))
    if weights.total <= FEW:
        shown = list(axes or range(min(10, space.k, weights.values.shape[1])))
        title, id = (BY_FEATURE, "loadings_by_feature") if figures else (LOADINGS, "loadings")
        columns = [f"{space.prefix}{j + 1}" if j < space.k else space.titles[j] for j in shown]
        figures.append(Heatmap(title, weights.names, columns, weights.values[:, shown], note, id))
    return list(map(_legible, to_plain(figures, language)))


def _top_features(weights: Weights, titles: Sequence[str], axes: Iterable[int]) -> Ranking:
    series = []
    for j in axes:
        column = weights.values[:, j]
        top = np.argsort(-np.abs(column), kind="stable")[:TOP_FEATURES]
        top = top[np.argsort(-column[top], kind="stable")]
        series.append(
            Series(titles[j], column[top], (), "bars", text=[weights.names[i] for i in top])
        )
    template = "Each component's {count} heaviest of {total:,} features."
    caption = Message("gallery.heaviest", template, count=TOP_FEATURES, total=weights.total)
    if weights.are_correlations:
        return Ranking(LOADINGS, CORRELATION, series, join_messages([CURVED, caption]), "loadings")
    return Ranking(LOADINGS, WEIGHT, series, caption, "loadings")


def by_id(sections: Iterable[Section]) -> dict[str, Entry]:
    """Index the figures by id. An id that is already taken gets a number after it."""
    entries: dict[str, Entry] = {}
    # The scores and loadings come first, so that no evaluator takes their ids.
    for section in sorted(sections, key=lambda section: section.name != OVERVIEW):
        for figure in section.figures:
            unique = figure["id"]
            count = 1
            while unique in entries:
                count += 1
                unique = f"{figure['id']}_{count}"
            entries[unique] = Entry(section.name, figure)
    return entries


def find(entries: dict[str, Entry], wanted: str) -> str:
    """Return the id of the figure that the user means by an id, a title, an evaluator or a word."""
    words = slug(str(wanted))
    matches = [id for id, entry in entries.items() if words in (id, slug(entry.figure["title"]))]
    matches += [id for id, entry in entries.items() if words == slug(entry.section)]
    matches += sorted((id for id in entries if f"_{words}_" in f"_{id}_"), key=len)
    if not matches:
        raise unknown("figure", wanted, entries)
    return matches[0]
