"""Supplementary columns and rows, categories, factors, matrices, and the tables to hand in."""

from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import pcalab
from helpers import normal, planted, read_json, reference
from pcalab import UserError
from pcalab_plugins.evaluation.factors.oblique import promax

pytestmark = pytest.mark.filterwarnings("ignore::pcalab.PcalabWarning")
X = (
    normal(90, 2) @ np.kron(np.eye(2), [1, 0.8, 0.6])
    + 0.4 * normal(90, 1, 7)
    + 0.5 * normal(90, 6, 1)
)
FRAME = pd.DataFrame(X, columns=list("abcdef"))
MIXED = FRAME[["a", "d"]].assign(
    size=pd.cut(X[:, 1], 3, labels=list("SML")).astype(str), code=(X[:, 4] > 0) + 1
)
BESIDE = ["Rank", "Points", "Competition"]


def factors(data=FRAME, **keys):
    return pcalab.analyze(data, **{"k": 2, "evaluate": ["factors"], **keys})


def like(table, prefix):
    return table.filter(regex=rf"^{prefix}\d").to_numpy(float)


def test_decathlon_agrees_with_factominer_and_psych(shared):
    expected, path = (
        read_json(shared / "methods/decathlon.reference.json"),
        shared / "classic/decathlon.csv",
    )
    result, known = (
        pcalab.analyze(path, supplementary=BESIDE, ddof=0, k=4),
        expected["supplementary"],
    )
    signs = np.sign(
        np.sum(result.components.to_numpy() * list(known["variables"].values()), axis=0)
    )
    table = result.tables["supplementary"]
    assert_allclose(
        like(table, "PC") * signs,
        [*known["numbers"].values(), *known["categories"].values()],
        atol=1e-8,
    )
    assert_allclose(like(table, "v_PC")[2:] * signs, list(known["v_test"].values()), atol=1e-8)
    result, known = factors(path, drop=BESIDE, k=4), expected["factors"]
    table = result.tables["factors"]
    found = [result.metrics[f"factors/{name}"] for name in ("kmo", "bartlett_chi2", "bartlett_p")]
    assert_allclose(found, [known["kmo"], known["bartlett"]["chi2"], known["bartlett"]["p"]])
    for ours, name in (
        (table.kmo, "kmo_by_feature"),
        (table.communality, "communalities"),
        (like(table, "RC"), "rotated_loadings"),
        (like(result.tables["score_coefficients"], "RC"), "score_coefficients"),
        (result.tables["composite"].composite, "composite"),
    ):
        assert_allclose(ours, list(known[name].values()), atol=1e-6)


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


def test_a_copy_lands_on_its_original_and_supplementary_rows_shape_nothing(folder):
    frame = FRAME.assign(copy=FRAME.a, kind=["u", "v", "v"] * 30, name=[f"r{i}" for i in range(90)])
    keys = {"supplementary": ["copy", "kind"], "supplementary_rows": ["r88", "r89"]}
    result = pcalab.run(frame, k=2, evaluate=["loadings", "supplementary"], **keys)
    table, alone = result.tables["supplementary"], pcalab.analyze(FRAME[:88], k=2)
    assert_allclose(like(table, "PC")[0], like(result.tables["loadings"], "correlation_PC")[0])
    assert_allclose(like(table, "PC")[1], alone.scores[::3].mean())
    assert_allclose(result.scores, alone.model.transform(FRAME))


def test_categories_from_the_file_to_one_new_row(cli, client):
    import mlflow

    MIXED.to_csv("t.csv", index=False)
    keys = {"categorical": ["size", "code"], "k": 3, "evaluate": ["loadings", "reconstruction"]}
    result = pcalab.run("t.csv", "tracking.log_model=true", **keys)
    marks = pd.get_dummies(MIXED[["size", "code"]].astype(str), dtype=float)
    z = np.hstack([stats.zscore(MIXED[["a", "d"]]), marks / np.sqrt(marks.mean())])
    assert_allclose(result.explained_variance, reference(z)[0][:3] * 89 / 90)
    by_column = result.tables["column_contributions"]
    assert list(by_column.column) == list(
        MIXED
    ) and by_column.contribution_PC1.sum() == pytest.approx(100)
    one, expected = MIXED[4:5].iloc[:, ::-1], result.scores[4:5]
    one.to_csv("one.csv", index=False)
    cli("transform", result.run_id, "one.csv", "-o", "out.npy")
    served = mlflow.pyfunc.load_model(client.download_artifacts(result.run_id, "model"))
    for scores in (np.load("out.npy"), result.model.transform(one), served.predict(one)):
        assert_allclose(scores, expected)
    one.assign(size="XL").to_csv("one.csv", index=False)
    assert "'XL'" in cli("transform", result.run_id, "one.csv", "-o", "out.npy").err
    tested = pcalab.analyze("t.csv", test="one.csv", **keys)
    assert tested.explained_variance == result.explained_variance and "'XL'" in str(tested.warnings)


def test_rare_and_too_many_levels():
    assert "rare levels (odd)" in str(
        pcalab.analyze(FRAME.assign(g=["odd"] + ["u"] * 89), categorical="all").warnings
    )
    with pytest.raises(UserError, match="2,000 levels"):
        pcalab.analyze(
            pd.DataFrame({"x": normal(4000, 1)[:, 0], "g": [f"g{i // 2}" for i in range(4000)]}),
            categorical="all",
        )


