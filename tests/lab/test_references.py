"""Agreement with R on public data. fixtures/r has its answers for the built-in iris and wine."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pcalab
from helpers import ROOT, SOLVERS, experiment, read_json

pytestmark = pytest.mark.filterwarnings("ignore::pcalab.PcalabWarning")


@pytest.fixture(params=["iris", "wine"])
def name(request):
    return request.param


@pytest.fixture
def r(name):
    return read_json(ROOT / "tests/fixtures/r" / f"{name}.json")


def columns(table, prefix):
    return table.filter(regex=rf"^{prefix}\d").to_numpy(float)


def signs(ours, theirs):
    """One for each axis, so that a wrong sign within an axis still shows."""
    return np.sign(np.sum(ours * theirs, axis=0))


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("step", ["none", "standardize"])
def test_built_in_data_agrees_with_prcomp(name, r, solver, step):
    known, k = r["prcomp"][step], r["k"]
    result = pcalab.analyze(name, solver=solver, k=k, preprocess=step, evaluate=[])
    tolerance = 1e-9 if solver in ("eig", "svd", "auto") else 1e-6
    eigenvalues, components = np.array(known["eigenvalues"]), result.components.to_numpy()
    assert_allclose(result.explained_variance, eigenvalues[:k], tolerance)
    assert_allclose(result.explained_variance_ratio, eigenvalues[:k] / eigenvalues.sum(), tolerance)
    turn = signs(components, known["components"])
    assert_allclose(components * turn, known["components"], atol=tolerance)
    scores = columns(result.scores, "PC")[r["rows"]]
    assert_allclose(scores * turn, known["scores"], atol=tolerance * np.abs(scores).max())


def test_built_in_data_agrees_with_factominer(name, r):
    known = r["factominer"]
    result = pcalab.analyze(name, k=r["k"], ddof=0, evaluate=["loadings"])
    assert_allclose(result.explained_variance, known["eigenvalues"][: r["k"]], 1e-9)
    features, rows = result.tables["loadings"], result.tables["row_contributions"].iloc[r["rows"]]
    turn = signs(columns(features, "correlation_PC"), known["features"]["coord"])
    for table, coordinate, theirs in (
        (features, "correlation_PC", known["features"]),
        (rows, "coordinate_PC", known["rows"]),
    ):
        assert_allclose(columns(table, coordinate) * turn, theirs["coord"], atol=1e-9)
        assert_allclose(columns(table, "cos2_PC"), theirs["cos2"], atol=1e-9)
        assert_allclose(columns(table, "contribution_PC"), theirs["contrib"], atol=1e-9)


def test_built_in_data_agrees_with_psych(name, r):
    known = r["psych"]
    result = pcalab.analyze(name, k=r["k"], evaluate=["factors", "loadings"])
    table, (test,) = result.tables["factors"], result.tables["adequacy"].itertuples()
    assert result.metrics["factors/kmo"] == pytest.approx(known["kmo"], 1e-9)
    bartlett = [known["bartlett"][key] for key in ("chisq", "df", "p.value")]
    assert_allclose([test.chi2, test.df, test.p], bartlett, 1e-8)
    assert_allclose(table.kmo, known["kmo_by_feature"], 1e-9)
    assert_allclose(table.communality, known["communalities"], 1e-9)
    for rotated in (columns(result.tables["varimax"], "RC"), columns(table, "RC")):
        assert_allclose(rotated * signs(rotated, known["varimax"]), known["varimax"], atol=1e-6)
    scores = columns(result.tables["composite"], "RC")[r["rows"]]
    assert_allclose(scores * signs(rotated, known["varimax"]), known["scores"], atol=1e-6)


def source(shared, name, expected):
    path = str(shared / "classic" / f"{name}.csv")
    return {"path": path, "columns": expected["features"], "label": expected["label"]}


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("name", ["usarrests", "mtcars", "crabs", "decathlon", "gasoline"])
@pytest.mark.parametrize(("form", "step"), [("standardized", "standardize"), ("centered", "none")])
def test_prcomp(shared, name, solver, form, step):
    expected = read_json(shared / "classic" / f"{name}.reference.json")
    run = experiment(
        source(shared, name, expected), solver=solver, k=3, preprocess=step, evaluate=[]
    )
    tolerance = 1e-9 if solver in ("eig", "svd", "auto") else 1e-6
    assert_allclose(run.model.explained_variance, expected[form]["eigenvalues"][:3], tolerance)
    assert_allclose(run.model.explained_variance_ratio, expected[form]["ratios"][:3], tolerance)
    assert_allclose(run.model.components, expected[form]["components"], atol=tolerance)
    scores = run.model.transform(run.data.rows.load()[:5])
    assert_allclose(scores, expected[form]["scores_head"], atol=tolerance * np.abs(scores).max())


@pytest.mark.parametrize("k", [1, 2, 3])
def test_leave_one_out_matches_mass(shared, k):
    expected = read_json(shared / "classic/crabs.reference.json")["pca_lda_leave_one_out"]
    right = expected["standardized_fixed_priors"][k - 1]
    metrics = experiment(
        {"path": str(shared / "classic/crabs.csv"), "label": "group"},
        k=k,
        cv={"folds": "loo"},
        classifier={"model": "lda", "shrinkage": 0},
        evaluate=["classifier"],
    ).metrics
    assert metrics["accuracy/pca"] == right / 200
    assert metrics["accuracy/lda_classifier"] == 190 / 200
