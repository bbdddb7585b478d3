"""One run, from settings and data to a result. It knows neither Hydra nor MLflow."""

import math
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ..base.cache import Cache
from ..base.errors import Failure, Skip, warn
from ..base.resources import current, holding, using, waiting
from ..config.settings import Settings
from ..data.blocks import Array
from ..data.dataset import Dataset
from ..data.fingerprint import digest_of_rows
from ..data.levels import with_indicators
from ..evaluation.context import Context, context_for, on_test_rows, without_test_rows
from ..evaluation.contracts import Evaluation, Table
from ..evaluation.drift import baseline_of
from ..evaluation.folds import CrossValidation
from ..fitting.contracts import Predictor, Solution
from ..fitting.model import Model
from ..registry.options import values_of
from . import diagnosis
from .applying import READER
from .given import Given
from .splits import check_split, with_test


@dataclass(frozen=True)
class Outcome:
    data: Dataset
    model: Model
    solution: Solution
    evaluations: dict[str, Evaluation]
    metrics: dict[str, float]
    variances: Array | None  # of the preprocessed features, if the model is a centred PCA

    @property
    def tables(self) -> dict[str, Table]:
        """The evaluators' tables, under names that can be file names."""
        every = (found.tables for found in self.evaluations.values())
        return {Path(name).name: table for tables in every for name, table in tables.items()}


def cache_limit(memory: float) -> float:
    return min(memory / 4, 2e9)


def load_data(settings: Settings, given: Given | None = None) -> Dataset:
    with waiting("Reading"):
        data = given.read(settings.source) if given else settings.source.load()
    if not isinstance(data, Dataset):
        raise Failure(f"Source {settings.source.name} must return a pcalab.api.Dataset.")
    if current().reduce and data.rows.array is not None:
        engine = settings.keys.engine
        warn(f"engine={engine} is for files that stream. This data is in memory, and stays here.")
    digest_of_rows(data.rows)  # first, since the checks then need no pass of their own
    diagnosis.let_warn(settings.source, data)
    data = diagnosis.settle_gaps(data, settings.keys.missing)
    check_split(data)
    diagnosis.warn_of_columns(data.among("train"))
    return with_indicators(data)


def run_experiment(settings: Settings, data: Dataset, cache: Cache) -> Outcome:
    with using(job=object()):
        return _run(settings, data, cache)


def _run(settings: Settings, data: Dataset, cache: Cache) -> Outcome:
    before = diagnosis.first_rows(data)
    if data.has("validation") and settings.cv != CrossValidation():
        warn("The validation rows replace the folds, so the keys under cv have no effect.")
    by_rule = settings.keys.k in settings.plugins and settings.keys.k != "elbow"
    if data.levels and (by_rule or "choose_k" in settings.keys.evaluate):
        warn("The rules for k take each level for a feature, and may keep too many. Try elbow.")
    for step in settings.recipe(data).steps:
        cache.get((data.fingerprint, step, "warnings"), partial(diagnosis.let_warn, step, data))
    with waiting("Fitting"):
        context = settings.context(without_test_rows(data, cache), cache)
    diagnosis.warn_of_units(data, context.model, context.matrix)
    with holding(context.solution.vectors.nbytes):
        evaluations = {name: _evaluate(name, settings, context) for name in settings.keys.evaluate}
        for name, own in evaluations.items():
            if data.has("test") and hasattr(settings.plugins[name], "evaluate_test"):
                test = _evaluate(name, settings, on_test_rows(context, data), "evaluate_test")
                evaluations[name] = with_test(own, test)
    diagnosis.check_unchanged(data, before)

    model = context.method or context.model
    metrics: dict[str, float] = {"k": model.k}
    limits: dict[str, float] = {}
    predictors: dict[str, Predictor] = {}
    for evaluation in evaluations.values():
        limits |= evaluation.limits
        predictors |= evaluation.predictors
        for name, value in evaluation.metrics.items():
            if math.isfinite(value):
                metrics[name] = float(value)
            else:
                warn(f"The metric {name} is {value}, and was not logged.")
    reading = {
        "id": None if data.ids is None else data.id_name,
        "label": None if data.labels is None else data.label_name,
        "target": None if data.targets is None else data.target_name,
        "rowless": data.rowless,
        "missing": settings.keys.missing,
        "image_shape": data.image_shape,
        "options": values_of(settings.source) if settings.source.name == READER else {},
    }
    model = replace(
        model, levels=data.levels, limits=limits, reading=reading, predictors=predictors
    )
    if limits:
        model = replace(model, baseline=baseline_of(model, context.training.data))
    variances = context.matrix.variances if settings.keys.center and not model.method else None
    return Outcome(data, model, context.solution, evaluations, metrics, variances)


def _evaluate(
    name: str, settings: Settings, context: Context, method: str = "evaluate"
) -> Evaluation:
    evaluator = settings.plugins[name]
    try:
        if context.data.rowless and not getattr(evaluator, "rowless", False):
            raise Skip("it needs the rows, and data.matrix has none")
        with waiting(f"Evaluating: {name}"):
            evaluation = getattr(evaluator, method)(context_for(evaluator, context))
    except Skip as reason:
        where = " on the test rows" if context.held_out == "test" else ""
        warn(f"{name} was skipped{where}: {str(reason).rstrip('.')}.")
        return Evaluation()
    if not isinstance(evaluation, Evaluation):
        raise Failure(f"Evaluator {name} must return a pcalab.api.Evaluation.")
    return evaluation
