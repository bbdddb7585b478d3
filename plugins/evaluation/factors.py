"""The workflow of SPSS and psych: KMO and Bartlett, rotation, scores and a composite ranking."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.special import chdtrc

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
    plural,
    unknown,
    warn,
)

from ..sources.helpers.patterns import spelled_out
from .helpers.descriptives import MOST_CORRELATED, correlation_table, descriptives, eigenvalue_table
from .helpers.factor_sheets import factor_methods, factor_sheets
from .helpers.methods import only_for_pca
from .helpers.oblique import oblimin, promax
from .helpers.varimax import varimax

ROTATIONS = {"varimax": varimax, "promax": promax, "oblimin": oblimin}
GRADES = {0.8: "good", 0.7: "fair", 0.6: "mediocre", 0.5: "poor", 0: "too low for factors"}
MOST_FEATURES = 3000  # for KMO and Bartlett


@dataclass(frozen=True)
class Factors(Evaluator):
    """KMO, Bartlett's test, rotated loadings and scores, and a composite ranking."""

    name = "factors"
    rowless = True
    workbook = True
    rotation: Literal["varimax", "promax", "oblimin", "none"] = "varimax"
    kaiser: bool = True  # give every feature equal weight while rotating
    lower_is_better: tuple[str, ...] = ()  # features that count reversed in a factor's sign

    def suggestion(self, context: Context) -> str | None:
        data, (n, d) = context.data, context.matrix.shape
        if context.method or data.levels or (data.shared_scale and not data.rowless):
            return None
        if not (5 <= d <= 100 and n > 2 * d and context.model.k > 1):
            return None
        return 'k=kaiser "also=[factors]" adds KMO, rotated factors and a workbook to hand in.'

    def evaluate(self, context: Context) -> Evaluation:
        only_for_pca(context, "it rotates principal components")
        model, matrix = context.model, context.matrix
        if not matrix.center:
            raise Skip("it works on correlations, which need center=true")
        used = np.flatnonzero(~matrix.moments.constant)
        names, spread = [model.prepared_features[i] for i in used], np.sqrt(matrix.variances[used])
        if np.ptp(spread) > 1e-6 * spread.max() and not context.data.levels:
            warn("The features are not standardized, so factors differs from SPSS's default.")
        roots = np.sqrt(model.explained_variance[: model.rank])
        loadings = model.components[: model.rank, used].T * roots / spread[:, np.newaxis]
        pattern, to_factors = self._rotated(loadings, names)
        correlations = to_factors.T @ to_factors
        variances = (correlations @ pattern.T @ pattern).diagonal()
        metrics, each, findings = _adequacy(context, used, names)

        factors, before = numbered("RC", model.rank), np.square(loadings).sum(axis=0)
        coefficients = (model.components[: model.rank, used].T / roots) @ to_factors
        tables: dict[str, Any] = {
            "factors": {
                "feature": names,
                "kmo": each,
                "communality": np.square(loadings).sum(axis=1),
                **_named(factors, pattern),
            },
            "factor_variance": {
                "factor": factors,
                "before": before,
                "before_share": before / len(names),
                "rotated": variances,
                "rotated_share": variances / len(names),
                "weight": variances / variances.sum(),
            },
            "score_coefficients": {
                "feature": names,
                **_named(factors, coefficients * spread[:, np.newaxis]),
            },
        }
        tables["descriptives"] = descriptives(context, used, names)
        tables["unrotated"] = {"feature": names, **_named(numbered("PC", model.rank), loadings)}
        if len(model.mean) <= MOST_FEATURES:
            covariance = matrix.covariance()[np.ix_(used, used)]
            values = np.linalg.eigvalsh(covariance)
            tables["eigenvalues"] = eigenvalue_table(values, matrix.total_variance)
            if len(names) <= MOST_CORRELATED:
                correlation = covariance / np.outer(spread, spread)
                tables["correlations"] = correlation_table(names, correlation)
        if metrics:
            kmo, chi2, p = metrics.values()
            freedom = len(names) * (len(names) - 1) // 2
            tables["adequacy"] = {"kmo": [kmo], "chi2": [chi2], "df": [freedom], "p": [p]}
        if self.rotation in ("promax", "oblimin"):
            tables["factor_correlations"] = {"factor": factors, **_named(factors, correlations)}
        shares = listing((f"{share:.1%}" for share in variances / len(names)), 6)
        findings.append(f"With the rotation {self.rotation}, the factors explain {shares}.")
        if not context.data.rowless:
            tables["composite"] = _composite(context, to_factors / roots[:, np.newaxis], variances)
            best = np.argsort(tables["composite"]["rank"], kind="stable")[:3]
            leaders = listing(tables["composite"]["id"][best])
            findings.append(f"Highest by the composite: {leaders}. {self._convention()}")
        return Evaluation(
            metrics,
            tables=tables,
            figures=[Heatmap.of_largest("Rotated loadings", names, "RC", pattern)],
            findings=findings,
            declared=dict.fromkeys(metrics, Metric(column=False)),
            methods=factor_methods(tables, self.rotation, self.kaiser),
            sheets=factor_sheets(tables, self.rotation, self.kaiser),
        )

    def _rotated(self, loadings: Array, names: list[str]) -> tuple[Array, Array]:
        """The pattern, and the matrix from standardized PCA scores to the factors' scores."""
        pattern = loadings
        if self.rotation != "none" and loadings.shape[1] > 1:
            pattern = ROTATIONS[self.rotation](loadings, self.kaiser)
        direction = np.ones(len(names))
        lower = spelled_out(self.lower_is_better, names)
        for name, at in zip(lower, match_names(lower, names), strict=True):
            if at is None:
                raise unknown("feature for factors.lower_is_better:", name, names)
            direction[at] = -1
        pattern = pattern * np.where(direction @ pattern < 0, -1, 1)
        to_factors = np.linalg.inv(np.linalg.lstsq(loadings, pattern)[0]).T
        order = np.argsort(
            -(to_factors.T @ to_factors @ pattern.T @ pattern).diagonal(), kind="stable"
        )
        return pattern[:, order], to_factors[:, order]

    def _convention(self) -> str:
        rule = "Each factor is signed so that its loadings have a positive sum"
        if self.lower_is_better:
            return f"{rule}, with {listing(self.lower_is_better)} reversed."
        return f"{rule}; name any features where lower is better in factors.lower_is_better."


