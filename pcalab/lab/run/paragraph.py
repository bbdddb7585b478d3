"""The methods paragraph of a run, from what each part says of itself, a sentence at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator
from string import Template
from typing import Any

import numpy as np

from ...base.errors import listing, plural
from ...base.messages import join_messages
from ...base.versions import versions
from ...config.settings import Settings
from ...fitting.contracts import Fitted
from ...registry.options import values_of
from .experiment import Outcome


def paragraph(outcome: Outcome, settings: Settings, total: str) -> str:
    """`total` is what the components' shares are shares of."""
    software = ", ".join(f"{name} {versions()[name.lower()]}" for name in ("NumPy", "SciPy"))
    sentences = [
        _analysis(outcome, settings),
        *_rows_and_columns(outcome, settings),
        *_preparation(outcome, settings),
        _components(outcome, settings, total),
        *(evaluation.methods for evaluation in outcome.evaluations.values()),
        *_validation(outcome, settings),
        f"Computations used pcalab {versions()['pcalab']} ({software}).",
    ]
    return settings.translate(join_messages(sentences))


def short_name(outcome: Outcome, settings: Settings) -> str:
    """Of the analysis, for a title."""
    if not settings.method.principal:
        return settings.method.name
    if not outcome.data.levels:
        return "PCA"
    return "FAMD" if _count_numbers(outcome) else "MCA"


def _phrase(part: Fitted[Any], otherwise: str) -> str:
    """With each `$name` filled in: a number that it learned, or else its option."""
    learned = {name: x for name, x in part.state.items() if np.ndim(x) == 0}
    values = {
        **values_of(part.plugin),
        **{name: np.asarray(x).item() for name, x in learned.items()},
    }
    shown = {name: f"{x:.4g}" if isinstance(x, float) else x for name, x in values.items()}
    return Template(part.plugin.phrase or f"{otherwise} {part.plugin.name}").safe_substitute(shown)


def _count_numbers(outcome: Outcome) -> int:
    return len(outcome.data.features) - len(outcome.data.levels)


def _analysis(outcome: Outcome, settings: Settings) -> str:
    data, model, numbers = outcome.data, outcome.model, _count_numbers(outcome)
    analysis = _phrase(model.method, "An analysis by the method")
    variables = plural(numbers, "variable")
    if data.levels and numbers:
        variables = f"{numbers:,} numeric and {plural(len(data.levels), 'categorical variable')}"
    elif data.levels:
        variables = plural(len(data.levels), "categorical variable")
    if data.levels and settings.method.principal:
        analysis = "A factor analysis of mixed data (FAMD; Pagès, 2004)"
        if not numbers:
            analysis = "A multiple correspondence analysis (Greenacre, 1984), on the scale of FAMD,"
    source = "the matrix of " if data.rowless else ""
    return f"{analysis} was run on {source}{variables} in {plural(model.n_samples, 'observation')}."


def _rows_and_columns(outcome: Outcome, settings: Settings) -> Iterator[str]:
    data = outcome.data
    for note in data.notes:
        if "left out" in note:
            yield f"On reading the data: {note}."
    for decision in data.conventions.decisions:
        what, _, undoing = decision.rpartition(" (")
        said = what if what and "data." in undoing else decision
        yield f"On reading the data: {said.rstrip('.')}."
    if data.supplementary:
        yield f"Supplementary variables ({listing(data.supplementary)}) shaped no component."
    if data.weights is not None:
        yield f"Observations were weighted by {settings.params().get('data.weights', 'weights')}."
    if data.split is not None and (left := int(np.sum(data.split != "train"))):
        yield f"A further {plural(left, 'observation')} took no part in the fit."
    if settings.keys.missing == "drop":
        yield "Only complete observations were used."


def _preparation(outcome: Outcome, settings: Settings) -> Iterator[str]:
    data, keys = outcome.data, settings.keys
    steps = [step for step in outcome.model.steps if not step.plugin.imputer]
    for imputer in (step for step in outcome.model.steps if step.plugin.imputer):
        moments = data.rows.moments
        if gaps := int(np.sum(len(data) - moments.count)):
            cells = f" ({plural(gaps, 'cell')})" if data.weights is None else ""
            yield f"Missing values{cells} were {_phrase(imputer, 'filled by')}."
    coding = [step for step in steps if step.plugin.automatic in ("first", "last")]
    if _count_numbers(outcome):
        asked = (step for step in steps if not (data.levels and any(step is x for x in coding)))
        yield f"{'Numeric variables' if data.levels else 'Variables'} were {_in_turn(asked)}."
    if data.levels:
        yield f"Categorical variables were {_in_turn(coding)}."
    divisor = "n − 1" if keys.ddof else "n"
    if settings.method.nonnegative:
        yield "The data were factorised without centring."
    elif keys.center:
        yield f"The data were centred, and variances use the divisor {divisor}."
    else:
        yield f"The data were not centred, and mean squares use the divisor {divisor}."
    if keys.whiten != "none":
        yield f"The scores were whitened ({str(keys.whiten).upper()})."


def _in_turn(steps: Iterable[Fitted[Any]]) -> str:
    return ", then ".join(_phrase(step, "preprocessed by") for step in steps) or "not scaled"


def _components(outcome: Outcome, settings: Settings, total: str) -> str:
    model, k = outcome.model, settings.keys.k
    if type(k) is int:
        why = "as fixed beforehand"
    elif k == "all":
        why = "all there are"
    else:
        why = getattr(settings.k, "phrase", "") or f"by the rule {k}"
        if isinstance(k, float):
            why = f"as the fewest that explain {100 * k:g}% of {total}"
        if not settings.method.principal:
            why += " in a PCA"
    explaining = "explaining" if settings.method.principal else "from which least squares recovers"
    share = f"{model.explained_variance_ratio.sum():.1%}"
    return f"We kept {plural(model.k, 'component')}, {why}, {explaining} {share} of {total}."


def _validation(outcome: Outcome, settings: Settings) -> Iterator[str]:
    """By the folds that the metrics were measured on, which may be fewer than were asked for."""
    data, cv = outcome.data, settings.cv
    declared = (x for found in outcome.evaluations.values() for x in found.declared.values())
    held_out = [metric for metric in declared if len(metric.by_fold)]
    if not held_out:
        return
    count = max((len(metric.by_fold) for metric in held_out if metric.refitted), default=1)
    if data.has("validation"):
        yield "Held-out scores come from the validation observations."
        return
    if count == 1:
        yield "Held-out scores come from a single held-out set."
    else:
        folds = count // cv.repeats
        how = "leave-one-out" if cv.folds == "loo" else f"{folds:,}-fold"
        yield f"Held-out scores come from {how} cross-validation, refitting every step."
        largest_class = 0 if data.labels is None else max(Counter(data.labels).values())
        if outcome.in_blocks and not cv.ordered and cv.folds != "loo":
            yield "The folds were blocks of consecutive observations."
        elif largest_class >= folds and not cv.ordered and cv.folds != "loo":
            yield "The folds were stratified by class."
        if cv.repeats > 1:
            yield f"It was repeated {cv.repeats:,} times."
    if cv.ordered:
        yield "Each model was fitted only to earlier observations."
    if data.groups is not None:
        yield "The observations of a group were held out together."
    elif outcome.grouped:
        yield "Copies of an observation were held out together."