@pytest.mark.parametrize("rotation", ["varimax", "promax", "oblimin", "none"])
def test_rotations_keep_the_fit_and_their_scores_give_the_loadings(rotation):
    result = factors(factors={"rotation": rotation})
    pattern, table = like(result.tables["factors"], "RC"), result.tables["composite"]
    scores, z = like(table, "RC"), stats.zscore(X, ddof=1)
    assert_allclose(scores.std(axis=0, ddof=1), 1)
    assert_allclose(np.linalg.lstsq(scores, z)[0].T, pattern, atol=1e-10)
    assert_allclose(z @ like(result.tables["score_coefficients"], "RC"), scores, atol=1e-10)
    assert list(table["rank"]) == list(stats.rankdata(-table.composite))
    if rotation in ("promax", "oblimin"):
        between = like(result.tables["factor_correlations"], "RC")
        assert_allclose(between, np.corrcoef(scores.T))
        assert between[0, 1] > 0.05 and np.abs(pattern).min(axis=1).max() < 0.2


def test_lower_is_better_equals_reversing_the_columns():
    turned = factors(FRAME * [-1, -1, -1, 1, 1, 1], factors={"lower_is_better": list("abc")})
    assert_allclose(turned.tables["composite"].composite, factors().tables["composite"].composite)


def test_kmo_is_declined_for_items_and_their_total():
    result = factors(FRAME.assign(total=X.sum(axis=1)), guess=False)
    assert (
        "factors/kmo" not in result.metrics and "singular, as total follows" in result.findings[0]
    )


@pytest.mark.parametrize("keep", [np.ones((6, 6)), np.tri(6), np.tri(6).T])
def test_a_matrix_gives_what_its_rows_give(cli, keep):
    FRAME.corr().where(keep > 0).to_csv("r.csv")
    result, rows = (
        pcalab.run(
            "r.csv", matrix="correlation", n=90, k=2, evaluate=["factors", "loadings", "outliers"]
        ),
        factors(),
    )
    assert_allclose(
        result.tables["factors"].iloc[:, 1:], rows.tables["factors"].iloc[:, 1:], atol=1e-8
    )
    assert result.metrics == pytest.approx(rows.metrics) and "needs the rows" in str(
        result.warnings
    )
    assert not {"scores.csv", "composite.csv"} & {
        path.name for path in Path(result.output_dir).iterdir()
    }
    assert "scores no rows" in cli("transform", result.run_id, "r.csv", "-o", "o.csv", status=2).err
    found = pcalab.analyze(FRAME.cov(), matrix="covariance", n=90, k=6).explained_variance
    assert_allclose(found, reference(X)[0])


@pytest.mark.parametrize(
    ("other", "cause"), [(0.2, "not symmetric"), (-0.9, "not positive semi-definite")]
)
def test_matrices_that_no_rows_can_have(other, cause):
    with pytest.raises(UserError, match=cause):
        pcalab.analyze(
            np.array([[1, 0.9, 0.9], [0.9, 1, -0.9], [0.9, other, 1]]), matrix="correlation", n=50
        )


def test_top_variable_keeps_names():
    frame = pd.DataFrame(planted(30, 40, [5, 3], noise=0.5)).add_prefix("g")
    result = pcalab.analyze(
        frame,
        preprocess=["top_variable", "standardize"],
        top_variable={"count": 7},
        k=2,
        evaluate=["loadings"],
    )
    kept = frame.loc[:, frame.var().rank(ascending=False) <= 7]
    assert list(result.components.index) == list(result.tables["loadings"].feature) == list(kept)
    assert_allclose(
        result.explained_variance_ratio, reference(stats.zscore(kept, ddof=1))[0][:2] / 7
    )


def test_the_workbook_and_the_methods_paragraph(cli):
    result = pcalab.run(FRAME.rename(columns={"a": "=1+1"}), k=2, evaluate=["variance", "factors"])
    cli("report", result.run_id, "-o", "again.xlsx")
    for path in (Path(result.output_dir, "tables.xlsx"), "again.xlsx"):
        book = openpyxl.load_workbook(path)
        assert {"Scores and ranks", "Components"} < set(book.sheetnames)
        first = book["Total variance explained"]["B2"]
        assert first.value == pytest.approx(result.explained_variance[0])
        name = book["Communalities"]["A2"]
        assert (name.value, name.data_type) == ("=1+1", "s")
    page = Path(result.output_dir, "report.html").read_text("utf-8")
    assert (
        "run on 6 variables in 90 observations" in page and "rotated by varimax with Kaiser" in page
    )


def test_a_ragged_triangle_as_a_textbook_prints_it(folder):
    Path("r.csv").write_text("v,a,b,c\na,1\nb,.5,1\nc,.5,.5,1\n")
    found = pcalab.analyze("r.csv", matrix="correlation", n=50, k=3)
    assert found.features == list("abc")
    assert_allclose(found.explained_variance, [2, 0.5, 0.5])


def test_promax_equals_r_s():
    """From R 4.2: promax(unclass(varimax(L, eps = 1e-14)$loadings))."""
    loadings = np.array([[0.8, 0.7, 0.6, 0.5, 0.4, 0.6], [0.4, 0.3, 0.35, -0.5, -0.6, -0.3]]).T
    expected = [
        [0.9025758460, 0.7522705848, 0.7144151650, 0.0018606962, -0.1484445650, 0.2271325185],
        [-0.024969104, 0.026290706, -0.066865499, 0.706474380, 0.757734190, 0.558937228],
    ]
    assert_allclose(promax(loadings, True).T, expected, atol=1e-6)


def test_a_supplementary_number_as_people_save_it(folder):
    points = (1000 + 300 * X[:, 0]).round()
    FRAME.assign(points=["-999", "NA", *(f"{x:,.0f}" for x in points[2:])]).to_csv("t.csv")
    result = pcalab.analyze("t.csv", supplementary=["points"], gaps=[-999], k=2)
    expected = np.corrcoef(points[2:], result.scores.PC1[2:])[0, 1]
    assert result.tables["supplementary"].PC1[0] == pytest.approx(expected)
