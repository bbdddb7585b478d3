"""One run, from settings and data to a result. It knows neither Hydra nor MLflow."""

import math
from collections.abc import Container
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from ...base.cache import Cache
from ...base.errors import Failure, Skip, warn
from ...base.resources import current, holding, using, waiting
from ...config.settings import Settings
from ...data.blocks import Array
from ...data.dataset import Dataset
from ...data.fingerprint import digest_of_rows
from ...evaluation.context import Context, context_for, on_test_rows, without_test_rows
from ...evaluation.contracts import Evaluation, Evaluator
from ...evaluation.folds import CrossValidation
from ...fitting.contracts import Solution, Table
from ...fitting.model import Model
from ...results.record import FIT_TIME
from . import diagnosis
from .python_data import Given
from .splits import check_split, with_test

MOST_NEXT_STEPS = 2


@dataclass(frozen=True)
class Outcome:
    data: Dataset
    model: Model
    leading: Model  # its axes, and a few past k
    solution: Solution
    evaluations: dict[str, Evaluation]
    metrics: dict[str, float]
    variances: Array | None  # of the preprocessed features, if the model is a centred PCA
    correlations: Array | None  # of the scores with those features, if the method is curved
    in_blocks: bool  # the held-out rows are stretches of time
    grouped: bool  # and some rows are held out together
    workbook: bool  # an evaluator has tables to hand in
    next_steps: list[str]

    @property
    def tables(self) -> dict[str, Table]:
        """The method's and the evaluators' tables, under names that can be file names."""
        method = self.model.method
        every = [method.plugin.tables(self.model.prepared_features, method.state)]
        every += [found.tables for found in self.evaluations.values()]
        return {Path(name).name: table for tables in every for name, table in tables.items()}


def cache_limit(memory: float) -> float:
    return min(memory / 4, 2e9)


def load_data(settings: Settings, given: Given | None = None) -> Dataset:
    with waiting("Reading"), settings.host.at_work():
        data = given.read(settings.source) if given else settings.source.load()
    if not isinstance(data, Dataset):
        raise Failure(f"Source {settings.source.name} must return a pcalab.api.Dataset.")
    for decision in data.conventions.decisions:
        warn(decision)
    if current().reduce and data.rows.array is not None:
        engine = settings.keys.engine
        warn(f"engine={engine} is for files that stream. This data is in memory, and stays here.")
    digest_of_rows(data.rows)  # first, since the checks then need no pass of their own
    settings.source.warn_of_data(data)
    data = diagnosis.settle_gaps(data, settings.keys.missing)
    check_split(data)
    diagnosis.warn_of_columns(data.among("train"))
    return data.with_levels()


def run_experiment(settings: Settings, data: Dataset, cache: Cache) -> Outcome:
    with using(job=object()):
        return _run(settings, data, cache)


def _run(settings: Settings, data: Dataset, cache: Cache) -> Outcome:
    before = diagnosis.first_rows(data)
    if data.has("validation") and replace(settings.cv, serial="auto") != CrossValidation():
        warn("The validation rows replace the folds, so the keys under cv have no effect.")
    steps = settings.recipe(data).steps
    for plugin in [*steps, *(x for x in settings.plugins if x not in steps)]:
        cache.get((data.fingerprint, plugin, "warnings"), partial(plugin.warn_of_data, data))
    with waiting("Fitting"):
        context = settings.context(without_test_rows(data, cache), cache)
    diagnosis.warn_of_units(data, context.model, context.matrix)
    with holding(context.solution.vectors.nbytes):
        evaluations = {}
        for evaluator in settings.evaluators:
            if not (evaluator.applies(context) or settings.is_asked_for(evaluator)):
                continue
            name = evaluator.name
            evaluations[name] = _evaluate(evaluator, context)
            if data.has("test"):
                test = _evaluate(evaluator, on_test_rows(context, data, evaluations[name].heads))
                evaluations[name] = with_test(evaluations[name], test)
    diagnosis.check_unchanged(data, before)

    found = evaluations.values()
    ran = [evaluator for evaluator in settings.evaluators if evaluator.name in evaluations]
    missing: Any = "fill" if settings.imputer else settings.keys.missing
    conventions = replace(data.conventions, gap_is_level=missing == "fill")
    model = replace(
        context.final,
        inputs=replace(data.schema, missing=missing, conventions=conventions),
        heads={name: head for one in found for name, head in one.heads.items()},
        predictors={arm: head for one in found for arm, head in one.predictors.items()},
    )
    metrics: dict[str, float] = {"k": model.k}
    for name, value in (item for one in found for item in one.metrics.items()):
        if math.isfinite(value):
            metrics[name] = float(value)
        else:
            warn(f"The metric {name} is {value}, and was not logged.")
    if context.method_seconds is not None:
        metrics[FIT_TIME] = context.method_seconds
    is_centred_pca = settings.keys.center and settings.method.principal
    return Outcome(
        data=data,
        model=model,
        leading=replace(model, axes=context.leading.axes),
        solution=context.solution,
        evaluations=evaluations,
        metrics=metrics,
        variances=context.matrix.variances if is_centred_pca else None,
        correlations=model.axes.correlations(context.matrix.variances) if context.method else None,
        in_blocks=context.in_time_order,
        grouped=context.data.groups is not None,
        workbook=any(x.workbook and evaluations[x.name].tables for x in ran),
        next_steps=_next_steps(settings, context, evaluations),
    )


def _next_steps(settings: Settings, context: Context, done: Container[str]) -> list[str]:
    every = settings.host.by_kind["evaluator"]
    found = (entry.cls().suggestion(context) for name, entry in every.items() if name not in done)
    return list(islice(filter(None, found), MOST_NEXT_STEPS))


def _evaluate(evaluator: Evaluator, context: Context) -> Evaluation:
    is_test = context.held_out == "test"
    evaluate = evaluator.evaluate_test if is_test else evaluator.evaluate
    try:
        if context.data.rowless and not evaluator.rowless:
            raise Skip("it needs the rows, and data.matrix has none")
        if context.data.weights is not None and not evaluator.weighted:
            raise Skip("it cannot take data.weights")
        with waiting(f"Evaluating: {evaluator.name}"):
            evaluation = evaluate(context_for(evaluator, context))
    except Skip as reason:
        where = " on the test rows" if is_test else ""
        warn(f"{evaluator.name} was skipped{where}: {str(reason).rstrip('.')}.")
        return Evaluation()
    if not isinstance(evaluation, Evaluation):
        raise Failure(f"Evaluator {evaluator.name} must return a pcalab.api.Evaluation.")
    return evaluation
