"""Follow the workflow of SPSS and psych: test the correlations, rotate, score and rank the rows."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from pcalab.api import (
    Array,
    Context,
    Evaluation,
    Evaluator,
    Heatmap,
    Message,
    Metric,
    Skip,
    listing,
    match_names,
    numbered,
    unknown,
    warn,
)

from ...library.column_patterns import spelled_out
from ...library.likelihood import is_heywood
from .adequacy import goodness_of_fit, sampling_adequacy
from .calibration import calibrate
from .composite import Composite
from .descriptives import describe_features
from .extraction import Extraction, extract, has_common_factors
from .head import fit_rotated_scores
from .reliability import reliability, reliability_findings
from .rotation import RotatedFactors, rotate
from .sheets import factor_methods, factor_sheets

METRICS = {  # Each metric is a cell of a table that has one row.
    "factors/kmo": ("adequacy", "kmo"),
    "factors/bartlett_chi2": ("adequacy", "chi2"),
    "factors/bartlett_p": ("adequacy", "p"),
    "factors/fit_chi2": ("fit", "chi2"),
    "factors/fit_p": ("fit", "p"),
}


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
        if has_common_factors(context):
            text = '"also=[factors]" rotates the factors, and adds their fit and reliability.'
            return Message("factors.suggest_rotation", text)
        data = context.data
        n, d = context.matrix.shape
        is_one_measurement = data.shared_scale and not data.rowless  # such as pixels or a spectrum
        has_survey_size = 5 <= d <= 100 and n > 2 * d and context.model.k > 1
        if context.method or data.levels or is_one_measurement or not has_survey_size:
            return None
        text = 'k=kaiser "also=[factors]" adds KMO, rotated factors and a workbook to hand in.'
        return Message("factors.suggest_workbook", text)

    def evaluate(self, context: Context) -> Evaluation:
        used = np.flatnonzero(~context.matrix.moments.constant)
        extraction = extract(context, used)
        _check_preprocessing(context, used)
        names = [context.model.prepared_features[i] for i in used]
        lower_is_better = self._lower_is_better_mask(names)
        rotated = rotate(extraction, self.rotation, self.kaiser, lower_is_better)
        factors = numbered("RC", len(rotated.variances))
        descriptive_tables, observed = describe_features(context, used, names)
        calibration = calibrate(context, used) if observed and observed.n > len(used) else None
        adequacy = sampling_adequacy(observed, names, calibration)

        tables = _factor_tables(context, names, extraction, rotated, adequacy.kmo_by_feature)
        tables |= descriptive_tables
        findings = [adequacy.finding]
        if self.rotation in ("promax", "oblimin"):
            columns = _columns(factors, rotated.correlations)
            tables["factor_correlations"] = {"factor": factors, **columns}
        if adequacy.statistics:
            tables["adequacy"] = _one_row(adequacy.statistics)
        if extraction.uniqueness is not None:
            effect = calibration.design_effect if calibration else 1
            fit = goodness_of_fit(observed, extraction.loadings, extraction.uniqueness, effect)
            findings += [fit.finding, *_heywood_findings(extraction.uniqueness, names)]
            if fit.statistics:
                tables["fit"] = _one_row(fit.statistics)
        findings.append(self._variance_finding(tables["factor_variance"]["rotated_share"]))
        if observed:
            tables["reliability"] = reliability(observed, rotated.pattern, names, factors)
            findings += reliability_findings(tables["reliability"])
        departure = ""
        if not context.data.rowless:
            composite = Composite(names, rotated, lower_is_better)
            tables["composite"] = composite.table(context, used)
            tables["composite_weights"] = {"feature": names, "weight": composite.weights}
            findings.append(composite.finding(tables["composite"]))
            departure = composite.departure()

        metrics = {
            metric: tables[table][column][0]
            for metric, (table, column) in METRICS.items()
            if table in tables
        }
        title = Message("factors.rotated_loadings", "Rotated loadings")
        rotation = self.rotation if len(factors) > 1 else "none"
        costs = [names[i] for i in np.flatnonzero(lower_is_better)]
        return Evaluation(
            metrics,
            tables=tables,
            figures=[
                Heatmap.of_largest(title, names, "RC", rotated.pattern, id="rotated_loadings")
            ],
            findings=findings,
            heads={"rotated_scores": fit_rotated_scores(context, used, extraction, rotated)},
            declared=dict.fromkeys(metrics, Metric(column=False)),
            methods=factor_methods(tables, rotation, self.kaiser, costs, departure),
            sheets=factor_sheets(tables, rotation, self.kaiser, departure),
        )

    def _lower_is_better_mask(self, names: list[str]) -> Array:
        mask = np.zeros(len(names), bool)
        wanted = spelled_out(self.lower_is_better, names)
        for name, position in zip(wanted, match_names(wanted, names), strict=True):
            if position is None:
                raise unknown("feature for factors.lower_is_better:", name, names)
            mask[position] = True
        return mask

    def _variance_finding(self, shares: Array) -> str:
        template = "With the rotation {rotation}, the factors explain {shares}."
        listed = listing((f"{share:.1%}" for share in shares), 6)
        return Message("factors.explained", template, rotation=self.rotation, shares=listed)


def _check_preprocessing(context: Context, used: Array) -> None:
    if not context.matrix.center:
        reason = "it works on correlations, which need center=true"
        raise Skip(Message("factors.needs_centring", reason))
    deviations = np.sqrt(context.matrix.variances[used])
    is_unequal = np.ptp(deviations) > 1e-6 * deviations.max()
    if is_unequal and not (context.data.levels or context.method):
        text = "The features are not standardized, so factors differs from SPSS's default."
        warn(Message("factors.not_standardized", text))


def _factor_tables(
    context: Context,
    names: list[str],
    extraction: Extraction,
    rotated: RotatedFactors,
    kmo: Array | None,
) -> dict[str, Any]:
    factors = numbered("RC", len(rotated.variances))
    unrotated_axes = context.final.axis_names[: len(factors)]
    squares = np.square(extraction.loadings)
    unrotated_variances = squares.sum(axis=0)
    return {
        "factors": {
            "feature": names,
            "kmo": np.full(len(names), np.nan) if kmo is None else kmo,
            "communality": squares.sum(axis=1),
            **({} if extraction.uniqueness is None else {"uniqueness": extraction.uniqueness}),
            **_columns(factors, rotated.pattern),
        },
        "factor_variance": {
            "factor": factors,
            "before": unrotated_variances,
            "before_share": unrotated_variances / len(names),
            "rotated": rotated.variances,
            "rotated_share": rotated.variances / len(names),
            "weight": rotated.shares,
        },
        "score_coefficients": {"feature": names, **_columns(factors, rotated.coefficients)},
        "unrotated": {"feature": names, **_columns(unrotated_axes, extraction.loadings)},
    }


def _heywood_findings(uniqueness: Array, names: list[str]) -> list[str]:
    features = listing((names[i] for i in np.flatnonzero(is_heywood(uniqueness))), 6)
    template = "The solution is improper: a Heywood case in {features}."
    return [Message("factors.heywood", template, features=features)] if features else []


def _columns(names: list[str], values: Array) -> dict[str, Array]:
    return dict(zip(names, values.T, strict=True))


def _one_row(row: dict[str, float]) -> dict[str, list[float]]:
    return {name: [value] for name, value in row.items()}
