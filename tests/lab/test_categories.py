"""Categorical columns go through a run as MCA and FAMD treat them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import pcalab
from helpers import normal, read_json, reference
from pcalab import UserError

pytestmark = pytest.mark.filterwarnings("ignore::pcalab.PcalabWarning")
COMMON_PARTS = normal(90, 2) @ np.kron(np.eye(2), [1, 0.8, 0.6]) + 0.4 * normal(90, 1, 7)
X = COMMON_PARTS + 0.5 * normal(90, 6, 1)
FRAME = pd.DataFrame(X, columns=list("abcdef"))
MIXED = FRAME[["a", "d"]].assign(
    size=pd.cut(X[:, 1], 3, labels=list("SML")).astype(str), code=(X[:, 4] > 0) + 1
)


@pytest.mark.parametrize(("name", "columns"), [("geomorphology", 1), ("tea", 18)])
def test_famd_and_mca_agree_with_factominer(shared, name, columns):
    known = read_json(shared / f"methods/{name}.reference.json")
    result = pcalab.analyze(shared / f"methods/{name}.csv", categorical="all", ddof=0, k=5)
    assert_allclose(result.explained_variance, columns * np.array(known["eigenvalues"]))
    assert_allclose(result.explained_variance_ratio, known["ratios"])
    assert_allclose(
        np.abs(result.scores[:10]),
        columns**0.5 * np.abs(list(known["rows_head"].values())),
        atol=1e-8,
    )


def test_categories_from_the_file_to_one_new_row(cli, client):
    import mlflow

    MIXED.to_csv("t.csv", index=False)
    keys = {"categorical": ["size", "code"], "k": 3, "evaluate": ["reconstruction"]}
    result = pcalab.run("t.csv", "tracking.log_model=true", **keys)
    marks = pd.get_dummies(MIXED[["size", "code"]].astype(str), dtype=float)
    z = np.hstack([stats.zscore(MIXED[["a", "d"]]), marks / np.sqrt(marks.mean())])
    assert_allclose(result.explained_variance, reference(z)[0][:3] * 89 / 90)
    row = MIXED[4:5].iloc[:, ::-1]
    expected = result.scores[4:5]
    row.to_csv("one.csv", index=False)
    cli("transform", result.run_id, "one.csv", "-o", "out.npy")
    served = mlflow.pyfunc.load_model(client.download_artifacts(result.run_id, "model"))
    for scores in (np.load("out.npy"), result.model.transform(row), served.predict(row)):
        assert_allclose(scores, expected)
    row.assign(size="XL").to_csv("one.csv", index=False)
    assert "'XL'" in cli("transform", result.run_id, "one.csv", "-o", "out.npy").err
    tested = pcalab.analyze("t.csv", test="one.csv", **keys)
    assert tested.explained_variance == result.explained_variance
    assert "'XL'" in str(tested.warnings)


def test_rare_and_too_many_levels():
    assert "rare levels (odd)" in str(
        pcalab.analyze(FRAME.assign(g=["odd"] + ["u"] * 89), categorical="all").warnings
    )
    with pytest.raises(UserError, match="2,000 levels"):
        pcalab.analyze(
            pd.DataFrame({"x": normal(4000, 1)[:, 0], "g": [f"g{i // 2}" for i in range(4000)]}),
            categorical="all",
        )


def test_a_gap_in_a_category_is_dropped_or_refused_like_any_other():
    frame = FRAME[:40].assign(kind=["a", "b"] * 19 + [None, "NA"])
    keys = {"categorical": ["kind"], "k": 2, "evaluate": []}
    dropped = pcalab.analyze(frame, missing="drop", **keys)
    assert_allclose(dropped.scores, pcalab.analyze(frame[:38], **keys).scores)
    assert list(np.flatnonzero(dropped.model.apply(frame).PC1.isna())) == [38, 39]
    with pytest.raises(pcalab.UserError, match="kind"):
        pcalab.analyze(frame, missing="error", **keys)
