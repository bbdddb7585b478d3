"""Columns that shape no axis, placed on the result as FactoMineR places them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pcalab.api import (
    Array,
    Context,
    Evaluation,
    Evaluator,
    Figure,
    Landmarks,
    Places,
    Skip,
    listing,
    natural,
)

MOST_CATEGORIES, MOST_DRAWN = 1000, 30


@dataclass(frozen=True)
class Supplementary(Evaluator):
    """The correlation of each supplementary number, and each category's mean score and v-test."""

    name = "supplementary"
    rowless = True  # there is then no such column

    def applies(self, context: Context) -> bool:
        return bool(context.data.supplementary)

    def evaluate(self, context: Context) -> Evaluation:
        if not context.data.supplementary:
            return Evaluation()
        context = context.training.sample(1_000_000)
        data, model = context.data, context.final
        scores = model.project(model.prepare(data.rows.load()))[:, : model.rank]
        names, none = model.axis_names[: model.rank], np.full(model.rank, np.nan)
        rows: list[tuple[str, str | None, Array, Array]] = []
        for name, values in data.supplementary.items():
            if values.dtype.hasobject:
                rows += [(name, *placed) for placed in _categories(name, values, scores)]
            else:
                rows.append((name, None, _correlations(values, scores), none))
        if not rows:
            raise Skip("the supplementary columns are empty")
        variables, categories, places, tests = zip(*rows, strict=True)
        table: dict[str, Any] = {"variable": variables, "category": categories}
        table |= dict(zip(names, np.transpose(places), strict=True))
        table |= {f"v_{name}": x for name, x in zip(names, np.transpose(tests), strict=True)}
        said = [_strongest(names, *row) for row in rows if np.isfinite(row[2]).all()]
        findings = [f"{listing(said, 6)}.", *context.sample_note()]
        figures = _categories_plot(context, rows)
        return Evaluation({}, {}, {"supplementary": table}, figures, findings)


def _correlations(values: Array, scores: Array) -> Array:
    known = np.isfinite(values)
    if known.sum() < 3 or not np.ptp(values[known]):
        return np.full(scores.shape[1], np.nan)
    a, b = values[known] - values[known].mean(), scores[known] - scores[known].mean(axis=0)
    return a @ b / (np.linalg.norm(a) * np.linalg.norm(b, axis=0))


def _categories(name: str, values: Array, scores: Array) -> list[tuple[str, Array, Array]]:
    levels, n, found = sorted(set(values) - {""}, key=natural), len(values), []
    if len(levels) > MOST_CATEGORIES:
        raise Skip(f"{name} has {len(levels):,} categories, and the limit is {MOST_CATEGORIES:,}")
    mean, variance = scores.mean(axis=0), scores.var(axis=0)
    for level in levels:
        own = scores[values == level]
        error = np.sqrt(variance / len(own) * (n - len(own)) / (n - 1))
        found.append(
            (level, own.mean(axis=0), (own.mean(axis=0) - mean) / np.where(error, error, np.nan))
        )
    return found


def _strongest(
    names: list[str], variable: str, category: str | None, place: Array, test: Array
) -> str:
    values = place if category is None else np.nan_to_num(test)
    j = int(np.abs(values).argmax())
    if category is None:
        return f"{variable} r = {values[j]:+.2f} on {names[j]}"
    return f"{variable}={category} v = {values[j]:+.1f} on {names[j]}"


def _categories_plot(context: Context, rows: list[tuple]) -> list[Figure]:
    """The numbers need no figure here, as every run's correlation circle has them."""
    categories = [row[:2] for row in rows if row[1] is not None][:MOST_DRAWN]
    data, model = context.data, context.leading
    if not categories or model.k == 1:
        return []
    scores, sets = model.project(model.prepare(data.rows.load())), []
    for variable in dict(categories):
        levels = [level for own, level in categories if own == variable]
        means = [scores[data.supplementary[variable] == level].mean(axis=0) for level in levels]
        sets.append(Places(variable, levels, np.array(means)))
    return [Landmarks("Scores, with each category's mean", sets)]
