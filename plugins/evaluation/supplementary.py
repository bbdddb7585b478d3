"""Columns that shape no axis, placed on the result as FactoMineR places them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pcalab.api import (
    MOST_POINTS,
    Array,
    Context,
    Evaluation,
    Figure,
    Plot,
    Series,
    Skip,
    listing,
    natural,
    numbered,
    seeded_choice,
)

MOST_CATEGORIES, MOST_ARROWS = 1000, 15


@dataclass(frozen=True)
class Supplementary:
    """The correlation of each supplementary number, and each category's mean score and v-test."""

    name = "supplementary"
    rowless = True  # there is then no such column

    def evaluate(self, context: Context) -> Evaluation:
        if not context.data.supplementary:
            return Evaluation()
        context = context.training.sample(1_000_000)
        data, model = context.data, context.method or context.model
        x = model.prepare(data.rows.load())
        scores = model.project(x)[:, : model.rank]
        names, none = numbered("PC", model.rank), np.full(model.rank, np.nan)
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
        said = [_strongest(*row) for row in rows if np.isfinite(row[2]).all()]
        findings = [f"{listing(said, 6)}.", *context.sample_note()]
        figures = _figures(context, x, scores, rows) if model.rank > 1 else []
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


def _strongest(variable: str, category: str | None, place: Array, test: Array) -> str:
    values = place if category is None else np.nan_to_num(test)
    j = int(np.abs(values).argmax())
    if category is None:
        return f"{variable} r = {values[j]:+.2f} on PC{j + 1}"
    return f"{variable}={category} v = {values[j]:+.1f} on PC{j + 1}"


def _figures(context: Context, x: Any, scores: Array, rows: list[tuple]) -> list[Figure]:
    figures: list[Figure] = []
    if numbers := {row[0]: row[2][:2] for row in rows if row[1] is None and np.isfinite(row[2][0])}:
        unit = (scores[:, :2] - scores[:, :2].mean(axis=0)) / scores[:, :2].std(axis=0)
        spread = context.matrix.moments.std(0)
        active = x.T @ unit / len(unit) / np.where(spread > 0, spread, np.inf)[:, np.newaxis]
        longest, turn = (
            np.argsort(-np.hypot(*active.T))[:MOST_ARROWS],
            np.linspace(0, 2 * np.pi, 90),
        )
        tips = np.transpose(list(numbers.values()))
        series = [
            Series("unit circle", np.cos(turn), np.sin(turn), "dashes"),
            Series(
                "active",
                active[longest, 0],
                active[longest, 1],
                "arrows",
                text=[context.data.features[i] for i in longest],
            ),
            Series(
                "supplementary", tips[0], tips[1], "arrows", text=[f"({name})" for name in numbers]
            ),
        ]
        figures.append(
            Plot(
                "Correlation circle",
                "PC1",
                "PC2",
                series,
                "Supplementary numbers are in brackets.",
                equal=True,
            )
        )
    if categories := [row for row in rows if row[1] is not None]:
        shown = seeded_choice(len(scores), MOST_POINTS, context.seed)
        series = [
            Series(
                "rows",
                scores[shown, 0],
                scores[shown, 1],
                "points",
                text=context.data.row_names(shown),
            )
        ]
        for variable, category, place, _ in categories[:30]:
            series.append(Series(f"{variable}={category}", place[:1], place[1:2], "points"))
        figures.append(Plot("Scores, with each category's mean", "PC1", "PC2", series))
    return figures
