"""Common factors, reliability, the composite's direction, and tests that ignore filled cells."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.decomposition import FactorAnalysis

import pcalab
from helpers import normal, read_json
from pcalab import UserError
from pcalab_plugins.library.varimax import varimax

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


def test_bfi_agrees_with_factanal_and_psych(shared):
    known = read_json(shared / "jobs/bfi.reference.json")
    others = ["gender", "education", "age"]
    tables = factors(shared / "jobs/bfi.csv", drop=others, missing="drop", k=5, **COMMON).tables
    assert_allclose(tables["factors"].communality, list(known["communalities"].values()), atol=1e-4)
    loadings = list(known["rotated_loadings"].values())
    assert_allclose(rotated(tables["factors"]), loadings, atol=1e-4)
    assert_allclose(tables["fit"].loc[0, ["chi2", "df"]], [known["chi2"], known["df"]], rtol=1e-6)
    scale = tables["reliability"].set_index("items").loc["C1, C2, C3, C4, C5"]
    assert scale.reversed == "C4, C5" and scale.alpha == pytest.approx(known["alpha"], abs=1e-9)


def test_common_factors_their_scores_fit_and_reliability():
    tables, z = factors(**COMMON).tables, stats.zscore(X)
    loadings, r = rotated(tables["factors"]), np.corrcoef(X.T)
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
    assert "Heywood case in a." in str(result.findings) and "Heywood" in str(result.warnings)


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

    found = [p(seed, "em") for seed in range(30)]
    assert stats.kstest(found, "uniform").pvalue > 0.01 and sum(x < 0.05 for x in found) <= 4
    assert_allclose([p(0, "mean"), p(0, "iterative")], found[0])


def test_whole_weights_equal_repeated_rows():
    weights = np.arange(200) % 4
    copies = np.repeat(np.arange(200), weights)
    keys = {"k": 2, "evaluate": ["factors", "loadings"], "missing": "mean"}
    for frame in (ITEMS, ITEMS.mask(normal(200, 8, 5) > 1.5)):
        frame = frame.assign(label=np.where(X[:, 0] > 0, "u", "v"))
        ours = factors(frame.assign(w=weights), weights="w", **keys).tables
        theirs = factors(frame.iloc[copies].reset_index(drop=True), **keys).tables
        for name in set(theirs) - {"composite", "row_contributions", "associations"}:
            pd.testing.assert_frame_equal(
                ours[name], theirs[name], check_dtype=False, rtol=1e-9, atol=1e-9
            )
        assert_allclose(rotated(ours["composite"])[copies], rotated(theirs["composite"]), atol=1e-9)
        for links in (ours["associations"], theirs["associations"]):
            assert list(links.column[:2]) == ["label", "label"]
        assert_allclose(ours["associations"][["r2", "p"]], theirs["associations"][["r2", "p"]][:2])
        assert_allclose(ours["row_contributions"].contribution_PC1.sum(), 100)


def test_a_cost_lowers_the_composite_even_if_it_rises_with_the_benefits():
    frame = pd.DataFrame(normal(80, 1) + 0.5 * normal(80, 4, 1), columns=["a", "b", "c", "cost"])
    for costs, signs in ((["cost"], [1, 1, 1, -1]), (["a", "b", "c"], [-1, -1, -1, 1])):
        tables = factors(frame, k=1, factors={"lower_is_better": costs}).tables
        slopes = np.linalg.lstsq(stats.zscore(frame, ddof=1), tables["composite"].composite)[0]
        assert list(np.sign(slopes)) == signs
        assert_allclose(tables["composite_weights"].weight, slopes)


def test_no_winners_where_features_pull_both_ways():
    said = str(factors(k=2).findings)
    assert "arbitrary" in said and "a, b, c against d" in said and "Highest" not in said
    assert "Highest" in str(factors(k=2, factors={"lower_is_better": ["d", "h"]}).findings)


def test_varimax_leaves_a_minimum():
    r = np.kron([[0.7, 0.3], [0.3, 0.7]], np.ones((3, 3))) + 0.3 * np.eye(6)
    tables = factors(r, matrix="correlation", n=100, k=2, also=["loadings"]).tables
    high, low = (0.55**0.5 + 0.5) / 2**0.5, (0.55**0.5 - 0.5) / 2**0.5
    for name in ("factors", "varimax"):
        assert_allclose(rotated(tables[name]), np.repeat([[high, low], [low, high]], 3, axis=0))
    two = varimax(np.array([[0.8, 0.6], [0.8, -0.6]]), True)
    assert_allclose(two, np.array([[1.4, 0.2], [0.2, 1.4]]) / 2**0.5)


def test_varimax_finds_the_best_of_all_turns():
    from scipy.spatial.transform import Rotation

    turns = Rotation.random(3000, random_state=0).as_matrix()
    for seed in range(25):
        x = normal(9, 3, seed)
        best = np.square(x @ turns).var(axis=1).sum(axis=1).max()
        assert np.square(varimax(x, False)).var(axis=0).sum() >= best - 1e-9


def test_the_stability_warning_names_no_component_past_the_rank():
    levels = np.random.default_rng(0).choice(list("uvw"), (60, 4))
    levels[0] = "z"
    frame = pd.DataFrame(levels, columns=list("pqrs"))
    result = pcalab.analyze(frame, categorical="all", k=3, evaluate=["loadings"])
    named = [int(x) for x in re.findall(r"PC(\d+)", str(result.warnings))]
    assert named and max(named) <= np.linalg.matrix_rank(pd.get_dummies(frame, dtype=float)) - 1
