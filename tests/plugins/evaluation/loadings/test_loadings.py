"""The loadings agree with FactoMineR, and say what each component means."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import pcalab
from helpers import (
    ROOT,
    columns,
    experiment,
    ids_in,
    message,
    messages_in,
    normal,
    planted,
    read_json,
    reference,
    signs,
)
from pcalab.api import Dataset, Rows

pytestmark = pytest.mark.filterwarnings("ignore::pcalab.PcalabWarning")


def loadings(data, **config):
    run = experiment(data, evaluate=["loadings"], **config)
    evaluation = run.evaluations["loadings"]
    tables = {name: pd.DataFrame(table) for name, table in evaluation.tables.items()}
    return run, evaluation.findings, tables


@pytest.mark.parametrize("name", ["iris", "wine"])
def test_built_in_data_agrees_with_factominer(name):
    r = read_json(ROOT / "tests/fixtures/r" / f"{name}.json")
    known = r["factominer"]
    result = pcalab.analyze(name, k=r["k"], ddof=0, evaluate=["loadings"])
    assert_allclose(result.explained_variance, known["eigenvalues"][: r["k"]], 1e-9)
    features = result.tables["loadings"]
    rows = result.tables["row_contributions"].iloc[r["rows"]]
    turn = signs(columns(features, "correlation_PC"), known["features"]["coord"])
    for table, coordinate, theirs in (
        (features, "correlation_PC", known["features"]),
        (rows, "coordinate_PC", known["rows"]),
    ):
        assert_allclose(columns(table, coordinate) * turn, theirs["coord"], atol=1e-9)
        assert_allclose(columns(table, "cos2_PC"), theirs["cos2"], atol=1e-9)
        assert_allclose(columns(table, "contribution_PC"), theirs["contrib"], atol=1e-9)
    rotated = columns(pcalab.analyze(name, k=r["k"], evaluate=["loadings"]).tables["varimax"], "RC")
    expected = r["psych"]["varimax"]
    assert_allclose(rotated * signs(rotated, expected), expected, atol=1e-6)


def test_decathlon_agrees_with_factominer(shared):
    expected = read_json(shared / "classic/decathlon.reference.json")["factominer"]
    data = {"path": str(shared / "classic/decathlon.csv"), "drop": ["Rank", "Points"]}
    _, _, tables = loadings(data, k=5, ddof=0)
    flips = np.sign(
        tables["loadings"].filter(like="correlation").iloc[0] * expected["variables"]["coord"][0]
    )
    for table, key, first in (
        ("loadings", "variables", "correlation"),
        ("row_contributions", "rows_head", "coordinate"),
    ):
        ours = tables[table][: len(expected[key]["coord"])]
        assert_allclose(
            ours.filter(like=first) * flips.to_numpy(), expected[key]["coord"], atol=1e-6
        )
        assert_allclose(ours.filter(like="cos2"), expected[key]["cos2"], atol=1e-6)
        assert_allclose(ours.filter(like="contribution"), expected[key]["contrib"], atol=1e-6)


def test_usarrests_agrees_with_r_s_varimax(shared):
    expected = read_json(shared / "classic/usarrests.reference.json")["varimax"]
    for name, kaiser in (("kaiser", True), ("raw", False)):
        data = {"path": str(shared / "classic/usarrests.csv")}
        _, findings, tables = loadings(data, k=2, loadings={"kaiser": kaiser})
        assert_allclose(tables["varimax"][["RC1", "RC2"]], expected[name]["loadings"], atol=1e-6)
    line = message("axis_meaning.line", findings).arguments
    assert line["axis"] == "PC1"
    assert line["share"] == "62%"
    assert line["meaning"].id == "axis_meaning.high"
    assert line["meaning"].arguments == {"features": "Assault, Rape, Murder"}
    assert line["meaning"].parts == [line["meaning"]]


def test_correlations_and_shares_are_what_their_names_say():
    x = np.column_stack([normal(60, 4) @ normal(4, 4, 1), np.ones(60)])
    run, _, tables = loadings(x, k=4)
    expected = np.corrcoef(x[:, :4].T, run.model.transform(x).T)[:4, 4:]
    assert_allclose(tables["loadings"].filter(like="correlation"), [*expected, [0] * 4], atol=1e-10)
    assert_allclose(tables["row_contributions"].filter(like="cos2").sum(axis=1), 1)
    for table in ("loadings", "row_contributions"):
        assert_allclose(tables[table].filter(like="contribution").sum(), 100)


def test_close_components_get_a_warning():
    assert not loadings(planted(300, 8, [9, 5, 2], 0.1), k=3)[0].warnings
    result = pcalab.analyze(
        planted(300, 8, [9, 4, 3.95], 0.1), k=3, preprocess="none", evaluate=["loadings"]
    )
    assert "loadings.too_close" in ids_in(result.warnings)
    assert message("loadings.pair", result.warnings).arguments == {"first": 2, "last": 3}


def test_the_stability_warning_names_no_component_past_the_rank():
    levels = np.random.default_rng(0).choice(list("uvw"), (60, 4))
    levels[0] = "z"
    frame = pd.DataFrame(levels, columns=list("pqrs"))
    result = pcalab.analyze(frame, categorical="all", k=3, evaluate=["loadings"])
    warnings = [text for text in messages_in(result.warnings) if text.id == "loadings.too_close"]
    last = max(warning.arguments["components"].arguments["last"] for warning in warnings)
    assert last <= np.linalg.matrix_rank(pd.get_dummies(frame, dtype=float)) - 1


def test_it_says_which_component_goes_with_which_column():
    x = normal(200, 3) * [9, 4, 1]
    others = {"age": x[:, 2] + 40, "batch": np.arange(200) % 3}
    data = Dataset("t", Rows.of(x), labels=x[:, 1] > 0, annotations=others, shared_scale=True)
    _, findings, _ = loadings(data, k=3)
    assert [finding.id for finding in findings[4:]] == ["loadings.linked"] * 2
    links = [finding.arguments for finding in findings[4:]]
    assert [link["column"] for link in links] == ["label", "age"]
    assert [link["components"][:3] for link in links] == ["PC2", "PC3"]


@pytest.mark.parametrize("missing_above", [np.inf, 1.5])
def test_whole_weights_equal_repeated_rows(missing_above):
    x = planted(200, 8, [3, 2], noise=0.6)
    frame = pd.DataFrame(x, columns=list("abcdefgh")).mask(normal(200, 8, 5) > missing_above)
    frame["label"] = np.where(x[:, 0] > 0, "u", "v")
    weights = np.arange(200) % 4
    repeated = frame.iloc[np.repeat(np.arange(200), weights)].reset_index(drop=True)
    keys = {"k": 2, "evaluate": ["loadings"], "missing": "mean"}
    ours = pcalab.analyze(frame.assign(w=weights), weights="w", **keys).tables
    theirs = pcalab.analyze(repeated, cv={"grouped": False, "serial": False}, **keys).tables
    for name in ("loadings", "varimax"):
        pd.testing.assert_frame_equal(ours[name], theirs[name], rtol=1e-9, atol=1e-9)
    for links in (ours["associations"], theirs["associations"]):
        assert list(links.column[:2]) == ["label", "label"]
    assert_allclose(ours["associations"][["r2", "p"]], theirs["associations"][["r2", "p"]][:2])
    assert_allclose(ours["row_contributions"].contribution_PC1.sum(), 100)


def test_a_correlation_matrix_has_rotated_loadings_and_no_rows():
    r = np.kron([[0.7, 0.3], [0.3, 0.7]], np.ones((3, 3))) + 0.3 * np.eye(6)
    tables = pcalab.analyze(r, matrix="correlation", n=100, k=2, evaluate=["loadings"]).tables
    high = (0.55**0.5 + 0.5) / 2**0.5
    low = (0.55**0.5 - 0.5) / 2**0.5
    expected = np.repeat([[high, low], [low, high]], 3, axis=0)
    assert_allclose(columns(tables["varimax"], "RC"), expected)
    assert "row_contributions" not in tables


def test_a_categorical_column_contributes_the_sum_of_its_levels():
    frame = pd.DataFrame(normal(90, 2), columns=["a", "b"])
    frame = frame.assign(size=np.resize(list("SML"), 90), code=(frame.a > 0) + 1)
    result = pcalab.analyze(frame, categorical=["size", "code"], k=3, evaluate=["loadings"])
    table = result.tables["column_contributions"]
    assert list(table.column) == list(frame)
    assert table.contribution_PC1.sum() == pytest.approx(100)


def test_selected_features_keep_their_names():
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


def test_three_against_three_gets_its_r2_and_too_few_samples():
    x = normal(6, 20) + np.repeat([0, 0.8], 3)[:, np.newaxis]
    run = pcalab.analyze(x, label=list("aaabbb"), k=5, evaluate=["loadings"])
    r2 = np.corrcoef(run.scores["PC1"], np.repeat([0, 1], 3))[0, 1] ** 2
    assert message("loadings.too_few", run.findings).arguments["r2"] == pytest.approx(r2)


def test_the_headline_names_the_feature_that_correlates_most():
    x = normal(100, 3) * [1, 9, 4]
    _, findings, _ = loadings(Dataset("t", Rows.of(x), list("abc"), shared_scale=True), k=2)
    closest = message("loadings.closest", findings[0]).arguments
    first_scores = x @ np.linalg.eigh(np.cov(x.T))[1][:, -1]
    assert closest["feature"] == "b"
    assert closest["r"] == pytest.approx(abs(np.corrcoef(x[:, 1], first_scores)[0, 1]))
