"""Describe a finished computation in its record."""

import numpy as np

from ...base.errors import Failure, listing, plural, redact
from ...config.settings import Settings
from ...data.blocks import Array
from ...data.dataset import SPLITS, Dataset
from ...evaluation.contracts import Evaluation
from ...evaluation.figures import to_plain
from ...evaluation.metrics import Metric
from ...evaluation.overview import MOST_CELLS, overview
from ...evaluation.points import Subject
from ...registry.translations import translate
from ...results.record import FIT_TIME, Record, Section
from ...results.shares import share_notes, total_in_words
from .experiment import Outcome
from .paragraph import paragraph, short_name

MOST_NAMED, MOST_FURTHER = 30, 50


def record_data(record: Record, data: Dataset, settings: Settings) -> None:
    record.params, record.data_name = settings.params(data), data.name
    record.fingerprint, record.digests = data.fingerprint, data.digests
    record.features = data.schema.features
    record.n_samples, record.n_features = len(data), len(record.features)
    if data.split is not None:
        record.n_samples = int(np.sum(data.split == "train"))
    record.variable_labels = dict(data.conventions.variable_labels)
    record.language = settings.keys.language
    record.read = [redact(settings.translate(line)) for line in _what_was_read(data)]


def record_outcome(record: Record, outcome: Outcome, settings: Settings) -> None:
    """Fill in the fit and what the evaluators found, in the run's language."""
    model = outcome.model
    solution = outcome.solution
    record.metrics = outcome.metrics
    record.declared = {"k": Metric(column=False)}
    if FIT_TIME in record.metrics:
        record.declared[FIT_TIME] = Metric("lower", "s", heading="fit s", title="fit time")
    for name, evaluation in outcome.evaluations.items():
        _record_evaluation(record, name, evaluation)
    record.tables = outcome.table_owners
    record.explained_variance = model.explained_variance.tolist()
    record.explained_variance_ratio = model.explained_variance_ratio.tolist()
    if settings.method.principal:
        further = solution.values[model.k : model.k + MOST_FURTHER]
        record.further_variance = further[further > 1e-14 * solution.values[0]].tolist()
    record.next_steps = list(map(settings.translate, outcome.next_steps))
    record.prefix = model.prefix
    record.analysis = short_name(outcome, settings)
    record.selected = model.selected_from and len(model.prepared_features)
    done = [*_what_was_done(outcome, settings), *share_notes(record)]
    record.done = list(map(settings.translate, done))
    record.methods = paragraph(outcome, settings, total_in_words(record))
    record.k = model.k
    record.solver = solution.solver
    record.cached = solution.cached


def _record_evaluation(record: Record, name: str, evaluation: Evaluation) -> None:
    language = record.language
    for metric, declaration in evaluation.declared.items():
        if metric in record.metrics:
            record.declared[metric] = declaration
    for metric, values in evaluation.curves.items():
        record.curves[metric] = np.asarray(values, float).tolist()
    record.sheets += [sheet.translated(language) for sheet in evaluation.sheets]
    if evaluation.findings or evaluation.figures:
        findings = [translate(line, language) for line in evaluation.findings]
        record.sections.append(Section(name, findings, to_plain(evaluation.figures, language)))


