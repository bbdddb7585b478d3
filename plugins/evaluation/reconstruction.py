"""What is lost by keeping k components, in the data's own units."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pcalab.api import (
    Array,
    Block,
    Context,
    Evaluation,
    Evaluator,
    Figure,
    Metric,
    Model,
    Plot,
    Rows,
    Series,
    Skip,
    dense,
    picture_strips,
    progress,
    seeded_choice,
    spread_counts,
)

from ..helpers.threads import threads_for

MOST_SPARSE_CELLS = 2 * 10**8  # that are made dense, block by block, to undo preprocessing


@dataclass(frozen=True)
class Reconstruction(Evaluator):
    """Mean squared error per observed cell, on the training rows and on held-out rows."""

    name = "reconstruction"
    weighted = True

    def applies(self, context: Context) -> bool:
        return context.final.axes.inverts and not context.data.rowless

    def evaluate(self, context: Context) -> Evaluation:
        with threads_for(context):
            return self._evaluate(context)

    def _evaluate(self, context: Context) -> Evaluation:
        model, rows = context.final, context.training.data.rows
        if not model.axes.inverts:
            raise Skip(f"{model.method.plugin.name} has no inverse")
        # After preprocessing, a point on the curve costs one more reconstruction of every row.
        cheap = _only_fills(model) or len(rows) * rows.width < 1e6
        points = 1 if context.method else 12 if cheap else 1 if context.large else 4
        counts = spread_counts(model.k, points)
        squares, cells = _errors(context.training, model, None, counts)
        curves = {"training rows": squares / cells}
        metrics = {"reconstruction/train_mse": curves["training rows"][-1]}
        declaration = _declaration(model)
        declared = {"reconstruction/train_mse": replace(declaration, column=False)}
        text = f"Mean squared error per cell, in {model.units}: {squares[-1] / cells:.4g}"
        try:
            curves["held-out rows"] = self._held_out(context, counts)
        except Skip as reason:
            text += f" on the training rows. There is no held-out error: {reason}."
        else:
            error = metrics["reconstruction/test_mse"] = curves["held-out rows"][-1]
            heading = "test MSE" if context.data.split is None else "held-out MSE"
            declared["reconstruction/test_mse"] = replace(declaration, heading=heading)
            text += (
                f" on the training rows and {error:.4g} on {context.held_out or 'held-out'} rows"
            )
            text += (
                " (one split, as the data is large)."
                if context.large and not context.held_out
                else "."
            )
        if _needs_sample(model, rows):
            text += f" It is measured on a seeded sample of {_sample_size(rows):,} rows."

        series = [Series(name, counts, errors) for name, errors in curves.items()]
        caption = "Held-out error also falls with every component, so it cannot choose k."
        figures: list[Figure] = []
        if len(counts) > 1:
            figures.append(Plot("Reconstruction error", "k", "Mean squared error", series, caption))
        if shape := context.data.image_shape:
            originals = dense(rows.head(8)[:8])
            scores = model.project(model.prepare(originals))
            strips = {
                "original": model.at_inputs(model.in_units(originals)),
                f"k = {model.k}": model.at_inputs(model.restore(scores)),
            }
            figures.append(picture_strips("Originals and reconstructions", shape, strips))
        return Evaluation(metrics, figures=figures, findings=[text], declared=declared)

    def evaluate_test(self, context: Context) -> Evaluation:
        if not context.final.axes.inverts:
            return Evaluation()
        error = self._held_out(context, np.array([context.model.k]))[-1]
        declared = {"reconstruction/test_mse": _declaration(context.model)}
        return Evaluation(
            dict.fromkeys(declared, error), findings=[f"{error:.4g}."], declared=declared
        )

    def _held_out(self, context: Context, counts: Array) -> Array:
        squares, cells = np.zeros(len(counts)), 0.0
        for fold in progress(context.folds, "Reconstructing held-out rows"):
            model = context.refit_method(fold)
            # The last point is the fold's own k, which a share or a rule chose without these rows.
            more = _errors(context, model, fold.test, np.append(counts[:-1], model.k))
            squares, cells = squares + more[0], cells + more[1]
            del model  # before the next is fitted
        return squares / cells


def _declaration(model: Model) -> Metric:
    """The options of a step that cannot be undone, such as a derivative's order, set the unit."""
    steps = [step.plugin.name for step in model.steps]
    lasting = [name for name in steps if name in model.units.split()]
    return Metric("lower", f"per cell, in {model.units}", depends_on=lasting)


