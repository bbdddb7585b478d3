"""Test whether the classifier's arms beat chance when they should, and only then."""

import numpy as np
import pytest
from scipy.stats import hypergeom

import pcalab
from helpers import experiment, message, normal
from pcalab.api import Dataset


def classify(x, y=None, **config):
    return experiment(x, y, **{"k": 1, "evaluate": ["classifier"], **config})


def opening(run):
    return run.evaluations["classifier"].findings[0]


@pytest.mark.parametrize("model", ["logistic", "svm"])
def test_eight_rows_far_apart_beat_chance(model):
    y = np.arange(8) % 2
    run = classify(normal(8, 3) + 20 * y[:, None], y, classifier={"model": model})
    assert run.metrics["accuracy/chance_p_pca"] == pytest.approx(2 / 70)  # 70 ways to pick 4 of 8
    assert run.metrics["accuracy/chance_p"] < 0.05
    assert opening(run).id == "comparison.pair"


@pytest.mark.parametrize("rows", [1, 10])
def test_six_rows_or_groups_are_too_few(rows):
    groups = np.repeat(np.arange(6), rows)
    x = normal(len(groups), 3) + 20 * (groups % 2)[:, None]
    run = classify(Dataset("few", x, labels=groups % 2, groups=groups))
    assert run.metrics["accuracy/chance_p"] >= 2 / 20
    assert message("comparison.too_few_groups", opening(run)).arguments == {"n": 6}


def test_one_held_out_set_gets_fisher_s_exact_test():
    y = np.arange(50) % 2
    x = normal(50, 2) + 20 * y[:, None]
    split = ["train"] * 40 + ["test"] * 10
    run = pcalab.analyze(x, label=y, split=split, k=1, evaluate=["classifier"])
    assert run.metrics["test/accuracy/chance_p"] == pytest.approx(hypergeom.pmf(5, 10, 5, 5))


def test_a_signal_in_time_order_beats_chance():
    y = np.arange(100) % 2
    run = classify(normal(100, 3) + 3 * y[:, None], y, cv={"ordered": True})
    assert run.metrics["accuracy/chance_p"] < 0.05


def test_leave_one_out_on_noise_is_near_a_half():
    keys = {"cv": {"folds": "loo"}, "classifier": {"scores": ["roc_auc"], "shrinkage": 0.5}}
    noise = np.random.default_rng(0).standard_normal((10, 16, 5))
    runs = [classify(x, np.arange(16) % 2, **keys).metrics for x in noise]
    for name in ("accuracy/pca", "roc_auc/pca"):
        assert np.mean([run[name] for run in runs]) == pytest.approx(0.5, abs=0.13)


@pytest.mark.parametrize(("rows", "model"), [(200, "svm"), (1200, "logistic")])
def test_a_class_that_changes_once_in_time_can_beat_chance(rows, model):
    y = np.arange(rows) < rows // 2
    keys = {"cv": {"serial": True}, "classifier": {"model": model}}
    assert classify(normal(rows, 3) + 2 * y[:, None], y, **keys).metrics["accuracy/chance_p"] < 0.05
