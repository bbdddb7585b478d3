"""Agreement with R on public data."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from helpers import SOLVERS, experiment, read_json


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
