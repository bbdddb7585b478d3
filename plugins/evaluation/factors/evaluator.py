"""The workflow of SPSS and psych: KMO and Bartlett, rotation, scores and a composite ranking."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from pcalab.api import (
    Array,
    Context,
    Evaluation,
    Evaluator,
    Heatmap,
    Metric,
    Skip,
    listing,
    match_names,
    numbered,
    require,
    unknown,
    warn,
)

from ...library.column_patterns import spelled_out
from ...library.likelihood import is_heywood
from ...library.varimax import largest_first, varimax
from .adequacy import MOST_FEATURES, adequacy, goodness_of_fit
from .composite import Composite
from .descriptives import MOST_CORRELATED, correlation_table, descriptives, eigenvalue_table
from .evidence import Evidence, correlation_of, evidence_of
from .extraction import Extraction, extracted
from .oblique import oblimin, promax
from .reliability import reliability, reliability_findings
from .sheets import factor_methods, factor_sheets

ROTATIONS = {"varimax": varimax, "promax": promax, "oblimin": oblimin}
METRICS = {"kmo": "factors/kmo", "chi2": "factors/bartlett_chi2", "p": "factors/bartlett_p"}


@dataclass(frozen=True)
class Factors(Evaluator):
    """KMO, Bartlett's test, rotated loadings and scores, reliability, and a composite ranking."""

    name = "factors"
    rowless = True
    weighted = True
    workbook = True
    rotation: Literal["varimax", "promax", "oblimin", "none"] = "varimax"
    kaiser: bool = True  # give every feature equal weight while rotating
    lower_is_better: tuple[str, ...] = ()  # features that count reversed in the composite

    def suggestion(self, context: Context) -> str | None:
        data, (n, d) = context.data, context.matrix.shape
        if "uniqueness" in context.final.method.state:
            return '"also=[factors]" rotates the factors, and adds their fit and reliability.'
        if context.method or data.levels or (data.shared_scale and not data.rowless):
            return None
        if not (5 <= d <= 100 and n > 2 * d and context.model.k > 1):
            return None
        return 'k=kaiser "also=[factors]" adds KMO, rotated factors and a workbook to hand in.'

    def evaluate(self, context: Context) -> Evaluation:
        matrix = context.matrix
        used = np.flatnonzero(~matrix.moments.constant)
        found = extracted(context, used)
        if not matrix.center:
            raise Skip("it works on correlations, which need center=true")
        names = [context.model.prepared_features[i] for i in used]
        spread = np.sqrt(matrix.variances[used])
        if np.ptp(spread) > 1e-6 * spread.max() and not (context.data.levels or context.method):
            warn("The features are not standardized, so factors differs from SPSS's default.")
        lower_is_better = self._lower_is_better(names)
        pattern, to_factors = self._rotated(found.loadings, lower_is_better)
        correlations = to_factors.T @ to_factors
        variances = (correlations @ pattern.T @ pattern).diagonal()
        coefficients = found.coefficients @ to_factors
        composite = Composite(
            names, pattern, coefficients, variances / variances.sum(), lower_is_better
        )

        plain_tables, evidence = _before_extraction(context, used, names)
        suitable = adequacy(evidence, names)
        factors, squares = numbered("RC", len(variances)), np.square(found.loadings)
        communality, before = squares.sum(axis=1), squares.sum(axis=0)
        tables: dict[str, Any] = {
            "factors": {
                "feature": names,
                "kmo": suitable.by_feature if suitable.row else np.full(len(names), np.nan),
                "communality": communality,
                **({} if found.uniqueness is None else {"uniqueness": found.uniqueness}),
                **_named(factors, pattern),
            },
            "factor_variance": {
                "factor": factors,
                "before": before,
                "before_share": before / len(names),
                "rotated": variances,
                "rotated_share": variances / len(names),
                "weight": composite.shares,
            },
            "score_coefficients": {"feature": names, **_named(factors, coefficients)},
            "unrotated": {
                "feature": names,
                **_named(context.final.axis_names[: len(factors)], found.loadings),
            },
            **plain_tables,
        }
        if self.rotation in ("promax", "oblimin"):
            tables["factor_correlations"] = {"factor": factors, **_named(factors, correlations)}
        metrics, findings = {}, [suitable.finding]
        if suitable.row:
            tables["adequacy"] = _one_row(suitable.row)
            metrics = {metric: suitable.row[key] for key, metric in METRICS.items()}
        if found.uniqueness is not None:
            fit = goodness_of_fit(evidence, found.loadings, found.uniqueness)
            findings += [fit.finding, *_heywood(found, names)]
            if fit.row:
                tables["fit"] = _one_row(fit.row)
                metrics |= {"factors/fit_chi2": fit.row["chi2"], "factors/fit_p": fit.row["p"]}
        shares = listing((f"{share:.1%}" for share in variances / len(names)), 6)
        findings.append(f"With the rotation {self.rotation}, the factors explain {shares}.")
        if evidence:
            tables["reliability"] = reliability(evidence, pattern, names, factors)
            findings += reliability_findings(tables["reliability"])
        if not context.data.rowless:
            tables["composite"] = composite.table(context, used)
            tables["composite_weights"] = {"feature": names, "weight": composite.weights}
            findings.append(composite.finding(tables["composite"]))
        costs = [names[i] for i in np.flatnonzero(lower_is_better)]
        return Evaluation(
            metrics,
            tables=tables,
            figures=[Heatmap.of_largest("Rotated loadings", names, "RC", pattern)],
            findings=findings,
            declared=dict.fromkeys(metrics, Metric(column=False)),
            methods=factor_methods(tables, self.rotation, self.kaiser, ", ".join(costs)),
            sheets=factor_sheets(tables, self.rotation, self.kaiser),
        )

    def _lower_is_better(self, names: list[str]) -> Array:
        """As a mask of the features."""
        mask = np.zeros(len(names), bool)
        lower = spelled_out(self.lower_is_better, names)
        for name, at in zip(lower, match_names(lower, names), strict=True):
            if at is None:
                raise unknown("feature for factors.lower_is_better:", name, names)
            mask[at] = True
        return mask

    def _rotated(self, loadings: Array, lower_is_better: Array) -> tuple[Array, Array]:
        """The pattern, and the matrix from the unrotated scores to the factors' scores."""
        pattern = loadings
        if self.rotation != "none" and loadings.shape[1] > 1:
            pattern = ROTATIONS[self.rotation](loadings, self.kaiser)
        direction = np.where(lower_is_better, -1, 1)
        pattern = pattern * np.where(direction @ pattern < -1e-9, -1, 1)
        to_factors = np.linalg.inv(np.linalg.lstsq(loadings, pattern)[0]).T
        variances = (to_factors.T @ to_factors @ pattern.T @ pattern).diagonal()
        order = largest_first(variances, pattern)
        return pattern[:, order], to_factors[:, order]


