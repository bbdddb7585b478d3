"""The methods paragraph of a run, ready for a paper."""

import numpy as np

from ...base.errors import listing, plural
from ...base.versions import versions
from ...config.settings import Settings
from .experiment import Outcome


def paragraph(outcome: Outcome, settings: Settings, total: str) -> str:
    """`total` is what the components' shares are shares of."""
    data, model, keys = outcome.data, outcome.model, settings.keys
    numbers = len(model.mean) - sum(map(len, data.levels.values()))
    analysis = settings.method.phrase or f"An analysis by the method {keys.method}"
    variables = plural(numbers, "variable")
    if data.levels and settings.method.principal:
        analysis = "A factor analysis of mixed data (FAMD)"
        variables = f"{numbers:,} numeric and {len(data.levels):,} categorical variables"
        if not numbers:
            analysis = "A multiple correspondence analysis, on the scale of FAMD,"
            variables = plural(len(data.levels), "categorical variable")
    elif data.levels:
        variables = f"{numbers:,} numeric and {len(data.levels):,} categorical variables"
    source = "the matrix of " if data.rowless else ""
    lines = [
        f"{analysis} was run on {source}{variables} in {plural(model.n_samples, 'observation')}."
    ]
    if data.supplementary:
        lines.append(
            f"Supplementary variables ({listing(data.supplementary)}) shaped no component."
        )
    if left := len(data) - model.n_samples:
        lines.append(f"A further {plural(left, 'observation')} took no part in the fit.")
    if settings.imputer and (gaps := int(np.sum(len(data) - data.rows.moments.count))):
        how = settings.imputer.phrase or f"filled by {keys.missing}"
        lines.append(f"Missing values ({plural(gaps, 'cell')}) were {how}.")
    elif keys.missing == "drop":
        lines.append("Only complete observations were used.")
    steps = [step.phrase or f"preprocessed by {step.name}" for step in settings.steps(data)]
    lines.append(
        f"Variables were {'centred' if keys.center else 'not centred'} and "
        f"{', then '.join(steps) or 'not scaled'}; "
        f"{'variances' if keys.center else 'mean squares'} use the divisor "
        f"{'n − 1' if keys.ddof else 'n'}."
    )
    why = "as fixed beforehand" if type(keys.k) is int else f"by the rule {keys.k}"
    if isinstance(keys.k, float):
        why = f"as the fewest that explain {100 * keys.k:g}% of {total}"
    if type(keys.k) is not int and not settings.method.principal:
        why += " in a PCA"
    explaining = "explaining" if settings.method.principal else "from which least squares recovers"
    lines.append(
        f"We kept {plural(model.k, 'component')}, {'all there are' if keys.k == 'all' else why}, "
        f"{explaining} {model.explained_variance_ratio.sum():.1%} of {total}."
    )
    lines += [found.methods for found in outcome.evaluations.values() if found.methods]
    software = ", ".join(f"{name} {versions()[name.lower()]}" for name in ("NumPy", "SciPy"))
    return " ".join([*lines, f"Computations used pcalab {versions()['pcalab']} ({software})."])
