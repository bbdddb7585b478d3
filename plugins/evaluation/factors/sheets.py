"""The tables of `factors` in SPSS's order and under its headings, and their methods sentences."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from pcalab.api import Sheet

CITATIONS = {
    "varimax": "Kaiser, 1958",
    "promax": "Hendrickson and White, 1964",
    "oblimin": "Jennrich and Sampson, 1966",
}
VARIABLE = {"feature": "Variable"}
TEST = {"chi2": "Approx. chi-square", "df": "df", "p": "Sig."}
ADEQUACY = {
    "kmo": "Kaiser-Meyer-Olkin measure of sampling adequacy",
    **{name: f"Bartlett's test of sphericity: {heading}" for name, heading in TEST.items()},
}
DESCRIPTIVES = {**VARIABLE, "mean": "Mean", "sd": "Std. deviation", "n": "Analysis N"}
EACH_VARIABLE = {"communality": "Extraction", "uniqueness": "Uniqueness", "kmo": "KMO"}
RANKS = {"id": "Case", "composite": "Composite score", "rank": "Rank"}
RELIABILITY = {
    "factor": "Factor",
    "items": "Items",
    "reversed": "Reversed items",
    "alpha": "Cronbach's alpha",
    "standardized_alpha": "Cronbach's alpha based on standardized items",
}


def factor_sheets(tables: Mapping[str, Any], rotation: str, kaiser: bool) -> list[Sheet]:
    is_common = "uniqueness" in tables["factors"]
    axis = "Factor" if is_common else "Component"
    method = "maximum likelihood" if is_common else "principal component analysis"
    extracted = f"Extraction method: {method}."
    rotated = extracted
    loadings = [name for name in tables["factors"] if name not in VARIABLE | EACH_VARIABLE]
    title = ""  # without a rotation, it would repeat the sheet before it
    if rotation != "none" and len(loadings) > 1:
        title = f"Rotated {axis.lower()} matrix" if rotation == "varimax" else "Pattern matrix"
        rotated += f" Rotation method: {rotation} {_normalisation(kaiser)}."
    sheets = [
        Sheet("descriptives", "Descriptive statistics", DESCRIPTIVES),
        Sheet("correlations", "Correlation matrix", VARIABLE),
        Sheet("adequacy", "KMO and Bartlett's test", ADEQUACY, upright=True),
        Sheet("factors", "Communalities", VARIABLE | EACH_VARIABLE, loadings, note=extracted),
        replace(_total_variance(tables, axis, rotation if title else "none"), note=extracted),
        Sheet("unrotated", f"{axis} matrix", VARIABLE, note=extracted),
        Sheet("fit", "Goodness-of-fit test", TEST),
        Sheet("factors", title, VARIABLE, list(EACH_VARIABLE), note=rotated),
        Sheet("factor_correlations", f"{axis} correlation matrix", {"factor": axis}, note=rotated),
        Sheet("score_coefficients", f"{axis} score coefficients", VARIABLE, note=rotated),
        Sheet("composite", "Scores and ranks", RANKS),
        Sheet(
            "factor_variance",
            "Weights in the composite",
            {"factor": axis, "rotated": "Variance", "weight": "Weight"},
            hidden=["before", "before_share", "rotated_share"],
        ),
        Sheet("composite_weights", "Variables in the composite", VARIABLE | {"weight": "Weight"}),
        Sheet("reliability", "Reliability statistics", RELIABILITY),
        Sheet("variance", ""),  # "Total variance explained" has it all
    ]
    return [replace(sheet, place=-1) for sheet in sheets]


def factor_methods(tables: Mapping[str, Any], rotation: str, kaiser: bool, costs: str) -> str:
    """`costs` lists the features where lower is better."""
    axes = "factors" if "uniqueness" in tables["factors"] else "components"
    sentences = [f"The {axes} were not rotated."]
    if rotation != "none" and len(tables["factor_variance"]["factor"]) > 1:
        how = f"{rotation} {_normalisation(kaiser)} ({CITATIONS[rotation]})"
        sentences = [f"The {axes} were rotated by {how}."]
    if "adequacy" in tables:
        sentences.append("Sampling adequacy was judged by the KMO measure and Bartlett's test.")
    if "composite" in tables:
        sentences.append("The composite score weighs each factor's score by its variance.")
        if costs:
            sentences.append(f"In the composite score, lower values of {costs} count as better.")
    return " ".join(sentences)


def _normalisation(kaiser: bool) -> str:
    return f"{'with' if kaiser else 'without'} Kaiser normalisation"


def _total_variance(tables: Mapping[str, Any], axis: str, rotation: str) -> Sheet:
    """All the eigenvalues, and beside the first ones what was extracted and rotated."""
    kept = tables["factor_variance"]
    added = _sums("Extraction sums of squared loadings", kept["before"], kept["before_share"])
    if rotation != "none":
        added |= _sums("Rotation sums of squared loadings", kept["rotated"], kept["rotated_share"])
    headings = {
        "component": axis,
        "eigenvalue": "Initial eigenvalues: Total",
        "share": "Initial eigenvalues: % of variance",
        "cumulative": "Initial eigenvalues: Cumulative %",
    }
    title = "Total variance explained"
    if "eigenvalues" not in tables:  # of too many features
        return Sheet("factor_variance", title, {"factor": axis}, list(kept)[1:], added=added)
    return Sheet("eigenvalues", title, headings, percent=["share", "cumulative"], added=added)


def _sums(stage: str, totals: Any, shares: Any) -> dict[str, list[float]]:
    percent = 100 * np.asarray(shares)
    return {
        f"{stage}: Total": np.asarray(totals).tolist(),
        f"{stage}: % of variance": percent.tolist(),
        f"{stage}: Cumulative %": percent.cumsum().tolist(),
    }
