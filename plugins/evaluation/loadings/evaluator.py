"""What the axes mean: correlations, contributions and cos², named as FactoMineR names them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pcalab.api import (
    Array,
    Context,
    Count,
    Dataset,
    Evaluation,
    Evaluator,
    Rows,
    Whole,
    build,
    dense,
    feature_order,
    matrix_of,
    numbered,
    progress,
    random_stream,
    solve,
    warn,
)

from ...library.axis_meaning import axis_lines
from ...library.method_names import only_for_pca
from ...library.varimax import varimax
from .associations import associations
from .figures import loading_figure

STABLE = 0.8  # the cosine with its own axis that a component keeps in nine resamples of ten
MOST_LINES = 6


@dataclass(frozen=True)
class Loadings(Evaluator):
    """What each component means, how stable it is, and which other columns go with it."""

    name = "loadings"
    rowless = True
    weighted = True
    workbook = True
    components: Count = 20  # at most this many are described and rotated
    kaiser: bool = True  # give every feature equal weight in varimax, as R does
    bootstraps: Whole = 50
    max_rows: Count = 100_000

    def suggestion(self, context: Context) -> str | None:
        if context.method or context.data.image_shape or context.data.rows.sparse:
            return None
        return '"also=[loadings]" tables what each axis means, and checks that it is stable.'

    def evaluate(self, context: Context) -> Evaluation:
        only_for_pca(context, "contributions and rotations need principal components")
        model, matrix = context.model, context.matrix
        k = min(self.components, model.rank)
        values, axes = model.explained_variance[:k], model.components[:k].T
        loadings = axes * np.sqrt(values)
        varies = ~matrix.moments.constant | (not matrix.center) & (matrix.variances > 0)
        correlation = loadings / np.where(varies, np.sqrt(matrix.variances), np.inf)[:, np.newaxis]
        rotated = varimax(loadings, self.kaiser)

        context = context.training.sample(self.max_rows)
        data = context.data
        z = dense(model.prepare(data.rows.load())) - model.mean
        scores, lengths = z @ axes, np.square(z).sum(axis=1, keepdims=True)
        weights = np.ones(len(z)) if data.weights is None else data.weights
        stability = None if data.rowless else self._stability(context, z, axes)
        links, linked = associations(data, scores)
        rows = _columns(
            coordinate=scores,
            contribution=100 * weights[:, np.newaxis] * scores**2 / (matrix.divisor * values),
            cos2=scores**2 / np.where(lengths > 0, lengths, np.inf),
        )
        features = _columns(
            correlation=correlation, contribution=100 * axes**2, cos2=correlation**2
        )
        tables: dict[str, Any] = {
            "loadings": {"feature": model.prepared_features, **features},
            "row_contributions": {"id": data.row_names(np.arange(len(data))), **rows},
            "varimax": {
                "feature": model.prepared_features,
                **dict(zip(numbered("RC", k), rotated.T, strict=True)),
            },
            "associations": links,
        }
        if data.rowless:
            del tables["row_contributions"], tables["associations"]
        if data.levels:
            tables["column_contributions"] = _by_column(data, 100 * axes**2)
        order = feature_order(data, model.components, model.prepared_features)
        lines = axis_lines(data, model, min(k, MOST_LINES))
        title = "Correlation of each feature with each component"
        figures = [
            loading_figure(title, "Correlation", "PC", correlation, model.prepared_features, order)
        ]
        if k > 1:
            caption = "The same subspace, turned so that each feature loads on few factors."
            figure = loading_figure(
                "Varimax loadings", "Loading", "RC", rotated, model.prepared_features, order
            )
            figures.append(replace(figure, caption=f"{caption} {figure.caption}".strip()))
        curves = {} if stability is None else {"loadings/stability": stability}
        return Evaluation({}, curves, tables, figures, [*lines, *linked, *context.sample_note()])

    def _stability(self, context: Context, z: Array, axes: Array) -> Array | None:
        """Each axis's cosine with the same axis of resampled rows: the tenth percentile."""
        if not self.bootstraps or len(z) < 5:
            return None
        k, center, weights = axes.shape[1], context.matrix.center, context.data.weights
        # A resample's leading axes lie almost wholly within a few times as many of the data's own.
        whole = matrix_of(Rows.of(z, weights=weights), center)
        width = min(whole.max_rank, 3 * k + 60)
        found = solve(build("auto"), whole, width)
        rank = int(np.sum(found.values > 1e-12 * found.values[0]))
        width = max(k, min(width, rank))
        basis = found.vectors[:, :width]
        scores, ours = z @ basis, basis.T @ axes
        random, cosines = random_stream(context.seed, self.name), []
        for _ in progress(range(self.bootstraps), "Resampling"):
            counts = _resampled(len(z), weights, random)
            drawn = scores - center * (counts @ scores) / counts.sum()
            drawn *= np.sqrt(counts)[:, np.newaxis]
            theirs = np.linalg.eigh(drawn.T @ drawn)[1][:, ::-1]
            cosines.append(np.abs(ours.T @ theirs))
        every = np.array(cosines)
        stability = np.quantile(every[:, np.arange(k), np.arange(k)], 0.1, axis=0)
        mixing = np.square(every).mean(axis=0) * (1 - np.eye(k, width))
        shaky = np.flatnonzero(stability[:MOST_LINES] < STABLE).tolist()
        spans: list[list[int]] = []
        for low, high in sorted(sorted((j + 1, int(mixing[j].argmax()) + 1)) for j in shaky):
            if spans and low <= spans[-1][1]:
                spans[-1][1] = max(high, spans[-1][1])
            else:
                spans.append([low, high])
        for low, high in spans:
            warn(
                f"PC{low} {'and' if high == low + 1 else 'to'} PC{high} are too close to be read "
                "separately: resampling the rows mixes them. Read them together."
            )
        return stability


def _resampled(n: int, weights: Array | None, random: np.random.Generator) -> Array:
    """How often each of n rows is drawn. A row of weight 3 stands for three."""
    if weights is None:
        return np.bincount(random.integers(n, size=n), minlength=n)
    return random.multinomial(round(weights.sum()), weights / weights.sum())


def _by_column(data: Dataset, contributions: Array) -> dict[str, Any]:
    """A categorical column's contribution is the sum of its levels'."""
    sizes = list(map(len, data.levels.values()))
    numbers = len(data.features) - len(sizes)
    starts = np.cumsum([0, *[1] * numbers, *sizes[:-1]])
    summed = _columns(contribution=np.add.reduceat(contributions, starts))
    return {"column": [*data.features[:numbers], *data.levels], **summed}


def _columns(**measures: Array) -> dict[str, Any]:
    return {
        f"{measure}_PC{j}": column
        for measure, values in measures.items()
        for j, column in enumerate(values.T, 1)
    }
