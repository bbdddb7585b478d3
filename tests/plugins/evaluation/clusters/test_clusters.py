"""Clusters agree with R, SciPy and scikit-learn, and with the saved and exported models."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.colors import to_rgb
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from scipy.cluster.hierarchy import linkage
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score, silhouette_score

import pcalab
from helpers import experiment, ids_in, message, normal, read_json, streamed
from pcalab.api import Dataset, UserError
from pcalab_plugins.evaluation.clusters.evaluator import _separating_axes
from pcalab_plugins.evaluation.clusters.profiles import profiles
from pcalab_plugins.evaluation.clusters.ward import weighted_ward
from pcalab_plugins.outputs.onnx.writing import write_onnx


def blobs(n):
    truth = np.arange(n) % 3
    return normal(n, 4) + 9 * np.eye(4)[truth], truth


def clustered(data, count=None, **keys):
    return experiment(data, evaluate=["clusters"], clusters={"count": count}, **keys)


def verdict(run):
    return run.evaluations["clusters"].headline


def test_decathlon_is_as_in_r(shared):
    expected = read_json(shared / "jobs/clusters.reference.json")
    frame = pd.read_csv(shared / "classic/decathlon.csv", index_col=0).iloc[:, :10]
    data = Dataset("decathlon", frame.to_numpy(), list(frame), ids=frame.index)
    run = clustered(data, 4, k=4)
    table = pd.DataFrame(run.tables["clusters"])
    pairs = {(row.cluster, expected["cluster"][row.id]) for row in table.itertuples()}
    assert len(pairs) == 4
    heights = run.evaluations["clusters"].curves["clusters/height"]
    assert_allclose(heights[:6], expected["last_heights"], atol=1e-8)
    assert_allclose(run.metrics["clusters/silhouette"], expected["silhouette"]["4"], atol=1e-8)
    for row in pd.DataFrame(run.tables["cluster_profiles"]).itertuples():
        theirs = expected["v_test"][str(dict(pairs)[row.cluster])]
        assert_allclose(row.v_test, theirs[row.feature], atol=1e-8)
    curve = clustered(data, k=4).evaluations["clusters"].figures[1].series[0].y
    assert_allclose(curve[:7], list(expected["silhouette"].values()), atol=1e-8)


def test_training_rows_get_wards_clusters_from_the_model_and_onnx(tmp_path):
    x = normal(120, 5) + 100
    run = clustered(x, 6, k=3, whiten="pca")
    scores = run.model.project(x)
    ours = run.tables["clusters"]["cluster"]
    assert adjusted_rand_score(AgglomerativeClustering(6).fit_predict(scores), ours) == 1
    assert_allclose(run.metrics["clusters/silhouette"], silhouette_score(scores, ours))
    run.model.save(tmp_path / "m.npz")
    assert_array_equal(pcalab.Model.load(tmp_path / "m.npz").apply(x)["cluster"], ours)
    write_onnx(run.model, tmp_path / "m.onnx", None, False)
    (exported,) = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(["cluster"], {"X": x})
    assert_array_equal(exported.ravel(), ours)


def test_blobs_are_clear_and_one_cloud_seldom_has_clusters():
    of_blobs = verdict(clustered(blobs(60)[0]))
    assert of_blobs.id == "clusters.clear"
    assert of_blobs.arguments["count"] == 3
    ids = [verdict(clustered(normal(30, 4, seed) * [5, 2, 1, 1])).id for seed in range(8)]
    assert ids.count("clusters.none") >= 6  # at the 5% level, 3 false alarms in 8 are rare


def test_unrelated_categories_have_no_clusters_and_related_ones_do():
    random = np.random.default_rng(0)
    codes = random.integers(3, size=(90, 4))
    levels = dict.fromkeys("abcd", ("x", "y", "z"))
    assert verdict(clustered(Dataset("t", codes, "abcd", levels=levels))).id == "clusters.none"
    codes = np.where(random.random(codes.shape) < 0.9, codes[:, :1], codes)
    run = clustered(Dataset("t", codes, "abcd", levels=levels), k=2)
    assert verdict(run).id == "clusters.clear"
    row = pd.DataFrame(run.tables["cluster_profiles"]).query("feature == 'b=y'").iloc[0]
    inside = run.tables["clusters"]["cluster"] == 1
    has = codes[:, 1] == 1
    chance = stats.hypergeom(90, has.sum(), inside.sum())
    both = np.sum(inside & has)
    mid = chance.pmf(np.arange(both + 1, 91)).sum() + chance.pmf(both) / 2
    assert_allclose([row["mean"], row.v_test], [has[inside].mean(), stats.norm.isf(mid)], 1e-6)


@given(st.lists(st.integers(1, 4), min_size=2, max_size=12))
def test_a_leaf_of_several_rows_counts_as_those_rows(sizes):
    points = normal(len(sizes), 3)
    expected = linkage(np.repeat(points, sizes, axis=0), "ward")[1 - len(sizes) :, 2]
    assert_allclose(weighted_ward(points, np.array(sizes))[:, 2], expected)


def test_many_rows_go_through_k_means():
    x, truth = blobs(6000)
    run = clustered(x, 3)
    assert adjusted_rand_score(truth, run.tables["clusters"]["cluster"]) == 1
    note = message("clusters.k_means", run.evaluations["clusters"].findings)
    assert note.arguments["groups"] == 500


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, lambda x: streamed(x, [7, 20])])
@pytest.mark.parametrize("cell", [np.nan, 0])
def test_profiles_of_any_rows_leave_missing_values_out(form, cell):
    x, truth = blobs(30)
    x[4, 1] = cell
    table = pd.DataFrame(profiles(Dataset("t", form(x)), truth + 1, 3))
    means = table.pivot(index="cluster", columns="feature", values="mean")
    assert_allclose(means, pd.DataFrame(x).groupby(truth).mean())


def test_a_count_that_cannot_be_is_refused():
    with pytest.raises(UserError, match="at most 3"):
        clustered(np.tile(normal(3, 3), (4, 1)), 4)
    with pytest.raises(UserError, match="from 2 to 50"):
        clustered(normal(9, 3), 1)


def test_test_rows_shape_no_cluster():
    x, _ = blobs(40)
    data = Dataset("t", x, split=["train"] * 30 + ["validation"] * 5 + ["test"] * 5)
    alone = clustered(replace(data.among("train"), split=None), 3)
    expected = alone.model.apply(x[:35])["cluster"]
    assert_array_equal(clustered(data, 3).tables["clusters"]["cluster"], expected)


def test_the_commands_colour_and_transform(cli):
    x, truth = blobs(45)
    frame = pd.DataFrame(x).add_prefix("x").assign(part=["test"] * 6 + ["train"] * 39)
    frame.to_csv("t.csv", index=False)
    cli("run", "t.csv", "data.split=part", "evaluate=[clusters]", "hydra.run.dir=out")
    ours = pd.read_csv("out/clusters.csv")["cluster"].tolist()
    points = read_json("out/result.json")["space"]["points"]
    column = points["columns"][points["colour"]]
    assert [column["levels"][i] for i in column["codes"]] == ["none"] * 6 + list(map(str, ours))
    cli("plot", "out", "scores", "--color", "cluster", "-o", "s.png")
    cli("plot", "out", "dendrogram", "-o", "d.png")
    assert Path("d.png").stat().st_size
    cli("transform", "out", "t.csv", "-o", "new.csv")
    assert adjusted_rand_score(truth, pd.read_csv("new.csv")["cluster"]) == 1


def half_missing(seed):
    return np.where(np.arange(300).reshape(2, 150).T < 75, np.nan, normal(150, 2, seed))


def with_outlier(seed):
    return normal(60, 4, seed) + 12 * (np.arange(60) == 0)[:, np.newaxis]


@pytest.mark.parametrize("table", [half_missing, with_outlier])
def test_imputed_cells_and_a_lone_outlier_are_no_clusters(table):
    runs = [experiment(table(seed), k=2, evaluate=["clusters"]) for seed in range(3)]
    assert min(run.metrics["clusters/p"] for run in runs) > 0.05


def test_an_outlier_is_not_counted_among_real_clusters():
    x = 12 * np.eye(3)[np.arange(90) % 3] + normal(90, 3)
    x[0] += 30
    findings = experiment(x, k=3, evaluate=["clusters"]).evaluations["clusters"].findings
    assert message("clusters.clear", findings).arguments["count"] == 3
    assert message("clusters.outlying", findings).arguments == {"rows": 1}


def test_four_rows_are_too_few_to_describe_a_cluster():
    run = experiment(with_outlier(0)[:4], k=2, evaluate=["clusters"])
    assert "clusters.too_few" in ids_in(run.evaluations["clusters"].findings)


def test_a_small_cluster_is_found():
    x = normal(100, 4) + 4 * (np.arange(100) < 10)[:, np.newaxis]
    metrics = experiment(x, k=4, evaluate=["clusters"]).metrics
    assert metrics["clusters/count"] == 2
    assert metrics["clusters/p"] <= 0.05


def test_the_report_opens_on_the_components_that_separate_the_clusters():
    side = np.arange(200) % 2
    scores = normal(200, 4) + np.outer(side, [0, 1, 0, 9])
    assert _separating_axes(scores, side + 1) == [2, 4]
    assert not clustered(blobs(60)[0]).evaluations["clusters"].axes


def test_every_cluster_of_the_dendrogram_has_its_own_colour():
    result = pcalab.analyze(normal(40, 3), k=2, evaluate=["clusters"], clusters={"count": 9})
    lines = [x for x in result.plot("dendrogram").axes[0].lines if x.get_gid() == "curve"]
    assert len({line.get_color() for line in lines}) == 10
    assert len(set(to_rgb(lines[-1].get_color()))) == 1  # The branches between clusters are grey.
