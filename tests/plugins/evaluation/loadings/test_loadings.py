import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

from helpers import experiment, normal, planted, read_json
from pcalab.api import Dataset, Rows
from pcalab_plugins.library.varimax import varimax


def loadings(data, **config):
    run = experiment(data, evaluate=["loadings"], **config)
    found = run.evaluations["loadings"]
    return run, found.findings, {name: pd.DataFrame(table) for name, table in found.tables.items()}


def test_decathlon_agrees_with_factominer(shared):
    expected = read_json(shared / "classic/decathlon.reference.json")["factominer"]
    data = {"path": str(shared / "classic/decathlon.csv"), "drop": ["Rank", "Points"]}
    _, _, tables = loadings(data, k=5, ddof=0)
    signs = np.sign(
        tables["loadings"].filter(like="correlation").iloc[0] * expected["variables"]["coord"][0]
    )
    for table, key, first in (
        ("loadings", "variables", "correlation"),
        ("row_contributions", "rows_head", "coordinate"),
    ):
        ours = tables[table][: len(expected[key]["coord"])]
        assert_allclose(
            ours.filter(like=first) * signs.to_numpy(), expected[key]["coord"], atol=1e-6
        )
        assert_allclose(ours.filter(like="cos2"), expected[key]["cos2"], atol=1e-6)
        assert_allclose(ours.filter(like="contribution"), expected[key]["contrib"], atol=1e-6)


def test_usarrests_agrees_with_r_s_varimax(shared):
    expected = read_json(shared / "classic/usarrests.reference.json")["varimax"]
    for name, kaiser in (("kaiser", True), ("raw", False)):
        data = {"path": str(shared / "classic/usarrests.csv")}
        _, findings, tables = loadings(data, k=2, loadings={"kaiser": kaiser})
        assert_allclose(tables["varimax"][["RC1", "RC2"]], expected[name]["loadings"], atol=1e-6)
    assert findings[0] == "PC1, 62%: high Assault, Rape, Murder"


def test_correlations_and_shares_are_what_their_names_say():
    x = np.column_stack([normal(60, 4) @ normal(4, 4, 1), np.ones(60)])
    run, _, tables = loadings(x, k=4)
    expected = np.corrcoef(x[:, :4].T, run.model.transform(x).T)[:4, 4:]
    assert_allclose(tables["loadings"].filter(like="correlation"), [*expected, [0] * 4], atol=1e-10)
    assert_allclose(tables["row_contributions"].filter(like="cos2").sum(axis=1), 1)
    for table in ("loadings", "row_contributions"):
        assert_allclose(tables[table].filter(like="contribution").sum(), 100)


def test_varimax_recovers_a_simple_structure():
    simple = np.kron(np.diag([0.9, 0.8, 0.7]), np.ones((3, 1)))
    assert_allclose(varimax(simple @ np.linalg.qr(normal(3, 3))[0], True), simple, atol=1e-8)


def test_close_components_get_a_warning():
    assert not loadings(planted(300, 8, [9, 5, 2], 0.1), k=3)[0].warnings
    assert (
        "PC2 and PC3 are too close" in loadings(planted(300, 8, [9, 4, 3.95], 0.1), k=3)[0].warnings
    )


def test_it_says_which_component_goes_with_which_column():
    x = normal(200, 3) * [9, 4, 1]
    others = {"age": x[:, 2] + 40, "batch": np.arange(200) % 3}
    data = Dataset("t", Rows.of(x), labels=x[:, 1] > 0, annotations=others, shared_scale=True)
    _, findings, _ = loadings(data, k=3)
    assert [line.split(" (")[0] for line in findings[3:]] == [
        "label goes with PC2",
        "age goes with PC3",
    ]
