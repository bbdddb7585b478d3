"""Whether an arm beats chance, and folds or samples that would hide it."""

import numpy as np
import pytest
from scipy.stats import hypergeom

import pcalab
from helpers import experiment, normal
from pcalab.api import Dataset
from pcalab_plugins.library.comparison.scores import Comparison
from pcalab_plugins.library.comparison.shuffles import Shuffles


def classify(x, y=None, **config):
    return experiment(x, y, **{"k": 1, "evaluate": ["classifier"], **config})


def opening(run, evaluator="classifier"):
    return run.evaluations[evaluator].findings[0]


@pytest.mark.parametrize("model", ["logistic", "svm"])
def test_eight_rows_far_apart_beat_chance(model):
    y = np.arange(8) % 2
    run = classify(normal(8, 3) + 20 * y[:, None], y, classifier={"model": model})
    assert run.metrics["accuracy/chance_p_pca"] == pytest.approx(2 / 70)  # 70 ways to pick 4 of 8
    assert run.metrics["accuracy/chance_p"] < 0.05 and "chance" not in opening(run)


@pytest.mark.parametrize("rows", [1, 10])
def test_six_rows_or_groups_are_too_few(rows):
    groups = np.repeat(np.arange(6), rows)
    x = normal(len(groups), 3) + 20 * (groups % 2)[:, None]
    run = classify(Dataset("few", x, labels=groups % 2, groups=groups))
    assert run.metrics["accuracy/chance_p"] >= 2 / 20
    assert "nothing can be told from chance" in opening(run)


def test_one_held_out_set_gets_fisher_s_exact_test():
    y = np.arange(50) % 2
    x = normal(50, 2) + 20 * y[:, None]
    split = ["train"] * 40 + ["test"] * 10
    run = pcalab.analyze(x, label=y, split=split, k=1, evaluate=["classifier"])
    assert run.metrics["test/accuracy/chance_p"] == pytest.approx(hypergeom.pmf(5, 10, 5, 5))


def test_each_arm_has_its_own_p_value():
    x = normal(80, 3) * [10, 1, 1]
    data = Dataset("minor", x, targets=x[:, 1] + x[:, 2])
    run = experiment(data, k=1, preprocess="none", evaluate=["regression"])
    assert run.metrics["rmse/chance_p"] < 0.01 and run.metrics["rmse/chance_p_pca"] > 0.05
    declared = run.evaluations["regression"].declared
    assert declared["rmse/pca"].chance_p == "rmse/chance_p_pca" and declared["rmse/chance"].column


def test_peach_beats_chance(shared):
    path = shared / "jobs" / "peach.csv"
    run = pcalab.analyze(path, target="Brix", k=10, evaluate=["regression"])
    assert run.metrics["rmse/chance_p"] < 0.01 and run.metrics["rmse/chance_p_pca"] < 0.01


def test_a_signal_in_time_order_beats_chance():
    y = np.arange(100) % 2
    run = classify(normal(100, 3) + 3 * y[:, None], y, cv={"ordered": True})
    assert run.metrics["accuracy/chance_p"] < 0.05


def test_shuffles_keep_stretches_of_time_and_whole_groups():
    random, rows = np.random.default_rng(0), np.arange(60)
    in_time = Shuffles(1.0 * rows, rows, ordered=True).draw(20, random)
    assert (np.sort(in_time) == rows).all()
    assert (np.count_nonzero(np.diff(in_time) != 1, axis=1) <= 10).all()
    grouped = Shuffles(1.0 * rows, rows % 20, ordered=False).draw(20, random)
    assert (np.sort(grouped) == rows).all() and (grouped != rows).any()
    assert not np.ptp(grouped.reshape(20, 3, 20) % 20, axis=1).any()


def test_leave_one_out_on_noise_is_near_a_half():
    keys = {"cv": {"folds": "loo"}, "classifier": {"scores": ["roc_auc"], "shrinkage": 0.5}}
    noise = np.random.default_rng(0).standard_normal((10, 16, 5))
    runs = [classify(x, np.arange(16) % 2, **keys).metrics for x in noise]
    for name in ("accuracy/pca", "roc_auc/pca"):
        assert np.mean([run[name] for run in runs]) == pytest.approx(0.5, abs=0.13)


def test_copies_of_rows_do_not_narrow_an_interval():
    hits, units = 1.0 * (np.arange(100) % 3 > 0), np.repeat(np.arange(100), 5)
    once = Comparison({"a": hits}, np.array([100]), [100]).interval("a")
    copied = Comparison({"a": hits[units]}, np.array([500]), [500], units=units).interval("a")
    assert copied == pytest.approx(once, abs=0.005)
    assert once.high - once.mean == pytest.approx(1.96 * hits.std() / 10, rel=0.05)


def test_the_few_labelled_rows_of_many_are_all_used():
    x, labels = normal(400_000, 3), np.full(400_000, "", object)
    labels[::4000], labels[1::4000] = "a", "b"
    x[::4000] += 100
    run = classify(Dataset("many", x, labels=labels))
    assert run.tables["classifier"]["rows"].sum() == 200 and run.metrics["accuracy/pca"] == 1


def test_the_few_targets_of_many_rows_are_all_used():
    x, targets = normal(400_000, 3), np.full(400_000, np.nan)
    known = np.arange(0, 400_000, 10_000)
    targets[known] = x[known].sum(axis=1) + np.cos(known)
    run = experiment(Dataset("many", x, targets=targets), k=3, evaluate=["regression"])
    assert len(run.tables["predictions"]["measured"]) == 40
    expected = np.linalg.lstsq(np.c_[x[known], np.ones(40)], targets[known])[0][:3]
    assert np.allclose(run.tables["coefficients"]["pca"][-3:], expected)
