"""Test common factors, reliability, the composite score, and the handling of missing values."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.decomposition import FactorAnalysis

import pcalab
from helpers import ids_in, message, normal
from pcalab import UserError

pytestmark = pytest.mark.filterwarnings("ignore::pcalab.PcalabWarning")
PATTERN = np.kron(np.eye(2), [0.9, 0.8, 0.7, -0.6])
X = (normal(200, 2) @ PATTERN + 0.6 * normal(200, 8, 1)) * np.linspace(1, 2, 8)
ITEMS = pd.DataFrame(X, columns=list("abcdefgh"))
COMMON = {"method": "factor_analysis"}


def factors(data=ITEMS, **keys):
    return pcalab.analyze(data, **{"evaluate": ["factors"], **keys})


def rotated(table):
    return table.filter(regex=r"^RC\d").to_numpy(float)


def alpha(covariance):
    k = len(covariance)
    return k / (k - 1) * (1 - np.trace(covariance) / np.sum(np.asarray(covariance)))


def test_common_factors_their_scores_fit_and_reliability():
    tables = factors(**COMMON).tables
    z = stats.zscore(X)
    loadings = rotated(tables["factors"])
    r = np.corrcoef(X.T)
    theirs = FactorAnalysis(2, tol=1e-11, max_iter=10_000, svd_method="lapack").fit(z)
    assert loadings.shape == (8, 2)  # Kaiser's count
    assert_allclose(loadings @ loadings.T, theirs.components_.T @ theirs.components_, atol=1e-4)
    assert_allclose(tables["factors"].uniqueness, theirs.noise_variance_, atol=1e-4)
    scores = stats.zscore(X, ddof=1) @ np.linalg.solve(r, loadings)
    assert_allclose(rotated(tables["composite"]), scores, atol=1e-5)
    gap = 2 * (stats.multivariate_normal(cov=r).logpdf(z).mean() - theirs.score(z))
    assert_allclose(tables["fit"].loc[0, ["chi2", "df"]], [(199 - 3.5 - 4 / 3) * gap, 13], 1e-5)
    scale = tables["reliability"].set_index("items").loc["a, b, c, d"]
    assert scale.reversed == "d"
    assert scale.alpha == pytest.approx(alpha(np.cov((X[:, :4] * [1, 1, 1, -1]).T)))
    assert_allclose(tables["descriptives"].sd, ITEMS.std())
    assert_allclose(tables["eigenvalues"].eigenvalue, np.linalg.eigvalsh(r)[::-1])


def test_too_many_factors_are_refused_and_a_heywood_case_is_named():
    with pytest.raises(UserError, match=r"degrees of freedom.*at most 2"):
        factors(ITEMS.iloc[:, :5], k=3, **COMMON)
    r = np.array([[1, 0.8, 0.8], [0.8, 1, 0.5], [0.8, 0.5, 1]])  # a's loading² would be 1.28
    result = factors(
        pd.DataFrame(normal(300, 3) @ np.linalg.cholesky(r).T, columns=list("abc")), **COMMON
    )
    assert message("factors.heywood", result.findings).arguments["features"] == "a"
    assert "Heywood" in str(result.warnings)


def test_gaps_leave_alpha_to_the_pairs_and_the_fit_to_the_complete_rows():
    gapped = ITEMS.mask(normal(200, 8, 5) > 1.5)
    tables = factors(gapped, k=2, **COMMON).tables
    assert_allclose(tables["fit"], factors(gapped.dropna(), k=2, **COMMON).tables["fit"], 1e-6)
    scale = tables["reliability"].set_index("items").loc["a, b, c, d"]
    assert scale.alpha == pytest.approx(alpha((gapped.iloc[:, :4] * [1, 1, 1, -1]).cov()))


def test_bartlett_is_the_same_under_any_imputer_and_rarely_rejects_noise():
    def p(seed, missing):
        noise = pd.DataFrame(normal(100, 8, seed)).mask(normal(100, 8, 1000 + seed) > 0.67)
        return factors(noise, k=1, missing=missing).metrics["factors/bartlett_p"]

    p_values = [p(seed, "em") for seed in range(30)]
    assert stats.kstest(p_values, "uniform").pvalue > 0.01
    assert sum(value < 0.05 for value in p_values) <= 4
    assert_allclose([p(0, "mean"), p(0, "iterative")], p_values[0])


def test_whole_weights_equal_repeated_rows():
    weights = np.arange(200) % 4
    copies = np.repeat(np.arange(200), weights)
    keys = {"k": 2, "evaluate": ["factors"], "missing": "mean"}
    for frame in (ITEMS, ITEMS.mask(normal(200, 8, 5) > 1.5)):
        ours = factors(frame.assign(w=weights), weights="w", **keys).tables
        repeated = frame.iloc[copies].reset_index(drop=True)
        theirs = factors(repeated, cv={"grouped": False, "serial": False}, **keys).tables
        for name in set(theirs) - {"composite"}:
            pd.testing.assert_frame_equal(
                ours[name], theirs[name], check_dtype=False, rtol=1e-9, atol=1e-9
            )
        assert_allclose(rotated(ours["composite"])[copies], rotated(theirs["composite"]), atol=1e-9)


def test_a_cost_lowers_the_composite_even_if_it_rises_with_the_benefits():
    frame = pd.DataFrame(normal(80, 1) + 0.5 * normal(80, 4, 1), columns=["a", "b", "c", "cost"])
    for costs, signs in ((["cost"], [1, 1, 1, -1]), (["a", "b", "c"], [-1, -1, -1, 1])):
        tables = factors(frame, k=1, factors={"lower_is_better": costs}).tables
        slopes = np.linalg.lstsq(stats.zscore(frame, ddof=1), tables["composite"].composite)[0]
        assert list(np.sign(slopes)) == signs
        assert_allclose(tables["composite_weights"].weight, slopes)


def test_no_winners_where_features_pull_both_ways():
    findings = factors(k=2).findings
    conflicts = message("factors.arbitrary_ranking", findings).arguments["conflicts"]
    sides = [(part.arguments["high"], part.arguments["low"]) for part in conflicts.parts]
    assert ("a, b, c", "d") in sides
    assert "factors.highest" not in ids_in(findings)
    directed = factors(k=2, factors={"lower_is_better": ["d", "h"]})
    assert "factors.highest" in ids_in(directed.findings)


def test_kmo_is_declined_for_items_and_their_total():
    result = factors(ITEMS.assign(total=X.sum(axis=1)), k=2, guess=False)
    assert "factors/kmo" not in result.metrics
    assert message("factors.collinear", result.findings).arguments["feature"] == "total"


def test_a_correlation_matrix_gives_the_factors_of_its_rows(folder):
    of_matrix = pcalab.run(ITEMS.corr(), matrix="correlation", n=200, k=2, evaluate=["factors"])
    of_rows = factors(k=2)
    expected = of_rows.tables["factors"].iloc[:, 1:]
    assert_allclose(of_matrix.tables["factors"].iloc[:, 1:], expected, atol=1e-8)
    assert of_matrix.metrics == pytest.approx(of_rows.metrics)
    assert not (folder / of_matrix.output_dir / "composite.csv").exists()


def named(values):
    names = [f"place {chr(65 + i // 26)}{chr(65 + i % 26)}" for i in range(len(values))]
    return pd.DataFrame(values, names, list("abcdef"))


BENEFITS = np.repeat(normal(40, 2), 3, axis=1) + 0.5 * normal(40, 6, 1)


def test_named_rows_are_ranked_in_the_headline_and_the_main_figure():
    result = factors(named(BENEFITS), k=2)
    section = result.record.sections[0]
    ranked = result.tables["composite"].sort_values("composite", ascending=False)
    assert message("factors.highest", section.headlines).arguments["rows"] == ", ".join(
        ranked.id[:3]
    )
    (bars,) = section.figures[0]["series"]
    assert bars["text"] == [f"{rank}. {name}" for rank, name in enumerate(ranked.id, 1)]
    assert_allclose(bars["x"], ranked.composite, rtol=1e-8)


def test_a_questionnaire_gets_its_reliability_and_no_ranking():
    result = factors(named(np.clip(np.round(BENEFITS + 3), 1, 5)), k=2)
    section = result.record.sections[0]
    alphas = result.tables["reliability"].alpha
    span = message("factors.alpha_range", section.headlines).arguments["span"]
    assert set(span.split("–")) == {f"{alpha:.2f}" for alpha in alphas}
    assert "factors.highest" not in ids_in(section.findings)
    assert [figure["id"] for figure in section.figures] == ["rotated_loadings"]


def test_the_headline_says_if_the_features_do_not_correlate():
    headline = factors(named(normal(40, 6)), k=2).findings[0]
    assert "factors.may_be_noise" in ids_in(headline)
    assert "factors.highest" not in ids_in(headline)