def _errors(
    context: Context, model: Model, mask: Array | None, counts: Array
) -> tuple[Array, float]:
    rows = context.data.rows
    scaled = all(x.plugin.imputer or x.plugin.scales for x in model.steps)
    if scaled and not context.method and (scatter := context.scatter(model, mask)) is not None:
        total, squares = _by_scatter(scatter, model, counts)
        if squares.min() > 1e-5 * total:  # else too few digits are left of the difference
            return squares, rows.width * (len(rows) if mask is None else int(mask.sum()))
    return squared_errors(model, rows if mask is None else rows.take(mask), counts, context.seed)


def _by_scatter(scatter: Array, model: Model, counts: Array) -> tuple[float, Array]:
    """The squared length of the rows in their original units, and the errors."""
    weights = np.ones(len(scatter))
    for step in model.steps:
        if not step.plugin.imputer:
            weights = weights * step.state["scale"] ** 2
    axes, total = model.components, float(weights @ scatter.diagonal())
    images, weighted = axes @ scatter, axes * weights
    cross = np.cumsum(np.einsum("ij,ij->i", images, weighted))
    kept = ((images @ axes.T) * (weighted @ axes.T)).cumsum(axis=0).cumsum(axis=1).diagonal()
    return total, (total - 2 * cross + kept)[np.minimum(counts, model.k) - 1]


def squared_errors(model: Model, rows: Rows, counts: Array, seed: int) -> tuple[Array, float]:
    """The summed squared error for each count of components, and the number of cells."""
    if rows.weights is None and rows.sparse and _untouched(model, rows):
        return rows.reduce(partial(_by_pythagoras, model=model, counts=counts))
    if _needs_sample(model, rows):
        rows = rows.take(seeded_choice(len(rows), _sample_size(rows), seed))
    if rows.weights is None:
        work = partial(_by_cell, model=model, counts=counts)
        return rows.reduce(work, step=rows.step(dense=True))
    squares, cells, start = np.zeros(len(counts)), 0.0, 0
    for block in rows.dense_blocks():
        found = _by_cell(block, model, counts, rows.weights[start : start + len(block)])
        squares, cells, start = squares + found[0], cells + found[1], start + len(block)
    return squares, cells


def _untouched(model: Model, rows: Rows) -> bool:
    """Whether sparse rows reach the solver as they are, with no large mean to cancel."""
    return _only_fills(model) and rows.moments.count.min() == len(rows) and not rows.shift.any()


def _needs_sample(model: Model, rows: Rows) -> bool:
    return rows.sparse and _sample_size(rows) < len(rows) and not _untouched(model, rows)


def _sample_size(rows: Rows) -> int:
    return max(100, MOST_SPARSE_CELLS // rows.width)


def _by_cell(
    block: Block, model: Model, counts: Array, weights: Array | None = None
) -> tuple[Array, float]:
    block = dense(block)
    truth, scores = model.in_units(block), model.project(model.prepare(block))
    missing = np.isnan(truth)
    observed = truth.shape[1] - np.count_nonzero(missing, axis=1)
    cells = float(observed.sum() if weights is None else observed @ weights)

    def squares(count: int) -> float:
        error = model.restore(scores[:, :count])
        error -= truth
        error[missing] = 0
        return float(np.vdot(error, error if weights is None else error * weights[:, np.newaxis]))

    if weights is None and cells == truth.size and _only_fills(model):
        # Each dropped score adds its own square.
        each = np.square(scores).sum(axis=0)
        return squares(model.k) + np.array([each[count:].sum() for count in counts]), cells
    return np.array([squares(count) for count in counts]), cells


def _only_fills(model: Model) -> bool:
    """Whether the model is a projection of the rows as they are."""
    return model.method.plugin.principal and all(step.plugin.imputer for step in model.steps)


def _by_pythagoras(block: Block, model: Model, counts: Array) -> tuple[Array, int]:
    """The squared length of the centred rows, less that of their scores."""
    n, d = block.shape
    mean = model.mean
    total = block.data @ block.data - 2 * (block @ mean).sum() + n * (mean @ mean)
    kept = np.cumsum(np.square(model.project(block)).sum(axis=0))
    return np.maximum(total - kept[np.minimum(counts, model.k) - 1], 0), n * d
