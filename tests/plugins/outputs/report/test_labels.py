"""What the page says of a run is true of that run, whatever its method and its data."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_iris, load_wine

from pcalab_plugins.library.figures.gallery import by_id, sections_of
from pcalab_plugins.outputs.report.page import run_page

WINE = load_wine(as_frame=True).data
IRIS = load_iris(as_frame=True).data.set_axis(list("abcd"), axis=1)
IRIS.index = pd.Index([f"r{i:03}x" for i in range(150)], name="id")
ANSWERS = IRIS.apply(lambda x: pd.qcut(x, 3, labels=["few", "some", "many"]).astype(str))


def figure(result, name):
    return by_id(sections_of(result.record))[name].figure


def parts(page, row):
    """The panel's first table, for the row of this name."""
    page.fill("#search", row)
    lines = page.locator("#row table").first.locator("tr").all_inner_texts()
    return {name: float(x) for name, x in (line.split("\t") for line in lines)}


def test_the_eigenvalues_stand_on_the_page_past_k_under_the_finding(report, visit):
    page = visit(report(WINE, k=2))
    rows = [x.split("\t") for x in page.locator("#variances tbody tr").all_inner_texts()]
    assert_allclose([float(x[1]) for x in rows], np.linalg.eigvalsh(WINE.corr())[::-1], rtol=1e-3)
    assert [x[4] for x in rows] == [""] * 2 + ["not kept"] * 11
    finding = page.locator(".finding").first
    assert "55.4% of the variance" in finding.inner_text()
    assert finding.bounding_box()["y"] < page.locator("figure").first.bounding_box()["y"]


def test_the_scree_plot_marks_only_the_rules_that_can_tell(analyze):
    assert np.sum(np.linalg.eigvalsh(WINE.corr()) > 1) == 3
    assert figure(analyze(WINE, k=2), "scree_plot")["marks"] == {"k = 2": 2, "kaiser, elbow": 3}
    wide = np.random.default_rng(0).normal(size=(20, 60))  # where Kaiser's rule keeps noise
    assert figure(analyze(wide, k=2), "scree_plot")["marks"] == {"k = 2": 2}


@pytest.mark.parametrize("preprocess", ["standardize", "none"])
def test_a_curved_method_shows_correlations(analyze, preprocess):
    result = analyze(IRIS, method="kernel_pca", k=4, preprocess=preprocess)
    expected = np.corrcoef(IRIS, result.model.transform(IRIS), rowvar=False)[:4, 4:]
    shown = figure(result, "loadings")
    assert_allclose(shown["values"], expected, atol=1e-6)
    assert shown["columns"][0] == "KPC1"
    assert "correlations" in shown["caption"]
    best = np.abs(expected[:, 0]).argmax()
    assert f"most with {IRIS.columns[best]} ({expected[best, 0]:+.2f})" in repr(result)


@pytest.mark.parametrize("method", ["ica", "factor_analysis", "sparse_pca"])
def test_a_linear_method_has_exact_parts(analyze, method):
    result = analyze(WINE.iloc[:, :5], method=method, k=2)
    terms = result.record.space.points.terms.reshape(len(WINE), 2, 5)
    assert_allclose(terms.sum(axis=2), result.model.transform(WINE.iloc[:, :5]), atol=1e-9)


def test_a_missing_cell_is_neither_high_nor_low(report, visit, analyze):
    (gappy := IRIS.copy()).loc["r000x", "c"] = np.nan
    page = visit(report(gappy, method="ica", k=2))
    said = parts(page, "r000x")
    assert set(said) == {"low a", "high b", "c (missing, filled in)", "low d"}
    score = analyze(gappy, method="ica", k=2).model.transform(gappy)[0, 0]
    assert sum(said.values()) == pytest.approx(score, abs=0.01)
    assert "low c" in parts(page, "r001x")


def test_an_outlier_is_not_blamed_for_a_value_that_it_lacks(analyze):
    random = np.random.default_rng(0)
    x = random.normal(size=(300, 1)) + 0.05 * random.normal(size=(300, 4))
    x[7] = 2, 2, 2, np.nan  # the mean that fills it lies far below its neighbours
    frame = pd.DataFrame(x, columns=list("abcd"))
    result = analyze(frame, k=1, missing="mean", evaluate=["outliers"])
    assert "Furthest out: 7 (d, missing and filled in)" in repr(result)


def test_only_the_answers_that_were_given_place_a_row(report, visit):
    page = visit(report(ANSWERS, categorical="all", k=2))
    assert page.inner_text("h1").startswith("MCA of")
    assert set(parts(page, "r060x")) == {f"{a}={b}" for a, b in ANSWERS.loc["r060x"].items()}


def test_an_unusual_row_is_blamed_for_what_it_answered(analyze):
    result = analyze(ANSWERS, categorical="all", k=2, evaluate=["outliers"], outliers={"rate": 0.1})
    drivers = result.model.apply(ANSWERS)["drivers"]
    blamed = [(row, x) for row, text in drivers.items() for x in text.split("; ") if x]
    assert blamed
    for row, text in blamed:
        column, level = text.removeprefix("not ").split("=")
        assert (ANSWERS.loc[row, column] == level) != text.startswith("not ")


def test_a_curved_method_claims_no_parts_and_signs_its_figures(report, visit):
    keys = {"method": "kernel_pca", "k": 2, "evaluate": ["classifier"]}
    page = visit(report(IRIS, label=load_iris().target, **keys))
    page.fill("#search", "r015x")  # the widest sepal
    assert not page.locator("#row table").count()
    assert "differs most from the mean in: high b;" in page.inner_text("#row")
    assert "Confusion under kernel_pca" in page.inner_text("body")


def test_nmf_is_not_said_to_centre(analyze):
    assert "not centred for nmf" in run_page(analyze(IRIS, method="nmf", k=2).record)


def test_the_paragraph_tells_the_reading_the_rule_and_the_folds(analyze):
    frame = IRIS.assign(kind=load_iris().target, remark=["dry", "wet"] * 75)
    keys = {"label": "kind", "k": "kaiser", "evaluate": ["classifier"]}
    said = analyze(frame, cv={"serial": True}, **keys).record.methods
    assert "left out (text): remark" in said
    assert "(Kaiser, 1960)" in said
    assert "kind by logistic regression" in said
    assert "blocks of consecutive" in said
    assert "stratified" not in said


def test_the_furthest_rows_are_named_though_none_is_flagged(analyze):
    x = np.random.default_rng(0).uniform(size=(200, 2))
    result = analyze(x, k=2, evaluate=["outliers"], outliers={"rate": 0.001})
    z = x - x.mean(axis=0)
    furthest = str(np.sum(z @ np.linalg.inv(np.cov(z.T)) * z, axis=1).argmax())
    assert result.metrics["outliers/flagged"] == 0
    (names,) = (x["text"] for x in figure(result, "distances")["series"] if x["style"] == "names")
    assert furthest in names
    assert "T² is how far out" in repr(result)
