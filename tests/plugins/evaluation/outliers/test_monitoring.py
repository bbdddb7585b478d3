import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter
from sklearn import datasets
from sklearn.metrics import roc_auc_score

import pcalab
from helpers import experiment, normal
from pcalab.api import Dataset, UserError
from pcalab.evaluation.folds import CrossValidation, cut_folds
from pcalab.evaluation.serial import is_serial
from pcalab.lab.applying.logged import write_program
from pcalab.tracking.scorer import _load_pyfunc
from pcalab_plugins.evaluation.outliers.effective_size import memory_of

MIXING = normal(3, 10, 99)


def series(n, d, correlation, seed):
    shocks = normal(n + 300, d, seed) * np.sqrt(1 - correlation**2)
    return lfilter([1], [1, -correlation], shocks, axis=0)[300:]


def plant(n, correlation, seed):
    return series(n, 3, correlation, seed) @ MIXING + 0.3 * normal(n, 10, seed + 1000)


def monitor(x, **config):
    return experiment(x, **{"k": 3, "evaluate": ["outliers"], **config})


@pytest.mark.parametrize("correlation", [0.6, 0.9, 0.99])
def test_a_time_series_is_noticed_and_the_same_rows_shuffled_are_not(correlation):
    x = plant(500, correlation, 0)
    assert is_serial(Dataset("plant", x))
    assert not is_serial(Dataset("plant", np.random.default_rng(0).permutation(x)))


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "diabetes", "digits"])
def test_sorted_rows_are_no_time_series(name):
    x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    assert not is_serial(Dataset(name, x))
    x, y = (z[np.random.default_rng(0).permutation(len(y))] for z in (x, y))
    for key in (y, *x.T[:10]):
        assert not is_serial(Dataset(name, x[np.argsort(key, kind="stable")]))
    assert not is_serial(Dataset(name, x[np.lexsort((x[:, 2], y))]))


@pytest.mark.parametrize("labels", [None, np.repeat(["a", "b"], 500)])
def test_blocks_hold_out_each_row_once_and_train_on_no_neighbour(labels):
    data = Dataset("plant", series(1000, 4, 0.8, 0), labels=labels)
    folds = cut_folds(data, CrossValidation(serial=True), 0)
    assert (np.sum([fold.test for fold in folds], axis=0) == 1).all()
    for fold in folds:
        apart = np.abs(np.flatnonzero(fold.train) - np.flatnonzero(fold.test)[:, np.newaxis])
        assert 8 <= apart.min() <= 16  # 0.8 to the 10th is 0.1
        assert labels is None or set(labels[fold.train]) == {"a", "b"}


def test_neighbours_do_not_flatter_a_regression_and_the_user_can_overrule():
    walks = series(300, 41, 0.98, 0)
    data = Dataset("walks", walks[:, 1:], targets=walks[:, 0])  # unrelated to the features
    guessed, shuffled = (
        experiment(data, k=30, evaluate=["regression"], cv={"serial": x}) for x in ("auto", False)
    )
    assert "blocks of time" in guessed.warnings and "blocks" not in shuffled.warnings
    assert guessed.metrics["r2/pca"] < 0.2 and shuffled.metrics["r2/pca"] > 0.7
    forced = monitor(normal(300, 5), cv={"serial": True})
    assert forced.evaluations["outliers"].figures[0].title == "Control chart"


def test_memory_is_that_of_an_autoregression():
    for correlation in (0, 0.5, 0.9):
        found = memory_of(series(20_000, 8, correlation, 1))
        assert_allclose(found.mean(), (1 + correlation) / (1 - correlation), rtol=0.1)


def test_drift_allows_for_correlation_and_still_finds_a_shift():
    model = monitor(plant(2000, 0.8, 0)).model
    batches = [plant(400, 0.8, seed) for seed in range(1, 41)]
    assert sum(model.drift(batch).drifted for batch in batches) <= 2
    assert sum(model.drift(batch + MIXING[0]).drifted for batch in batches) >= 36
    spread = plant(2000, 0.8, 0)[:, 4].std()
    found = model.drift(batches[0] + 3 * spread * (np.arange(10) == 4))
    assert found.features == {"x5": pytest.approx(3, abs=0.4)} and "x5 (+" in found.sentence
    with pytest.raises(UserError, match="outliers"):
        experiment(batches[0], evaluate=[]).model.drift(batches[0])


