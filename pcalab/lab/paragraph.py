"""The methods paragraph of a run, ready for a paper."""

import numpy as np

from ..base.errors import listing, plural
from ..base.versions import versions
from ..config.settings import Settings
from .experiment import Outcome

_GAPS = {
    "mean": "replaced by their variable's mean",
    "iterative": "imputed by regularised iterative PCA",
}


def paragraph(outcome: Outcome, settings: Settings) -> str:
    data, model, keys = outcome.data, outcome.model, settings.keys
    numbers = len(model.active) - sum(map(len, data.levels.values()))
    analysis, variables = "A principal component analysis", plural(numbers, "variable")
    if data.levels:
        analysis = "A factor analysis of mixed data (FAMD)"
        variables = f"{numbers:,} numeric and {len(data.levels):,} categorical variables"
        if not numbers:
            analysis = "A multiple correspondence analysis, on the scale of FAMD,"
            variables = plural(len(data.levels), "categorical variable")
    elif model.method:
        analysis = f"An analysis by the method {keys.method}"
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
    if gaps := int(np.sum(len(data) - data.rows.moments.count)):
        how = _GAPS.get(keys.missing, f"filled by {keys.missing}")
        lines.append(f"Missing values ({plural(gaps, 'cell')}) were {how}.")
    elif keys.missing == "drop":
        lines.append("Only complete observations were used.")
    steps = settings.steps(data)
    done = {(): "not scaled", ("standardize",): "scaled to unit variance"}.get(tuple(steps))
    lines.append(
        f"Variables were {'centred' if keys.center else 'not centred'} and "
        f"{done or 'preprocessed by ' + ', then '.join(steps)}; variances use the divisor "
        f"{'n − 1' if keys.ddof else 'n'}."
    )
    why = "as fixed beforehand" if type(keys.k) is int else f"by the rule {keys.k}"
    if isinstance(keys.k, float):
        why = f"as the fewest that explain {100 * keys.k:g}% of the variance"
    lines.append(
        f"We kept {plural(model.k, 'component')}, {'all there are' if keys.k == 'all' else why}, "
        f"explaining {model.explained_variance_ratio.sum():.1%} of the variance."
    )
    lines += [found.methods for found in outcome.evaluations.values() if found.methods]
    software = ", ".join(f"{name} {versions()[name.lower()]}" for name in ("NumPy", "SciPy"))
    return " ".join([*lines, f"Computations used pcalab {versions()['pcalab']} ({software})."])