def record_figures(record: Record, outcome: Outcome, settings: Settings) -> None:
    """Those that every run has. The answer and its logging need not wait for them."""
    roles = {role: str(record.params.get(f"data.{role}") or role) for role in ("groups", "split")}
    subject = Subject(
        data=outcome.data,
        model=outcome.model,
        variances=outcome.variances,
        flagged=_flagged(outcome),
        seed=settings.seed,
        roles=roles,
        columns=_found_columns(outcome),
        leading=outcome.leading,
        correlations=outcome.correlations,
    )
    # A sweep may have a thousand jobs, so each keeps less.
    space, figures = overview(subject, MOST_CELLS // 4 if record.sweep else MOST_CELLS)
    record.space = space.translated(record.language)
    record.overview = to_plain(figures, record.language)


def _flagged(outcome: Outcome) -> Array:
    every = (row for found in outcome.evaluations.values() for row in found.flagged)
    rows, origin = np.fromiter(dict.fromkeys(every), int), outcome.data.origin
    return rows if origin is None else np.searchsorted(origin, rows)


def _found_columns(outcome: Outcome) -> dict[str, Array]:
    """The evaluators' columns, with gaps for the test and supplementary rows, which none saw."""
    data, columns = outcome.data, {}
    seen = np.ones(len(data), bool)
    if data.split is not None:
        seen = np.isin(data.split, ["train", "validation"])
    for evaluator, found in outcome.evaluations.items():
        for name, given in found.columns.items():
            values = np.asarray(given)
            if values.shape != (seen.sum(),):
                raise Failure(
                    f"Evaluator {evaluator} must give its column {name} one value for each of "
                    f"the {seen.sum():,} rows of context.data."
                )
            gap = np.array(np.nan) if values.dtype.kind == "f" else np.array("", object)
            columns[name] = np.full(len(data), gap)
            columns[name][seen] = values
    return columns


def _what_was_read(data: Dataset) -> list[str]:
    size = f"{plural(len(data), 'row')} × {plural(data.rows.width, 'feature')}"
    if data.rowless:
        size = f"a matrix of {plural(data.rows.width, 'feature')}, from {len(data):,} rows"
    if data.rows.sparse:
        size += ", sparse"
    if data.rows.array is None:
        size += ", streamed from disk"
    roles = [] if data.ids is None else [f"id: {data.id_name}"]
    if data.labels is not None:
        counts = f"{len(set(data.labels) - {''}):,} classes"
        if unlabelled := int(np.sum(data.labels == "")):
            counts += f", {plural(unlabelled, 'row')} without"
        roles.append(f"label: {data.label_name} ({counts})")
    if data.targets is not None:
        lacking = int(np.isnan(data.targets).sum())
        without = f" ({plural(lacking, 'row')} without)" if lacking else ""
        roles.append(f"target: {data.target_name}{without}")
    if data.split is not None:
        sizes = [f"{np.sum(data.split == split):,} {split}" for split in filter(data.has, SPLITS)]
        roles.append(f"split: {listing(sizes)}")
    if data.groups is not None:
        roles.append(f"groups: {len(set(data.groups)):,}")
    names = listing(data.features, MOST_NAMED if data.rows.width <= MOST_NAMED else 6)
    lines = [f"{data.name}: {size} ({names})", "; ".join(roles), *data.notes]
    return [line for line in (*lines, *data.conventions.decisions) if line]


def _what_was_done(outcome: Outcome, settings: Settings) -> list[str]:
    keys, solution = settings.keys, outcome.solution
    asked = settings.steps(outcome.data)
    steps = ", ".join(step.name for step in asked) or "none"
    if len(outcome.data.levels) == len(outcome.data.features):  # no number for those to change
        coding = (step.plugin for step in outcome.model.steps)
        steps = ", ".join(x.name for x in coding if x.automatic in ("first", "last"))
    elif keys.preprocess == ("auto",):
        steps += f" (auto: {asked[0].reason if asked else 'the features share a scale'})"
    centring = "centred" if keys.center else "not centred"
    if keys.center and settings.method.nonnegative:
        centring = f"not centred for {keys.method}, centred for PCA"
    parts = [f"preprocess: {steps}", centring]
    if keys.ddof != 1:
        parts.append(f"ddof={keys.ddof}")
    if keys.whiten != "none":
        parts.append(f"{str(keys.whiten).upper()} whitening")
    chosen = "" if solution.solver == keys.solver else f", chosen by {keys.solver}"
    details = [solution.note, f"{solution.seconds:.2g} s"]
    if solution.cached:
        details.append("from the cache")
    rule = "" if type(keys.k) is int else f" (from k={keys.k})"
    method = ""
    if not settings.method.principal:
        method = f", by {keys.method} ({outcome.metrics[FIT_TIME]:.3g} s), with PCA as the baseline"
    return [
        "; ".join(parts),
        f"solver: {solution.solver}{chosen} ({'; '.join(filter(None, details))})",
        f"k = {outcome.model.k}{rule}{method}",
    ]
