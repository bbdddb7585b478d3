"""Whether the features suit factors (KMO, Bartlett's test), and whether k common factors do."""

from typing import NamedTuple

import numpy as np
import scipy

from pcalab.api import Array, listing, plural, warn

from ...library.likelihood import common_factors, degrees_of_freedom
from .evidence import Evidence, correlation_of, is_definite

GRADES = {0.8: "good", 0.7: "fair", 0.6: "mediocre", 0.5: "poor", 0: "too low for factors"}
MOST_FEATURES = 3000


class Verdict(NamedTuple):
    """`row` is empty if the test is declined, and the `finding` then says why."""

    row: dict[str, float]
    finding: str
    by_feature: Array | None = None


def adequacy(evidence: Evidence | None, names: list[str]) -> Verdict:
    """KMO, overall and by feature, and Bartlett's test. They need an inverse."""
    d, declined = len(names), "There is no KMO or Bartlett's test"
    if evidence is None or d < 2 or evidence.n <= d:
        need = f"2 to {MOST_FEATURES:,} numeric features, and more rows than features"
        return Verdict({}, f"{declined}: they need {need}.")
    tied = _tied(evidence, names)
    if tied:
        text = (
            f"{declined}: the correlation matrix is singular, as {tied[0]} follows from "
            f"{listing(tied[1:], 6)}. Leave one out with data.drop."
        )
        warn(text)
        return Verdict({}, text)
    discounted = evidence.discounted
    if not is_definite(discounted):
        why = "with these gaps, the correlations of the pairs contradict each other"
        return Verdict({}, f"{declined}: {why}. Try missing=drop, or drop the emptiest features.")

    kmo, by_feature = _kmo(
        evidence.correlation if is_definite(evidence.correlation) else discounted
    )
    chi2 = -(evidence.n - 1 - (2 * d + 5) / 6) * np.linalg.slogdet(discounted)[1]
    test = _test(chi2, d * (d - 1) // 2)
    grade = next(word for least, word in GRADES.items() if kmo >= least)
    found = "that the features correlate" if test["p"] < 0.05 else "no correlation to analyse"
    text = f"KMO is {kmo:.3f}, which is {grade}. Bartlett's test finds {found} ({_in_words(test)})."
    if evidence.has_gaps:
        text += " Both use only the observed cells."
    return Verdict({"kmo": kmo, **test}, text, by_feature)


def goodness_of_fit(evidence: Evidence | None, loadings: Array, uniqueness: Array) -> Verdict:
    """The likelihood-ratio test, with Bartlett's correction. With gaps, of the complete rows."""
    (d, k), declined = loadings.shape, "There is no test of fit"
    freedom = degrees_of_freedom(d, k)
    if evidence is None:
        return Verdict({}, f"{declined}: it needs at most {MOST_FEATURES:,} numeric features.")
    if not freedom:
        return Verdict({}, f"{declined}: {plural(k, 'factor')} leave no degree of freedom.")
    n = evidence.complete_n
    if n < 2 * d + 10:
        return Verdict({}, f"{declined}: it needs {2 * d + 10:,} rows without a gap.")
    covariance = evidence.complete_covariance
    if covariance.diagonal().min() <= 0 or not is_definite(correlation_of(covariance)):
        return Verdict({}, f"{declined}: the correlation matrix is singular.")
    correlation = correlation_of(covariance)
    if evidence.has_gaps:
        loadings, uniqueness, *_ = common_factors(np.linalg.cholesky(correlation).T, k)
    ratio = np.linalg.solve(loadings @ loadings.T + np.diag(uniqueness), correlation)
    discrepancy = ratio.trace() - np.linalg.slogdet(ratio)[1] - d
    test = _test((n - 1 - (2 * d + 5) / 6 - 2 * k / 3) * discrepancy, freedom)
    rows = f" on the {n:,.0f} complete rows" if evidence.has_gaps else ""
    found = "some" if test["p"] < 0.05 else "no"
    text = f"The test of fit{rows} finds {found} correlation beyond {plural(k, 'factor')}"
    return Verdict(test, f"{text} ({_in_words(test)}).")


def _tied(evidence: Evidence, names: list[str]) -> list[str]:
    """Features of which one follows from the others, as the complete rows show."""
    covariance = evidence.complete_covariance
    too_few = evidence.has_gaps and evidence.complete_n < 2 * len(names) + 10
    if too_few or covariance.diagonal().min() <= 0:
        return []
    values, vectors = np.linalg.eigh(correlation_of(covariance))
    if values[0] > 1e-10 * values[-1]:
        return []
    weights = np.abs(vectors[:, 0])
    return [names[i] for i in np.argsort(-weights, kind="stable") if weights[i] > 1e-4]


def _kmo(correlation: Array) -> tuple[float, Array]:
    off_diagonal = 1 - np.eye(len(correlation))
    partial = np.square(correlation_of(np.linalg.inv(correlation)) * off_diagonal).sum(axis=0)
    plain = np.square(correlation * off_diagonal).sum(axis=0)
    total = np.maximum(plain + partial, 1e-300)
    return float(plain.sum() / total.sum()), plain / total


def _test(chi2: float, freedom: int) -> dict[str, float]:
    chi2 = max(float(chi2), 0.0)
    return {"chi2": chi2, "df": freedom, "p": float(scipy.special.chdtrc(freedom, chi2))}


def _in_words(test: dict[str, float]) -> str:
    p = "< 0.001" if test["p"] < 0.001 else f"= {test['p']:.3f}"
    return f"χ² = {test['chi2']:,.1f}, {plural(int(test['df']), 'degree')} of freedom, p {p}"
