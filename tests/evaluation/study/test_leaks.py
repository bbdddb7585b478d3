import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

import pcalab
from helpers import experiment, normal, streamed
from pcalab.api import Dataset
from pcalab.evaluation.sampling import sampled_rows
from pcalab.evaluation.study import copies
from pcalab.evaluation.study.deciding import find_groups

pytestmark = pytest.mark.filterwarnings("ignore::pcalab.PcalabWarning")
SAMPLES = np.random.default_rng(0).permutation(np.repeat(np.arange(40), 3))


def groups_of(data):
    return find_groups(data, among_values=True)[0].groups


def replicates(noise, d=100):
    return normal(40, d)[SAMPLES] + noise * normal(120, d, 1)


@pytest.mark.parametrize(("noise", "ids"), [(0, None), (1e-3, None), (0.05, None), (0.7, SAMPLES)])
def test_copies_of_noise_do_not_beat_chance(noise, ids):
    data = Dataset("t", replicates(noise), ids=ids, labels=SAMPLES % 2)
    run = experiment(data, evaluate=["classifier"])
    assert max(run.metrics["accuracy/pca"], run.metrics["accuracy/raw"]) < 0.7
    assert run.design.count == 40
    assert ("copies.grouped" in run.warning_ids) == (ids is None)


@pytest.mark.parametrize("d", [3, 12, 300])
@pytest.mark.parametrize(
    "form", [np.asarray, sparse.csr_array, lambda x: 1e6 + x * np.arange(1, x.shape[1] + 1)]
)
def test_each_sample_gets_a_group_of_its_own(d, form):
    groups = groups_of(Dataset("t", form(replicates(1e-3, d))))
    assert len(set(zip(groups, SAMPLES, strict=True))) == len(set(groups)) == 40


@pytest.mark.parametrize("spread", [0.001, 0.03])
def test_a_crowd_of_near_copies_takes_no_quadratic_memory(spread):
    twins = np.repeat(10 * normal(2500, 8), 2, axis=0) + 0.01 * normal(5000, 8, 1)
    data = Dataset("t", np.vstack([twins, spread * normal(5000, 8, 2)]))
    tracemalloc.start()
    groups = groups_of(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6  # all the pairs of the crowd would take 200 MB
    assert np.array_equal(groups[:5000:2], groups[1:5000:2])
    assert len(set(groups[:5000])) == 2500
    assert len(set(groups[5000:])) < 50


@given(st.integers(0, 999), st.lists(st.integers(1, 200), min_size=1, max_size=12))
def test_the_links_give_the_clusters_that_all_pairs_give(seed, sizes):
    centres = np.repeat(100 * normal(len(sizes), 3, seed), sizes, axis=0)
    points = np.random.default_rng(seed).permutation(centres + normal(len(centres), 3, seed + 1))
    expected = connected_components(cdist(points, points) < 4)[1]
    assert np.array_equal(copies.connected(len(points), *copies._links(points, 4)), expected)


def test_the_user_s_own_groups_win_and_a_leak_is_then_named():
    data = Dataset("t", replicates(1e-3), labels=SAMPLES % 2, groups=np.arange(120))
    run = experiment(data, evaluate=["classifier"])
    assert run.metrics["accuracy/raw"] > 0.9
    assert "near-copies among the training" in run.warnings


@given(st.integers(0, 999), st.sampled_from([30, 200, 1000]), st.sampled_from([1, 2, 4, 6, 30]))
def test_rows_that_coincide_by_chance_are_no_copies(seed, n, d):
    random = np.random.default_rng(seed)
    answers = np.round(3 + normal(n, 1, seed) + normal(n, d, seed + 1) / 2)
    for x in (random.integers(2, size=(n, d)), answers, random.lognormal(0, 2, (n, d))):
        assert groups_of(Dataset("t", x)) is None


def test_tight_classes_are_no_copies():
    classes = np.repeat(np.arange(20), 5)
    x = 100 * normal(20, 10)[classes] + normal(100, 10, 1)
    assert experiment(x, classes, k=10, evaluate=["classifier"]).metrics["accuracy/raw"] > 0.9


@pytest.mark.parametrize(
    "copy",
    [lambda y: y, np.float32, lambda y: 32 + 1.8 * y, lambda y: np.where(y > 1.5, np.nan, y)],
)
@pytest.mark.parametrize("form", ["array", "frame", "path"])
def test_a_feature_that_is_the_target_is_left_out(tmp_path, copy, form):
    x = normal(60, 4)
    y = x[:, 2].copy()
    x[:, 2] = copy(x[:, 2])
    np.save(tmp_path / "x.npy", x)
    frame = pd.DataFrame(x, columns=["x1", "x2", "x3", "x4"]).assign(y=y)
    data = {"array": x, "frame": frame, "path": tmp_path / "x.npy"}[form]
    target = "y" if form == "frame" else y
    result = pcalab.analyze(data, target=target, k=3, evaluate=["regression"])
    assert result.features == ["x1", "x2", "x4"]
    assert result.metrics["r2/raw"] < 0.2
    assert any("x3, which repeats the target" in line for line in result.warnings)


@pytest.mark.parametrize("codes", [[0, 1, 2], [30, 10.5, 20]])
def test_a_feature_that_is_the_label_is_left_out_unless_it_is_named(codes):
    y = np.arange(60) % 3
    frame = pd.DataFrame(normal(60, 3), columns=list("abc")).assign(d=np.take(codes, y))
    labels = np.array(["low", "mid", "high"])[y]
    assert pcalab.analyze(frame, label=labels, evaluate=[]).features == list("abc")
    assert pcalab.analyze(frame, label=labels, columns=["a", "d"], evaluate=[]).n_features == 2


def test_a_close_predictor_and_a_lucky_column_stay():
    x = normal(60, 3)
    target = x[:, 0] + 1e-3 * normal(60, 1, 1)[:, 0]
    assert pcalab.analyze(x, target=target, evaluate=[]).n_features == 3
    bits = np.random.default_rng(0).integers(2, size=(6, 500))
    assert pcalab.analyze(bits, label=bits[:, 0], evaluate=[]).n_features == 500


def test_a_sample_has_the_rows_with_an_outcome_and_the_rare_classes():
    labels = np.full(50_000, "", object)
    labels[::2] = "common"
    labels[[7, 4001, 30_001]] = "rare"
    targets = np.where(np.arange(50_000) % 1250, np.nan, 1)
    data = Dataset("t", streamed(np.zeros((50_000, 1)), [9]), labels=labels, targets=targets)
    drawn = labels[sampled_rows(data, 100, 0, None, "labels")]
    assert "" not in drawn
    assert np.sum(drawn == "rare") == 3
    assert len(drawn) <= 103
    assert np.nansum(targets[sampled_rows(data, 100, 0, None, "targets")]) == 40