def _named(names: list[str], values: Array) -> dict[str, Array]:
    return dict(zip(names, values.T, strict=True))


def _composite(context: Context, weights: Array, variances: Array) -> dict[str, Any]:
    data, model, matrix = context.data, context.model, context.matrix
    parts = (model.project(model.prepare(x))[:, : model.rank] @ weights for x in data.rows.stored())
    scores = np.concatenate(list(parts)) * np.sqrt((matrix.shape[0] - 1) / matrix.divisor)
    composite = scores @ variances / variances.sum()
    rank = np.searchsorted(np.sort(-composite), -composite) + 1  # ties share the higher rank
    factors = _named(numbered("RC", model.rank), scores)
    return {
        "id": data.row_names(np.arange(len(data))),
        **factors,
        "composite": composite,
        "rank": rank,
    }


def _adequacy(
    context: Context, used: Array, names: list[str]
) -> tuple[dict[str, float], Array, list[str]]:
    """KMO and Bartlett's test, each feature's KMO, and the verdict. They need an inverse."""
    n, d, none = context.matrix.shape[0], len(used), np.full(len(used), np.nan)
    declined = "There is no KMO or Bartlett's test"
    if (
        context.data.levels
        or not 1 < d <= MOST_FEATURES
        or n <= d
        or len(context.model.mean) > MOST_FEATURES
    ):
        need = f"2 to {MOST_FEATURES:,} numeric features, and more rows than features"
        return {}, none, [f"{declined}: they need {need}."]
    covariance = context.matrix.covariance()[np.ix_(used, used)]
    correlation = covariance / np.sqrt(np.outer(covariance.diagonal(), covariance.diagonal()))
    values, vectors = np.linalg.eigh(correlation)
    if values[0] < 1e-10 * values[-1]:
        weights = np.abs(vectors[:, 0])
        tied = [names[i] for i in np.argsort(-weights, kind="stable") if weights[i] > 1e-4]
        warn(
            text := f"{declined}: the correlation matrix is singular, as {tied[0]} follows from "
            f"{listing(tied[1:], 6)}. Leave one out with data.drop."
        )
        return {}, none, [text]
    inverse, off = vectors / values @ vectors.T, 1 - np.eye(d)
    partial = np.square(inverse * off) / np.outer(inverse.diagonal(), inverse.diagonal())
    plain = np.square(correlation * off)
    total = np.maximum(plain.sum(axis=0) + partial.sum(axis=0), 1e-300)
    kmo, chi2 = plain.sum() / total.sum(), -(n - 1 - (2 * d + 5) / 6) * np.log(values).sum()
    p = float(chdtrc(freedom := d * (d - 1) // 2, chi2))
    grade = next(word for least, word in GRADES.items() if kmo >= least)
    found = "finds that the features correlate" if p < 0.05 else "finds no correlation to analyse"
    text = (
        f"KMO is {kmo:.3f}, which is {grade}. Bartlett's test {found} (χ² = {chi2:,.1f}, "
        f"{plural(freedom, 'degree')} of freedom, p {'< 0.001' if p < 0.001 else f'= {p:.3f}'})."
    )
    metrics = {"factors/kmo": kmo, "factors/bartlett_chi2": chi2, "factors/bartlett_p": p}
    return metrics, plain.sum(axis=0) / total, [text]
