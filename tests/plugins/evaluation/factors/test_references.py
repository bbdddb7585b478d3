"""The factors agree with R's psych, factanal and promax."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pcalab
from helpers import ROOT, columns, read_json, signs
from pcalab_plugins.evaluation.factors.rotation import promax

pytestmark = pytest.mark.filterwarnings("ignore::pcalab.PcalabWarning")


@pytest.mark.parametrize("name", ["iris", "wine"])
def test_built_in_data_agrees_with_psych(name):
    r = read_json(ROOT / "tests/fixtures/r" / f"{name}.json")
    known = r["psych"]
    result = pcalab.analyze(name, k=r["k"], evaluate=["factors"])
    table = result.tables["factors"]
    (test,) = result.tables["adequacy"].itertuples()
    assert result.metrics["factors/kmo"] == pytest.approx(known["kmo"], 1e-9)
    bartlett = [known["bartlett"][key] for key in ("chisq", "df", "p.value")]
    assert_allclose([test.chi2, test.df, test.p], bartlett, 1e-8)
    assert_allclose(table.kmo, known["kmo_by_feature"], 1e-9)
    assert_allclose(table.communality, known["communalities"], 1e-9)
    rotated = columns(table, "RC")
    assert_allclose(rotated * signs(rotated, known["varimax"]), known["varimax"], atol=1e-6)
    scores = columns(result.tables["composite"], "RC")[r["rows"]]
    assert_allclose(scores * signs(rotated, known["varimax"]), known["scores"], atol=1e-6)


def test_decathlon_agrees_with_psych(shared):
    known = read_json(shared / "methods/decathlon.reference.json")["factors"]
    others = ["Rank", "Points", "Competition"]
    result = pcalab.analyze(
        shared / "classic/decathlon.csv", drop=others, k=4, evaluate=["factors"]
    )
    table = result.tables["factors"]
    metrics = [result.metrics[f"factors/{name}"] for name in ("kmo", "bartlett_chi2", "bartlett_p")]
    assert_allclose(metrics, [known["kmo"], known["bartlett"]["chi2"], known["bartlett"]["p"]])
    for ours, name in (
        (table.kmo, "kmo_by_feature"),
        (table.communality, "communalities"),
        (columns(table, "RC"), "rotated_loadings"),
        (columns(result.tables["score_coefficients"], "RC"), "score_coefficients"),
        (result.tables["composite"].composite, "composite"),
    ):
        assert_allclose(ours, list(known[name].values()), atol=1e-6)


def test_bfi_agrees_with_factanal_and_psych(shared):
    known = read_json(shared / "jobs/bfi.reference.json")
    others = ["gender", "education", "age"]
    keys = {"method": "factor_analysis", "k": 5, "evaluate": ["factors"]}
    tables = pcalab.analyze(shared / "jobs/bfi.csv", drop=others, missing="drop", **keys).tables
    assert_allclose(tables["factors"].communality, list(known["communalities"].values()), atol=1e-4)
    loadings = list(known["rotated_loadings"].values())
    assert_allclose(columns(tables["factors"], "RC"), loadings, atol=1e-4)
    assert_allclose(tables["fit"].loc[0, ["chi2", "df"]], [known["chi2"], known["df"]], rtol=1e-6)
    scale = tables["reliability"].set_index("items").loc["C1, C2, C3, C4, C5"]
    assert scale.reversed == "C4, C5"
    assert scale.alpha == pytest.approx(known["alpha"], abs=1e-9)


def test_promax_equals_r_s():
    """R 4.2 gave these values for promax(unclass(varimax(L, eps = 1e-14)$loadings))."""
    loadings = np.array([[0.8, 0.7, 0.6, 0.5, 0.4, 0.6], [0.4, 0.3, 0.35, -0.5, -0.6, -0.3]]).T
    expected = [
        [0.9025758460, 0.7522705848, 0.7144151650, 0.0018606962, -0.1484445650, 0.2271325185],
        [-0.024969104, 0.026290706, -0.066865499, 0.706474380, 0.757734190, 0.558937228],
    ]
    assert_allclose(promax(loadings, True).T, expected, atol=1e-6)
