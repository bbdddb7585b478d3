"""Leave-one-out accuracy agrees with R's MASS."""

import pytest

from helpers import experiment, read_json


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