@pytest.mark.parametrize("method", ["pca", "ica"])
def test_the_faulty_sensor_comes_first_also_in_the_logged_model(method, tmp_path):
    model = monitor(plant(600, 0, 0), method=method).model
    rows = np.vstack([plant(10, 0, 5) - 30 * np.eye(10), model.mean])
    found = model.apply(rows)
    if method == "pca":
        assert [x.split(";")[0] for x in found["drivers"][:10]] == [
            f"low x{i}" for i in range(1, 11)
        ]
    assert found["drivers"].ne("").tolist() == [True] * 10 + [False]
    write_program(model, tmp_path / "program.npz")
    served = _load_pyfunc(tmp_path).predict(rows)
    assert served["drivers"].tolist() == found["drivers"].tolist()


def test_known_faults_are_scored_on_the_test_rows():
    run = monitor({"name": "process"}, outliers={"truth": "fault"})
    table = pd.DataFrame(run.evaluations["outliers"].tables["test_outliers"])
    faulty, limits = np.arange(500) >= 300, run.model.heads["limits"].state
    excess = np.maximum(table["t2"] / limits["t2"], table["q"] / limits["q"])
    expected = {
        "recall": table["flagged"][faulty].mean(),
        "precision": faulty[table["flagged"]].mean(),
        "false_alarm_rate": table["flagged"][~faulty].mean(),
        "auc": roc_auc_score(faulty, excess),
        "delay": table["flagged"][faulty].argmax(),
    }
    assert {x: run.metrics[f"test/outliers/{x}"] for x in expected} == pytest.approx(expected)
    assert expected["recall"] > 0.9 and expected["false_alarm_rate"] < 0.04
    assert table["drivers"][faulty].str.startswith("high pressure2").mean() > 0.9
    chart = run.evaluations["outliers"].figures[0]
    assert chart.x_title == "Hours from 2025-01-02T01:00"  # the test rows' first minute


def test_a_sweep_names_the_best_detector_and_transform_draws_a_chart(cli, folder):
    frame = pd.DataFrame(plant(400, 0.8, 0)).add_prefix("sensor ")
    frame["state"] = np.where(np.arange(400) % 40 == 7, "stuck", "normal")
    frame.loc[frame["state"] == "stuck", "sensor 3"] += 2.5
    frame.to_csv("plant.csv", index=False)
    keys = "plant.csv", "evaluate=[outliers]", "outliers.truth=state"
    out = cli("run", "-m", *keys, "k=1,3", "hydra.sweep.dir=sweep").out
    assert "area under the ROC curve" in out and "k=3" in out
    assert "state" not in pcalab.Model.load("sweep/1/model.npz").features
    cli("transform", "sweep/1", "plant.csv", "-o", "out.csv", "--chart", "chart.svg")
    assert "Distance ÷ its limit" in (folder / "chart.svg").read_text("utf-8")
    assert pd.read_csv("out.csv")["drivers"][47].startswith("high sensor 3")
    assert (
        "no drivers" in cli("transform", "sweep/1", "plant.csv", "-o", "o.npy", "--distances").err
    )


@pytest.mark.parametrize(("keys", "false", "found"), [({}, 0.03, 0.95), ({"k": 11}, 0.04, 0.9)])
def test_the_tennessee_eastman_plant(shared, keys, false, found):
    train, usual, fault = (
        pd.read_csv(shared / "jobs" / f"plant_{x}.csv") for x in ("train", "normal", "fault4")
    )
    with pytest.warns(UserWarning, match="blocks of time"):
        model = pcalab.analyze(train, evaluate=["outliers"], **keys).model
    alarms = model.apply(fault)[160:]
    assert (~model.apply(usual)["within_limits"]).mean() <= false
    assert (~alarms["within_limits"]).mean() >= found
    assert alarms["drivers"].str.startswith("high XMV10").mean() >= found
    assert not model.drift(usual).drifted and "XMV10" in model.drift(fault).features
