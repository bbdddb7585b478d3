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
    Mask,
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
    slices,
    spread_counts,
    with_values,
)

from ...library.threads import threads_for

MOST_SPARSE_CELLS = 2 * 10**8  # that are made dense, block by block, to undo preprocessing
FEW_DIGITS = 1e-5  # a difference below this share of its terms has too few left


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
        cheap = _only_fills(model) or _is_exact(model, rows) or len(rows) * rows.width < 1e6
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
        caption = "Even a component of noise can lower the held-out error, so it cannot choose k."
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
            more = _errors(context, model, fold.held, np.append(counts[:-1], model.k))
            squares, cells = squares + more[0], cells + more[1]
            del model  # before the next is fitted
        return squares / cells


def _declaration(model: Model) -> Metric:
    """The options of a step that cannot be undone, such as a derivative's order, set the unit."""
    steps = [step.plugin.name for step in model.steps]
    lasting = [name for name in steps if name in model.units.split()]
    return Metric("lower", f"per cell, in {model.units}", depends_on=lasting)


def _errors(
    context: Context, model: Model, mask: Mask | None, counts: Array
) -> tuple[Array, float]:
    rows = context.data.rows
    scaled = all(x.plugin.imputer or x.plugin.scales for x in model.undone)
    if scaled and not context.method and (scatter := context.scatter(model, mask)) is not None:
        total, squares = _by_images(scatter.diagonal(), model.components @ scatter, model, counts)
        if squares.min() > FEW_DIGITS * total:
            return squares, len(scatter) * (len(rows) if mask is None else int(mask.sum()))
    matrix = context.matrix
    is_own = mask is None and not context.method and matrix.products is not None
    if is_own and _is_exact(model, rows) and not rows.has_gaps:  # the covariance is at hand
        images = matrix.checked_times(model.components.T).T
        total, squares = _by_images(matrix.variances, images, model, counts)
        if squares.min() > FEW_DIGITS * total:
            return squares * matrix.divisor, len(rows) * matrix.shape[1]
    return squared_errors(model, rows if mask is None else rows.take(mask), counts, context.seed)


def _by_images(diagonal: Array, images: Array, model: Model, counts: Array) -> tuple[float, Array]:
    """The squared length and the errors, from the scatter's diagonal and `axes @ scatter`."""
    axes, weights = model.components, _weights(model)
    total, cross = float(weights @ diagonal), np.einsum("ij,ij->i", images, axes * weights)
    return total, _left(total, cross, images @ axes.T, model, counts)


def _left(total: float, cross: Array, products: Array, model: Model, counts: Array) -> Array:
    """|x - r|² = |x|² - 2 x·r + |r|², given each component's x·r and the scores' products."""
    axes = model.components
    kept = (products * ((axes * _weights(model)) @ axes.T)).cumsum(axis=0).cumsum(axis=1).diagonal()
    return (total - 2 * np.cumsum(cross) + kept)[np.minimum(counts, model.k) - 1]


def _weights(model: Model) -> Array:
    """What a square of each prepared column is in the model's units."""
    weights = np.ones(len(model.mean))
    for step in model.undone:
        if not step.plugin.imputer:
            weights = weights * step.state["scale"] ** 2
    return weights


def squared_errors(model: Model, rows: Rows, counts: Array, seed: int) -> tuple[Array, float]:
    """The summed squared error for each count of components, and the number of cells."""
    if _is_exact(model, rows):
        return rows.reduce(partial(_by_pythagoras, model=model, counts=counts))
    if _needs_sample(model, rows):
        rows = rows.take(seeded_choice(len(rows), _sample_size(rows), seed))
    if rows.weights is None:
        work = partial(_by_cell, model=model, counts=counts)
        return rows.reduce(work, step=rows.step(dense=True))
    return rows.reduce_weighted(lambda block, weights: _by_cell(block, model, counts, weights))


def _is_exact(model: Model, rows: Rows) -> bool:
    """Whether the error follows from products of sparse rows, as only scaling is to be undone."""
    undone = model.undone
    linear = all(x.plugin.imputer or x.plugin.scales for x in undone)
    return rows.sparse and rows.weights is None and model.keeps_sparse and linear


def _needs_sample(model: Model, rows: Rows) -> bool:
    return rows.sparse and _sample_size(rows) < len(rows) and not _is_exact(model, rows)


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


def _by_pythagoras(block: Block, model: Model, counts: Array) -> tuple[Array, float]:
    """The squared length of the centred rows, less what their scores account for."""
    if np.isnan(block.data).any():  # a filled cell has no error
        pieces = slices(block, max(1, 2**20 // block.shape[1]))
        each, cells = zip(*(_by_cell(x, model, counts) for x in pieces), strict=True)
        return np.sum(each, axis=0), sum(cells)
    z, weights, mean = model.prepare(block), _weights(model), model.mean
    n, d = z.shape
    scores = weighted = model.project(z)
    if np.any(weights != 1):
        weighted = model.axes.along(z, (model.components * weights).T)
    size = (with_values(z, np.square(z.data)) @ weights).sum()
    total = size - 2 * (z @ (weights * mean)).sum() + n * (weights @ np.square(mean))
    squares = _left(
        total, np.einsum("ij,ij->j", scores, weighted), scores.T @ scores, model, counts
    )
    if squares.min() > FEW_DIGITS * size:
        return squares, n * d
    pieces = slices(z, max(1, 2**20 // d))
    return np.sum([_residuals(dense(x), model, counts) for x in pieces], axis=0), n * d


def _residuals(prepared: Array, model: Model, counts: Array) -> Array:
    scores, weights = model.project(prepared), _weights(model)
    errors = (model.axes.rebuilt(scores[:, :count]) - prepared for count in counts)
    return np.array([np.square(error).sum(axis=0) @ weights for error in errors])
