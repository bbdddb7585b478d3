"""Every solver agrees with R's prcomp. fixtures/r has its answers for iris and wine."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pcalab
from helpers import ROOT, SOLVERS, columns, experiment, read_json, signs

pytestmark = pytest.mark.filterwarnings("ignore::pcalab.PcalabWarning")


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("step", ["none", "standardize"])
@pytest.mark.parametrize("name", ["iris", "wine"])
def test_built_in_data_agrees_with_prcomp(name, solver, step):
    r = read_json(ROOT / "tests/fixtures/r" / f"{name}.json")
    known = r["prcomp"][step]
    k = r["k"]
    result = pcalab.analyze(name, solver=solver, k=k, preprocess=step, evaluate=[])
    tolerance = 1e-9 if solver in ("eig", "svd", "auto") else 1e-6
    eigenvalues = np.array(known["eigenvalues"])
    components = result.components.to_numpy()
    assert_allclose(result.explained_variance, eigenvalues[:k], tolerance)
    assert_allclose(result.explained_variance_ratio, eigenvalues[:k] / eigenvalues.sum(), tolerance)
    turn = signs(components, known["components"])
    assert_allclose(components * turn, known["components"], atol=tolerance)
    scores = columns(result.scores, "PC")[r["rows"]]
    assert_allclose(scores * turn, known["scores"], atol=tolerance * np.abs(scores).max())


def source(shared, name, expected):
    path = str(shared / "classic" / f"{name}.csv")
    return {"path": path, "columns": expected["features"], "label": expected["label"]}


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("name", ["usarrests", "mtcars", "crabs", "decathlon", "gasoline"])
@pytest.mark.parametrize(("form", "step"), [("standardized", "standardize"), ("centered", "none")])
def test_public_data_agrees_with_prcomp(shared, name, solver, form, step):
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