def _before_extraction(
    context: Context, used: Array, names: list[str]
) -> tuple[dict[str, Any], Evidence | None]:
    """The tables that do not depend on k, and what the tests may rest on."""
    tables = {"descriptives": descriptives(context, used, names)}
    width = context.matrix.shape[1]
    if width > MOST_FEATURES:
        return tables, None
    bytes_per_pair = 128 if context.training.data.rows.has_gaps else 64
    require(bytes_per_pair * width**2, f"Testing the correlations of {width:,} features")
    covariance = context.matrix.covariance()[np.ix_(used, used)]
    correlation = correlation_of(covariance)
    analysed = correlation if context.method else covariance
    tables["eigenvalues"] = eigenvalue_table(np.linalg.eigvalsh(analysed), analysed.trace())
    if len(names) <= MOST_CORRELATED:
        tables["correlations"] = correlation_table(names, correlation)
    return tables, None if context.data.levels else evidence_of(context, used, covariance)


def _heywood(found: Extraction, names: list[str]) -> list[str]:
    assert found.uniqueness is not None
    bound = listing((names[i] for i in np.flatnonzero(is_heywood(found.uniqueness))), 6)
    return [f"The solution is improper: a Heywood case in {bound}."] if bound else []


def _named(names: list[str], values: Array) -> dict[str, Array]:
    return dict(zip(names, values.T, strict=True))


def _one_row(row: dict[str, float]) -> dict[str, list[float]]:
    return {name: [value] for name, value in row.items()}
