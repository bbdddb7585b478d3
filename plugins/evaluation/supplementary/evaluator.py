"""Place the columns that took no part in the fit among the components, as FactoMineR does."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pcalab.api import (
    Array,
    Context,
    Evaluation,
    Evaluator,
    Figure,
    Landmarks,
    Message,
    Places,
    Skip,
    listing,
    natural,
)

MOST_CATEGORIES = 1000
MOST_DRAWN = 30


class Placement(NamedTuple):
    """A numeric variable is placed by its correlations, and a category by its mean scores."""

    variable: str
    category: str | None
    coordinates: Array
    v_tests: Array  # A numeric variable has NaN here.


@dataclass(frozen=True)
class Supplementary(Evaluator):
    """The correlation of each supplementary number, and each category's mean score and v-test."""

    name = "supplementary"
    rowless = True  # A matrix has no supplementary columns, so there is nothing to skip.

    def applies(self, context: Context) -> bool:
        return bool(context.data.supplementary)

    def evaluate(self, context: Context) -> Evaluation:
        if not context.data.supplementary:
            return Evaluation()
        context = context.training.sample(1_000_000)
        model = context.final
        scores = model.project(model.prepare(context.data.rows.load()))[:, : model.rank]
        placements: list[Placement] = []
        for variable, values in context.data.supplementary.items():
            if values.dtype.hasobject:
                placements += _place_categories(variable, values, scores)
            else:
                placements.append(_place_numbers(variable, values, scores))
        if not placements:
            raise Skip(Message("supplementary.empty", "the supplementary columns are empty"))
        axes = model.axis_names[: model.rank]
        return Evaluation(
            tables={"supplementary": _table(placements, axes)},
            figures=_category_figures(context, placements),
            findings=[_finding(placements, axes), *context.sample_note()],
        )


def _place_numbers(variable: str, values: Array, scores: Array) -> Placement:
    undefined = np.full(scores.shape[1], np.nan)
    known = np.isfinite(values)
    if known.sum() < 3 or not np.ptp(values[known]):
        return Placement(variable, None, undefined, undefined)
    x = values[known] - values[known].mean()
    y = scores[known] - scores[known].mean(axis=0)
    correlations = x @ y / (np.linalg.norm(x) * np.linalg.norm(y, axis=0))
    return Placement(variable, None, correlations, undefined)


def _place_categories(variable: str, values: Array, scores: Array) -> list[Placement]:
    categories = sorted(set(values) - {""}, key=natural)
    if len(categories) > MOST_CATEGORIES:
        reason = Message(
            "supplementary.too_many_categories",
            "{variable} has {count:,} categories, and the limit is {most:,}",
            variable=variable,
            count=len(categories),
            most=MOST_CATEGORIES,
        )
        raise Skip(reason)
    n = len(values)
    overall_mean = scores.mean(axis=0)
    variance = scores.var(axis=0)
    placements = []
    for category in categories:
        members = scores[values == category]
        mean = members.mean(axis=0)
        error = np.sqrt(variance / len(members) * (n - len(members)) / (n - 1))
        v_tests = (mean - overall_mean) / np.where(error, error, np.nan)
        placements.append(Placement(variable, category, mean, v_tests))
    return placements


def _table(placements: list[Placement], axes: list[str]) -> dict[str, Any]:
    variables, categories, coordinates, v_tests = zip(*placements, strict=True)
    return {
        "variable": variables,
        "category": categories,
        **dict(zip(axes, np.transpose(coordinates), strict=True)),
        **{f"v_{axis}": column for axis, column in zip(axes, np.transpose(v_tests), strict=True)},
    }


def _finding(placements: list[Placement], axes: list[str]) -> str:
    defined = [placement for placement in placements if np.isfinite(placement.coordinates).all()]
    links = [_strongest_link(placement, axes) for placement in defined]
    return Message("supplementary.links", "{links}.", links=listing(links, 6))


def _strongest_link(placement: Placement, axes: list[str]) -> str:
    variable, category, coordinates, v_tests = placement
    values = coordinates if category is None else np.nan_to_num(v_tests)
    j = int(np.abs(values).argmax())
    name = listing([variable if category is None else f"{variable}={category}"])
    if category is None:
        template = "{name} r = {r:+.2f} on {axis}"
        return Message("supplementary.correlation", template, name=name, r=values[j], axis=axes[j])
    template = "{name} v = {v:+.1f} on {axis}"
    return Message("supplementary.v_test", template, name=name, v=values[j], axis=axes[j])


def _category_figures(context: Context, placements: list[Placement]) -> list[Figure]:
    """Draw the categories' means. The run's correlation circle already has the numeric columns."""
    drawn = [(variable, category) for variable, category, *_ in placements if category][:MOST_DRAWN]
    data = context.data
    model = context.leading
    if not drawn or model.k == 1:
        return []
    scores = model.project(model.prepare(data.rows.load()))
    sets = []
    for variable in dict(drawn):
        values = data.supplementary[variable]
        categories = [category for owner, category in drawn if owner == variable]
        means = [scores[values == category].mean(axis=0) for category in categories]
        sets.append(Places(variable, categories, np.array(means)))
    title = Message("supplementary.means", "Scores, with each category's mean")
    return [Landmarks(title, sets, id="scores_with_each_categorys_mean")]
